package trace

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/flatcodec"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// A File is an open trace, as it stood when it was opened.
// Any number of goroutines may read it at once, each with its own [Cursor].
type File struct {
	Path string
	Size int64
	// Version is that of the format in which the trace was written.
	Version int
	Header  Header
	Exit    *Exit  // nil if the process still runs, or no parent noted its end
	Damage  string // why events are missing, or "" if none are
	// Stopped is set if recording stopped while the program ran on, at a size limit or for a fault. Damage then says so.
	// Where its goroutines stand at the end says nothing of how they ended.
	Stopped bool
	// Horizon is 0 unless epochs were dropped to keep the trace within its size. Then it is the
	// first epoch after those, and cursors begin there, in the middle of each goroutine; but see [File.Kept].
	Horizon uint64
	// Facts are in the order in which the process learnt them. A Redactor is not asked about them.
	Facts []Fact
	// Redactor, if not nil, is given each record and the crash report before any reader sees them.
	Redactor Redactor

	file      *os.File
	blocks    blockCache
	extent    int64
	sites     []Site
	lastSite  uint32 // the highest that a record names
	spans     []span // sorted by goroutine, then in the order written
	opening   []span // those of epoch 0, if there is a horizon
	shapes    []string
	lastEpoch uint64
	broken    bool // it has other damage than having stopped
}

// A Redactor removes from a trace what its readers must not see.
type Redactor interface {
	Record(*Record)
	Crash(report string) string
}

// A span is a stretch of one goroutine's records within one chunk. It decodes alone.
type span struct {
	goroutine uint64
	offset    int64
	seq       uint64        // before the span
	lamport   clock.Lamport // of its first record
	epoch     uint64
	size      uint32
	events    uint32
	chunk     uint32 // counts them in the order written
	waiting   bool   // it ends an open chunk, with a Block
	onlyBlock bool   // that Block is all that it offers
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
// From then on, its cursors take no lock and make no system call.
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

// Epochs returns how many epochs the process reached, dropped ones included.
func (f *File) Epochs() uint64 { return f.lastEpoch + 1 }

// Events returns how many events its cursors yield.
func (f *File) Events() (count uint64) {
	for _, s := range f.spans {
		if !s.onlyBlock {
			count += uint64(s.events)
		}
	}
	return count
}

// AppendMessage appends to text, as JSON, the value that a Message note holds.
func (f *File) AppendMessage(text []byte, r *Record) ([]byte, error) {
	if r.Kind != Message || r.Value <= 0 || r.Value > int64(len(f.shapes)) {
		return text, errors.New("the trace does not hold the message's value")
	}
	return flatcodec.AppendJSON(text, f.shapes[r.Value-1], r.Payload)
}

// Crash returns what Go printed when the process died of a panic or a fatal
// error, or "" if it did not.
func (f *File) Crash() string {
	text, _ := os.ReadFile(strings.TrimSuffix(f.Path, wire.TraceSuffix) + wire.CrashSuffix)
	if f.Redactor != nil {
		return f.Redactor.Crash(string(text))
	}
	return string(text)
}

func (f *File) damaged(format string, args ...any) {
	if !f.broken {
		f.Damage, f.broken = fmt.Sprintf(format, args...), true
	}
}

// Replayable reports whether a replay can follow the trace as far as it goes: it has no
// Damage, or it has only Stopped, and at a consistent cut, as it does from format version 2 on.
func (f *File) Replayable() bool {
	return f.Damage == "" || !f.broken && f.Version > 1 && f.Horizon == 0
}
