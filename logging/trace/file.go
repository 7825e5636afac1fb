package trace

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/runtime/site"
	"github.com/ddgen/ddgen/internal/runtime/wire"
)

// A File is an open trace, as it stood when it was opened.
// It must be used by one goroutine at a time, unless it is preloaded.
type File struct {
	Path   string
	Size   int64
	Header Header
	Exit   *Exit  // nil if the process still runs, or no parent noted its end
	Damage string // why events are missing, or "" if none are

	file   *os.File
	blocks blockCache
	extent int64
	sites  []Site
	spans  []span // sorted by goroutine, then by offset
}

// A span is a stretch of one goroutine's records within one chunk. It decodes alone.
type span struct {
	goroutine uint64
	offset    int64
	seq       uint64        // before the span
	lamport   clock.Lamport // of its first record
	size      uint32
	events    uint32
}

// Open opens and checks a trace. It fails if the file is no trace that this
// release can read. If only a part is unreadable, it sets Damage and offers
// each goroutine's records up to that part.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, file: file, blocks: blockCache{file: file}, sites: []Site{{}}}
	if err := f.index(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

// Preload reads the whole trace into memory and releases the file.
// From then on, cursors of f can be used concurrently with each other.
func (f *File) Preload() error {
	whole := make([]byte, f.Size)
	if _, err := f.file.ReadAt(whole, 0); err != nil {
		return err
	}
	f.blocks = blockCache{whole: whole}
	return f.Close()
}

// Site returns the site with the given number. Site 0 is the zero Site.
func (f *File) Site(number uint32) Site {
	if int64(number) >= int64(len(f.sites)) {
		return Site{}
	}
	return f.sites[number]
}

// Crash returns what Go printed when the process died of a panic or a fatal
// error, or "" if it did not.
func (f *File) Crash() string {
	text, _ := os.ReadFile(strings.TrimSuffix(f.Path, wire.TraceSuffix) + wire.CrashSuffix)
	return string(text)
}

func (f *File) damaged(format string, args ...any) {
	f.Damage = cmp.Or(f.Damage, fmt.Sprintf(format, args...))
}

func (f *File) index() error {
	first, err := f.readHeader()
	if err != nil {
		return err
	}
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	if f.Size = info.Size(); f.Size < f.extent {
		f.damaged("the trace is cut off after %d of %d bytes", f.Size, f.extent)
	}
	// Fix the list of chunks before reading any. Then a chunk that has a
	// successor in the list is complete, even if the program still runs.
	bounds, err := f.chunkBounds(first)
	if err != nil {
		return err
	}
	f.blocks.forget()
	var chunk []byte
	for i := 1; i < len(bounds); i++ {
		if chunk, err = f.blocks.read(chunk, bounds[i-1], int(min(bounds[i], f.Size)-bounds[i-1])); err != nil {
			return err
		}
		f.indexChunk(chunk, bounds[i-1], bounds[i] <= f.Size)
	}
	f.blocks.forget()
	f.linkSpans()
	return nil
}

// chunkBounds returns where each chunk begins, and where the last one ends.
func (f *File) chunkBounds(at int64) ([]int64, error) {
	bounds := []int64{at}
	var header []byte
	for at+wire.ChunkHeader <= f.Size {
		var err error
		if header, err = f.blocks.read(header, at, wire.ChunkHeader); err != nil {
			return nil, err
		}
		size := int64(binary.LittleEndian.Uint32(header))
		if size == 0 {
			if f.extent-at > wire.MaxSlack && f.Exit != nil {
				f.damaged("the trace is blank from byte %d on", at)
			}
			break
		}
		if size%8 != 0 || at+size > max(f.Size, f.extent) {
			f.damaged("the trace is damaged from byte %d on", at)
			break
		}
		at += size
		bounds = append(bounds, at)
	}
	return bounds, nil
}

func (f *File) indexChunk(chunk []byte, offset int64, whole bool) {
	sum := binary.LittleEndian.Uint32(chunk[4:])
	if whole && sum != 0 && sum != wire.Checksum(chunk[wire.ChunkHeader:]) {
		f.damaged("the trace is damaged at byte %d", offset)
		return
	}
	d := decoder{scanner: scanner{data: chunk[wire.ChunkHeader:]}}
	here := func() int64 { return offset + int64(len(chunk)-len(d.data)) }
	var current *span
	var r Record
	for !d.failed && d.peek() != wire.TagEnd {
		switch tag := d.peek(); {
		case tag == wire.TagSite:
			f.defineSite(&d.scanner)
		case tag == wire.TagSpan:
			at := here()
			d.beginSpan()
			f.spans = append(f.spans, span{goroutine: d.goroutine, offset: at, seq: d.seq})
			current = &f.spans[len(f.spans)-1]
		case current == nil:
			d.fail()
		default:
			if d.record(&r); d.failed {
				break
			}
			if current.size == 0 {
				current.lamport = r.Lamport
			}
			current.size, current.events = uint32(here()-current.offset), uint32(d.seq-current.seq)
		}
	}
	if d.failed {
		f.damaged("the trace is damaged at byte %d", offset)
	}
}

func (f *File) defineSite(s *scanner) {
	s.byte()
	number, text, file := s.unsigned(), site.Text(s.bytes()), string(s.bytes())
	decoded, ok := text.Decode()
	if !ok || number != uint64(len(f.sites)) {
		s.fail()
		return
	}
	decoded.File = cmp.Or(file, path.Join(decoded.Package, decoded.File))
	f.sites = append(f.sites, Site(decoded))
}

// linkSpans sorts the spans, and drops each goroutine's from the first gap on.
func (f *File) linkSpans() {
	slices.SortFunc(f.spans, func(a, b span) int {
		return cmp.Or(cmp.Compare(a.goroutine, b.goroutine), cmp.Compare(a.offset, b.offset))
	})
	var goroutine, seq uint64
	broken := true // there is no goroutine 0
	f.spans = slices.DeleteFunc(f.spans, func(s span) bool {
		if s.goroutine != goroutine {
			goroutine, seq, broken = s.goroutine, 0, false
		}
		if broken = broken || s.seq != seq; broken {
			f.damaged("the trace has lost events before byte %d", s.offset)
		}
		seq += uint64(s.events)
		return broken || s.size == 0
	})
}
