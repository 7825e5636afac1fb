package trace

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"path"
	"slices"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// index reads the whole file once, to check it and to find its sites and spans.
func (f *File) index() error {
	first, err := f.readHeader()
	if err != nil {
		return err
	}
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	f.Size = info.Size()
	if f.Size < f.extent {
		f.damaged("the trace is cut off after %d of %d bytes", f.Size, f.extent)
	}
	// Fix the list of chunks before reading any. Then a chunk that has a
	// successor in the list is complete, even if the program still runs.
	bounds, err := f.chunkBounds(first)
	if err != nil {
		return err
	}
	f.blocks.forget()
	places, err := f.chunksInOrder(bounds)
	if err != nil {
		return err
	}
	chunks := chunkReader{file: f.file}
	for i, p := range places {
		chunk, err := chunks.read(p.start, int(min(p.end, f.Size)-p.start), p.end <= f.Size)
		if err != nil {
			return err
		}
		f.indexChunk(chunk, uint32(i), p.start)
	}
	f.blocks.forget()
	f.linkSpans()
	if int64(f.lastSite) >= int64(len(f.sites)) && f.Exit != nil {
		f.damaged("the trace has lost the definition of site %d", f.lastSite)
	}
	if f.Stopped && f.Replayable() {
		return f.dropHalfMessages()
	}
	return nil
}

// chunkBounds returns where each chunk begins, and where the last one ends.
func (f *File) chunkBounds(at int64) ([]int64, error) {
	bounds := []int64{at}
	var header []byte
	for at+wire.ChunkHeader <= f.Size {
		var err error
		header, err = f.blocks.read(header, at, wire.ChunkHeader)
		if err != nil {
			return bounds, ignoreShrinking(err)
		}
		size := int64(binary.LittleEndian.Uint32(header))
		if size == 0 {
			return bounds, f.checkBlank(at)
		}
		if size%8 != 0 || at+size > max(f.Size, f.extent) {
			if size%8 != 0 || at+size > f.currentExtent() { // or else the file has grown meanwhile
				f.damaged("the trace is damaged from byte %d on", at)
			}
			break
		}
		at += size
		bounds = append(bounds, at)
	}
	return bounds, nil
}

func (f *File) currentExtent() int64 {
	var extent [8]byte
	_, _ = f.file.ReadAt(extent[:], wire.AtExtent) // after a failure, 0 makes the caller report damage
	return int64(binary.LittleEndian.Uint64(extent[:]))
}

// checkBlank checks that no chunk lies beyond the blank header at end.
func (f *File) checkBlank(end int64) error {
	if f.extent-end > wire.MaxSlack && f.Exit != nil {
		f.damaged("the trace is blank from byte %d on", end)
	}
	rest, err := f.blocks.read(nil, end, int(min(f.Size-end, wire.MaxSlack)))
	if err != nil || bytes.Count(rest, []byte{0}) == len(rest) {
		return ignoreShrinking(err)
	}
	// A running program fills in that header before it writes beyond it.
	if _, err := f.file.ReadAt(rest[:4], end); err != nil {
		return err
	}
	if binary.LittleEndian.Uint32(rest) == 0 {
		f.damaged("the trace is damaged from byte %d on", end)
	}
	return nil
}

// ignoreShrinking allows for a program that gives back blank room when it cannot get all that it wants.
func ignoreShrinking(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

func (f *File) indexChunk(view chunkView, number uint32, offset int64) {
	chunk := view.data
	if view.corrupt {
		f.damaged("the trace is damaged at byte %d", offset)
		return
	}
	d := decoder{Scanner: wire.Scanner{Data: chunk[wire.ChunkHeader:]}}
	here := func() int64 { return offset + int64(len(chunk)-len(d.Data)) }
	var current *span
	var r Record
	var epoch uint64
	for !d.Failed && d.Peek() != wire.TagEnd && view.tags[len(chunk)-len(d.Data)] != wire.TagEnd {
		switch tag := d.Peek(); {
		case tag == wire.TagSite:
			f.defineSite(&d.Scanner)
			current = nil
		case tag == wire.TagCalledSite:
			f.defineCalledSite(&d.Scanner)
			current = nil
		case tag == wire.TagShape:
			f.defineShape(&d.Scanner)
			current = nil
		case tag == wire.TagFact:
			f.defineFact(&d.Scanner)
			current = nil
		case tag == wire.TagLabel:
			d.Take(wire.LabelEnd - wire.ChunkHeader)
			current = nil
		case tag == wire.TagEpoch:
			d.Byte()
			epoch, current = d.Number(), nil
		case tag == wire.TagSpan:
			at := here()
			d.beginSpan()
			if len(f.spans) == cap(f.spans) { // append's small steps would leave four times as much garbage
				f.spans = slices.Grow(f.spans, len(f.spans))
			}
			f.spans = append(f.spans, span{goroutine: d.goroutine, offset: at, seq: d.seq, epoch: epoch, chunk: number})
			f.lastEpoch = max(f.lastEpoch, epoch)
			current = &f.spans[len(f.spans)-1]
		case current == nil:
			d.Fail()
		case view.sealed && view.whole && current.size != 0:
			f.lastSite = max(f.lastSite, d.skip())
			if !d.Failed {
				current.size, current.events = uint32(here()-current.offset), uint32(d.seq-current.seq)
			}
		default:
			d.record(&r)
			if d.Failed {
				break
			}
			f.lastSite = max(f.lastSite, r.Site)
			if current.size == 0 {
				current.lamport = r.Lamport
			}
			current.size, current.events = uint32(here()-current.offset), uint32(d.seq-current.seq)
		}
	}
	if d.Failed {
		f.damaged("the trace is damaged at byte %d", offset)
	} else if current != nil && current.size != 0 {
		current.waiting = !view.sealed && r.Kind == Block
	}
}

func (f *File) defineSite(s *wire.Scanner) {
	s.Byte()
	number, text, file := s.Number(), site.Text(s.Bytes()), string(s.Bytes())
	decoded, ok := text.Decode()
	if !ok || number != uint64(len(f.sites)) {
		s.Fail()
		return
	}
	decoded.File = cmp.Or(file, path.Join(decoded.Package, decoded.File))
	f.sites = append(f.sites, SiteOf(decoded))
}

func (f *File) defineCalledSite(s *wire.Scanner) {
	s.Byte()
	number, inner, call, background := s.Number(), s.Number(), s.Number(), s.Number()
	if s.Failed || number != uint64(len(f.sites)) || max(inner, call) >= number || f.sites[inner].Inner != nil {
		s.Fail()
		return
	}
	called, library := f.sites[call], f.sites[inner]
	called.Callee, called.Name, called.Operation = called.Name, library.Name, library.Operation
	called.Library, called.Inner, called.Background = true, &library, background != 0
	f.sites = append(f.sites, called)
}

func (f *File) defineShape(s *wire.Scanner) {
	s.Byte()
	if number, shape := s.Number(), s.Bytes(); number == uint64(len(f.shapes))+1 {
		f.shapes = append(f.shapes, string(shape))
	} else {
		s.Fail()
	}
}

func (f *File) linkSpans() {
	slices.SortFunc(f.spans, func(a, b span) int {
		if a.goroutine != b.goroutine {
			return cmp.Compare(a.goroutine, b.goroutine)
		}
		return cmp.Or(cmp.Compare(a.chunk, b.chunk), cmp.Compare(a.offset, b.offset))
	})
	if f.Horizon != 0 {
		f.dropBeforeHorizon()
	}
	f.spans = f.link(f.spans, f.Horizon != 0)
}

// link drops each goroutine's spans from the first gap on. If midway is set, they need not start at its birth.
func (f *File) link(spans []span, midway bool) []span {
	var goroutine, seq uint64
	broken := true // there is no goroutine 0
	return slices.DeleteFunc(spans, func(s span) bool {
		if s.goroutine != goroutine {
			goroutine, seq, broken = s.goroutine, 0, false
			if midway {
				seq = s.seq
			}
		}
		broken = broken || s.seq != seq
		if broken {
			f.damaged("the trace has lost events before byte %d", s.offset)
		}
		seq += uint64(s.events)
		return broken || s.size == 0
	})
}
