package heapcodec

import (
	"cmp"
	"reflect"
	"slices"
	"sort"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// An Image numbers what a loop reaches in its first round, and remembers what that held.
type Image struct {
	// Problem says why no state of the loop can be restored, if none can.
	Problem string

	loop      *checkpoint.Loop
	home      string // the loop's package
	taking    bool   // Codec.Image has yet to return
	cells     []cell
	blocks    []block         // of values, by address, with no overlap
	byAddress map[address]int // the other cells
	sum       uint64          // of the baselines
	callees   []Callee
}

// A cell is a region that is restored in place.
type cell struct {
	region   // whose start keeps it alive, and is nil if it is on the stack
	at       address
	origin   string
	baseline []byte // its encoding in the first round
}

// on returns the region where it lies now, on that stack or elsewhere.
func (c *cell) on(s stack) region {
	r := c.region
	if c.at&onStack != 0 {
		r.start = s.pointerTo(c.at)
	}
	return r
}

// A block is a stretch of cells that overlap, named after the one that it begins with.
type block struct {
	start, end address
	cell       int
}

func (i *Image) isHome(path string) bool { return path == i.home || i.loop.Main && path == "main" }

// Image takes the image of a loop of the package home, at its first head. The conditions are as for [Codec.Capture].
func (c *Codec) Image(loop *checkpoint.Loop, home string, values []any) *Image {
	image := &Image{loop: loop, home: home, taking: true, byAddress: map[address]int{}}
	e := c.newEncoder(image, maxState)
	seen := map[region]bool{}
	e.found = func(r region) {
		if !seen[r] {
			seen[r] = true
			image.add(&e.scanner, r)
		}
	}
	e.guard(func() {
		names := slices.Concat(loop.Assigned, loop.Roots)
		for i, next := 0, 0; i < len(values); i++ {
			e.origin = names[i]
			for e.scan(c.layoutOf(reflect.TypeFor[any]()), unsafe.Pointer(&values[i]), 0); next < len(image.cells); next++ {
				e.scanRegion(image.cells[next].on(e.stack))
			}
		}
		image.mergeBlocks()
		for i := range image.cells {
			cell, start := &image.cells[i], len(e.result.Data)
			e.region(cell.on(e.stack))
			cell.baseline = slices.Clone(e.result.Data[start:])
			image.sum = wire.MixBytes(wire.Mix(image.sum, uint64(cell.count)), cell.baseline)
		}
	})
	image.taking, image.Problem, image.callees = false, e.result.Problem, e.result.Callees
	if image.Problem != "" {
		image.cells, image.blocks, image.byAddress = nil, nil, nil
	}
	return image
}

// add numbers a region. Of a struct of the loop's package it takes only the fields that
// the loop may use: the others may be another goroutine's, as a server's are to its clients.
func (i *Image) add(s *scanner, r region) {
	split := r.kind == valueRegion && r.count == 1 && r.layout.kind == reflect.Struct && i.isHome(r.layout.PkgPath())
	added := cell{region: r, at: s.stack.addressOf(r.start), origin: s.origin}
	if added.at&onStack != 0 {
		added.start = nil
	}
	if split {
		added.kind = splitRegion
	}
	if r.kind != valueRegion {
		if _, known := i.byAddress[added.at]; known {
			return
		}
		i.byAddress[added.at] = len(i.cells)
	}
	i.cells = append(i.cells, added)
	if !split {
		return
	}
	for _, f := range r.layout.fields {
		if _, used := slices.BinarySearch(i.loop.Fields, f.name); used && f.secret {
			s.refuse("a secret field, " + f.name)
		} else if used && f.size > 0 && !f.isLock() {
			s.found(region{unsafe.Add(r.start, f.offset), f.layout, 1, valueRegion})
		}
	}
}

func (i *Image) mergeBlocks() {
	var all []block
	for number, c := range i.cells {
		if c.kind == valueRegion || c.kind == splitRegion {
			all = append(all, block{c.at, c.at + address(c.size()), number})
		}
	}
	slices.SortStableFunc(all, func(a, b block) int { return cmp.Compare(a.start, b.start) })
	for _, b := range all {
		if last := len(i.blocks) - 1; last >= 0 && b.start < i.blocks[last].end {
			i.blocks[last].end = max(i.blocks[last].end, b.end)
		} else {
			i.blocks = append(i.blocks, b)
		}
	}
}

// find returns the cell in which a region begins, and how far into it. whole says that it ends there too.
func (i *Image) find(r region, s stack) (cell int, offset uintptr, found, whole bool) {
	at := s.addressOf(r.start)
	if cell, known := i.byAddress[at]; known && r.kind != valueRegion {
		return cell, 0, true, true
	}
	next := i.blockAfter(at)
	end := at + address(r.size())
	if next == len(i.blocks) || i.blocks[next].start >= end {
		return 0, 0, false, false
	}
	b := i.blocks[next]
	return b.cell, uintptr(at - b.start), true, b.start <= at && end <= b.end
}

// blockAfter returns the index of the first block that ends after an address.
func (i *Image) blockAfter(at address) int {
	return sort.Search(len(i.blocks), func(n int) bool { return i.blocks[n].end > at })
}

// spanOf returns how many bytes may be referred to from the start of a cell on.
func (i *Image) spanOf(cell int) uintptr {
	at := i.cells[cell].at
	next := i.blockAfter(at)
	if next == len(i.blocks) || i.blocks[next].start > at {
		return 1
	}
	return uintptr(i.blocks[next].end - at)
}

// Extents returns the memory whose contents the image has, apart from the stack.
func (i *Image) Extents() (extents []Extent) {
	for _, c := range i.cells {
		if c.start != nil && (c.kind == valueRegion || c.kind == mapRegion) {
			extents = append(extents, Extent{c.start, c.size()})
		}
	}
	return extents
}
