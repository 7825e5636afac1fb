package heapcodec

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A region is what one reference leads to.
type region struct {
	start  unsafe.Pointer
	layout *layout
	count  uintptr
	kind   regionKind
}

type regionKind uint8

const (
	valueRegion  regionKind = iota // count values in a row
	mapRegion                      // the entries of a map
	opaqueRegion                   // something known only by its address
	splitRegion                    // a struct whose fields are regions of their own
)

func (r region) size() uintptr {
	if r.kind == mapRegion || r.kind == opaqueRegion {
		return 1
	}
	return r.layout.size * r.count
}

// A scanner finds the references in values, in an order that is the same in every process.
type scanner struct {
	*Codec
	image  *Image
	stack  stack
	result Capture
	origin string // the variable that led here
	found  func(region)
	sorted map[unsafe.Pointer]*mapCopy

	mayReadMap func() bool
}

// abandoned is the panic that ends a walk. It is the problem.
type abandoned string

// guard turns a fault into a problem. Memory from C or mmap may be gone.
func (s *scanner) guard(walk func()) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case abandoned:
			s.result.Problem, s.result.Partial = string(failure), true
		default:
			s.result.Problem, s.result.Partial = fmt.Sprintf("reading %s failed: %v", s.origin, failure), true
		}
		if s.image != &noImage && (currentStack() != s.stack || s.stack.high == 0) {
			s.result.Problem = "ddgen cannot keep its stack in place"
		}
	}()
	walk()
}

// refuse notes something that cannot be restored. The first counts, and the walk goes on.
func (s *scanner) refuse(what string) {
	s.result.Problem = cmp.Or(s.result.Problem, "it holds "+what+" ("+strings.TrimPrefix(s.origin, "&")+")")
}

// refuseHidden is for what leads to memory or files that the scanner cannot follow.
func (s *scanner) refuseHidden(what string) {
	s.refuse(what)
	s.result.Partial = true
}

func (s *scanner) scanRegion(r region) {
	switch r.kind {
	case mapRegion:
		if t := s.copyMap(r); r.layout.key.follows || r.layout.elem.follows || s.image.taking {
			for _, i := range t.order {
				s.scan(r.layout.key, t.key(i), 0)
				s.scan(r.layout.elem, t.value(i), 0)
			}
		}
	case valueRegion:
		for i := uintptr(0); i < r.count && !r.layout.dense; i++ {
			s.scan(r.layout, unsafe.Add(r.start, i*r.layout.size), 0)
		}
	case opaqueRegion, splitRegion:
	}
}

func (s *scanner) scan(of *layout, p unsafe.Pointer, depth int) {
	if depth > maxDepth {
		panic(abandoned("its values nest too deeply (" + s.origin + ")"))
	}
	switch {
	case of.dense || of.kind == reflect.String:
	case of.resource != "":
		s.refuse(of.resource)
	case of.kind == reflect.Struct:
		for _, f := range of.fields {
			at := unsafe.Add(p, f.offset)
			if f.kind == reflect.Func && f.PkgPath() != "context" && load(at) != nil && checkpoint.IsStandard(of.PkgPath()) {
				s.noteFunction(load(at), true)
			}
			s.scan(f.layout, at, depth+1)
		}
	case of.kind == reflect.Array:
		for i := range uintptr(of.Len()) {
			s.scan(of.elem, unsafe.Add(p, i*of.elem.size), depth+1)
		}
	case of.kind == reflect.Interface:
		if held, at := s.dynamic(of, p); held != nil {
			s.noteType(held, of)
			s.scan(held, at, depth+1)
		}
	default:
		if r, ok := s.regionAt(of, p); ok {
			s.checkReference(of, r)
			s.found(r)
		}
	}
}

// regionAt returns what the reference at p leads to, unless that is nothing or a channel with a number.
func (c *Codec) regionAt(of *layout, p unsafe.Pointer) (r region, ok bool) {
	r = region{start: load(p), layout: of, count: 1, kind: opaqueRegion}
	switch {
	case r.start == nil:
		return r, false
	case of.kind == reflect.Chan:
		return r, c.Channels.Number(r.start) == 0
	case of.kind == reflect.Map:
		c.target(of)
		r.kind = mapRegion
	case of.kind == reflect.Slice:
		r.layout, r.count, r.kind = c.target(of), uintptr((*slice)(p).capacity), valueRegion
	case of.kind == reflect.Pointer && !c.target(of).opaque:
		r.layout, r.kind = of.elem, valueRegion
	}
	return r, r.size() > 0
}

// checkReference notes what makes a reference of no use to a checkpoint.
func (s *scanner) checkReference(of *layout, r region) {
	switch {
	case of.kind == reflect.UnsafePointer:
		if _, static := staticOffset(r.start); !static {
			s.refuseHidden("an unsafe.Pointer")
		}
	case of.kind == reflect.Pointer && of.elem.resource != "" && !slices.Contains(streams[:], (*os.File)(r.start)):
		s.refuseHidden(of.elem.resource)
	case of.kind == reflect.Func && of.PkgPath() != "context":
		name := runtime.FuncForPC(*(*uintptr)(r.start)).Name()
		if _, static := staticOffset(r.start); !static && !runtimepath.IsMachinery(checkpoint.PackageOf(name)) {
			s.refuseHidden("a closure, whose variables ddgen cannot see")
		}
		s.noteFunction(r.start, false)
	}
}

// streams are those that the process was given.
var streams = [...]*os.File{os.Stdin, os.Stdout, os.Stderr}
