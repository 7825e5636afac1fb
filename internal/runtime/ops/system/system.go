// Package system records what a program does through packages os and os/signal: pipes, waits for child processes, and signals.
//
// Package os cannot import the runtime, so its patch calls a variable, which [Install] sets. Each [File] that is recorded
// gets the calls that would go to its descriptor. This package records their order, and package edge
// their bytes. In a replay that is not hermetic the pipes and the children are real. The signals are always the recorded ones.
package system

import (
	"os"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// These interfaces are declared again in the patch of package os, and must be identical there. Each at is a [site.Text].
type (
	// A Descriptor does the real work for a file. A File must not keep it, or the file would never be finalized.
	Descriptor = interface {
		Read([]byte) (int, error)
		Write([]byte) (int, error)
		SetReadDeadline(time.Time) error
		SetWriteDeadline(time.Time) error
	}
	// A File records one os.File. It must not keep a buffer, which may lie on the stack.
	File = interface {
		Read(at string, d Descriptor, buffer []byte) (int, error)
		Write(at string, f *os.File, d Descriptor, buffer []byte) (int, error)
		Close(at string, close func() error) error
		// Deadline returns the deadline to give the descriptor in place of t.
		Deadline(at string, t time.Time, read, write bool) time.Time
		// Expose is called when the program gets at the descriptor.
		Expose(at string)
	}
	// Hooks is all that package os calls.
	Hooks = interface {
		// Pipe is given the error of a write that finds no reader.
		Pipe(at string, broken error) (r, w File)
		Started(at, program string, pid int)
		Waiting(at string, pid int)
		Waited(at string, pid int)
	}
)

// installed is shared with the patched package os, and stays unused without that.
//
//go:linkname installed ddgen.osHooks
var installed Hooks

type hooks struct{}

// Install has package os call this one. It must come before the program's own code runs.
func Install() { installed = &hooks{} }

// await notes that g begins a wait that the system ends.
//
//go:norace
func await(g *goroutine.G, at site.Text, r trace.Record) {
	r.Site, r.Time = goroutine.Site(at), goroutine.Now()
	g.Note(&r)
}

// awaited notes the end of a wait of some kind, which has had no event.
//
//go:norace
func awaited(g *goroutine.G, kind trace.Kind, r trace.Record, failed bool) {
	r.Kind, r.Payload = trace.Awaited, []byte{byte(kind), 1}
	if !failed {
		r.Payload = r.Payload[:1]
	}
	g.Note(&r)
}
