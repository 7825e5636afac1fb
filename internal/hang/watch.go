// Package hang watches a recorded process for a deadlock that Go does not notice.
// It is the other end of the runtime's probe.
package hang

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/display"
	"github.com/ddgen/ddgen/internal/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/runtime/probe"
	"github.com/ddgen/ddgen/internal/runtime/stacks"
	"github.com/ddgen/ddgen/internal/runtime/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// Status is the exit status of a process that is ended for a deadlock. It is Go's own.
const Status = 2

const (
	poll = 50 * time.Millisecond
	// restFactor is how many times as long as its work the watch rests, so that a large run pays little for it.
	restFactor = 20
	// maxRest bounds the rest that comes on top of that, which grows while dumps show nothing.
	maxRest = 2 * time.Second
	// patience is how long a deadlock must last where the binary cannot be searched for timers,
	// or where it has a lock in it but uninstrumented code might end it.
	patience = 30 * time.Second
)

// A Watch is that of one process.
type Watch struct {
	run, dumps string
	trace      string // the path, once it is known
	suspected  *findings.Hang
	since      time.Time
	warned     bool
	wakers     []string
	searched   bool
	blind      bool
}

// A Deadlock is the verdict on a process that should be ended.
type Deadlock struct {
	Message     string
	dump, trace string
}

// New returns a watch for a process that is about to record into run.
func New(run string) *Watch {
	return &Watch{run: run, dumps: filepath.Join(run, fmt.Sprintf(".stacks-%d-%d", os.Getpid(), time.Now().UnixNano()))}
}

// Setting returns the entry of the environment that asks the process for dumps.
func (w *Watch) Setting() string { return probe.Variable + "=" + w.dumps }

// Close removes the dumps. The process must have ended.
func (w *Watch) Close() {
	_, _ = os.Remove(w.dumps), os.Remove(w.dumps+".new") // there need be none
}

// Await returns once process pid is deadlocked, or nil once ctx ends.
// It calls warn, once, if the process seems to be but may yet be woken.
func (w *Watch) Await(ctx context.Context, pid int, warn func(string)) *Deadlock {
	rest := poll
	for pause(ctx, poll) {
		text, err := os.ReadFile(w.dumps)
		if err != nil {
			continue
		}
		began := time.Now()
		writer, dump, _ := strings.Cut(string(text), "\n")
		if writer != strconv.Itoa(pid) { // a wrapper has forked, and its child is not ddgen's to end
			return nil
		}
		if hang := w.examine(pid, stacks.Parse(dump)); hang != nil && w.isFinal(hang, warn) {
			return &Deadlock{hang.Message, dump, w.trace}
		}
		if w.suspected == nil || w.since.Before(began) {
			if rest = min(2*rest, maxRest); !pause(ctx, rest+restFactor*time.Since(began)) {
				break
			}
		}
		_ = os.Remove(w.dumps) // asks for the next, which is then later than this reading of the trace
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// examine returns a hang if the last dump led to the same one. What cannot be read shows none.
func (w *Watch) examine(pid int, dump stacks.Dump) *findings.Hang {
	previous := w.suspected
	if w.suspected = nil; len(dump.Goroutines) == 0 || !findings.MayHang(dump) {
		return nil
	}
	if w.trace == "" {
		w.trace = findTrace(w.run, pid)
	}
	run, err := history.Open(w.trace)
	if err != nil {
		return nil
	}
	defer run.Close()
	if w.suspected, _ = findings.FindHang(run, dump); w.suspected == nil {
		return nil
	}
	if previous == nil || *previous != *w.suspected {
		w.since = time.Now()
		return nil
	}
	if !w.searched && !w.suspected.Certain {
		w.wakers, err = unseenWakers(programOf(run.Processes[0].Trace))
		w.searched, w.blind = true, err != nil
	}
	return w.suspected
}

// isFinal reports whether nothing that a dump leaves out can end the hang.
func (w *Watch) isFinal(hang *findings.Hang, warn func(string)) bool {
	switch {
	case hang.Certain:
		return true
	case w.blind, hang.Locked && (hang.Attended || len(w.wakers) > 0):
		return time.Since(w.since) >= patience
	case len(w.wakers) > 0 && !w.warned && time.Since(w.since) >= 5*time.Second:
		w.warned = true
		warn("ddgen: all goroutines are asleep, but " + display.Clean(w.wakers[0]) + " is not instrumented and may yet wake one, " +
			"so the program is left to run; 'ddgen show' says where each waits, and --deps instruments more packages")
	}
	return len(w.wakers) == 0
}

func programOf(file *trace.File) string {
	if file.Header.Program != "" {
		return filepath.Join(filepath.Dir(file.Path), file.Header.Program)
	}
	if len(file.Header.Args) > 0 {
		return file.Header.Args[0]
	}
	return ""
}

// findTrace returns the trace that process pid began last, since ids are reused.
func findTrace(run string, pid int) (found string) {
	paths, _ := trace.List(run)
	var latest time.Time
	for _, path := range paths {
		if !strings.Contains(filepath.Base(path), "-"+strconv.Itoa(pid)+".") {
			continue
		}
		if file, err := trace.Open(path); err == nil {
			if file.Header.PID == pid && file.Header.Started.After(latest) {
				found, latest = path, file.Header.Started
			}
			file.Close()
		}
	}
	return found
}

// Save writes the message and the goroutine dump as the process's crash file.
func (d *Deadlock) Save() error {
	err := os.WriteFile(strings.TrimSuffix(d.trace, wire.TraceSuffix)+wire.CrashSuffix, []byte(d.Message+"\n\n"+d.dump), 0o600)
	if err != nil {
		return fmt.Errorf("cannot note the deadlock in the run: %w", err)
	}
	return nil
}
