// Package hang watches a recorded process for a deadlock that Go does not notice.
// It is the other end of the runtime's probe.
//
// A process is ended only on one of two proofs. The probe finds that all goroutines are asleep, on Go's
// own terms. Or a test waits for something that, by the source, only goroutines that are stuck too can release.
package hang

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/exits"
	"github.com/ddgen/ddgen/internal/scratch"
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
	// warnAfter is how long a hang that cannot be proved lasts before the user is told of it.
	warnAfter = 10 * time.Second
)

// A Watch reads the dumps of one process's probe.
type Watch struct {
	File string // where the process's probe is to write, or "" if it cannot be watched

	run    string
	dir    *scratch.Dir
	trace  string // the path, once it is known
	finder findings.HangFinder

	native    string         // the dump that proved a deadlock, as Go would print it
	asleep    bool           // the last dump said so
	suspected *findings.Hang // what the last dump led to
	since     time.Time      // when one first led to that
	warned    bool
}

// New returns a watch for a process that is about to record into run.
// If it cannot make a temporary folder, the process runs unwatched.
func New(run string) *Watch {
	w := &Watch{run: run}
	if dir, err := scratch.New("stacks"); err == nil {
		w.dir, w.File = dir, filepath.Join(dir.Path, "dump")
	}
	return w
}

// Close removes the dumps. The process must have ended.
func (w *Watch) Close() {
	if w.dir != nil {
		w.dir.Remove()
	}
}

// Await returns why process pid should be ended once it is deadlocked, or "" once ctx ends.
// It calls warn, once, if the process has long seemed to be but may yet be woken.
func (w *Watch) Await(ctx context.Context, pid int, warn func(string)) (message string) {
	rest := poll
	for pause(ctx, poll) {
		text, err := os.ReadFile(w.File)
		if err != nil {
			continue
		}
		began := time.Now()
		result, _ := job.ParseResult(text) // other text is the dump of no process
		if result.Dump.PID != pid {        // a wrapper has forked, and its child is not ddgen's to end
			return ""
		}
		if w.trace == "" {
			w.trace, _ = exits.TraceOf(w.run, pid) // a process that does not record is watched without
		}
		if message := w.judge(result.Dump, warn); message != "" {
			w.native = result.Dump.Native
			return message
		}
		if fresh := w.asleep || w.suspected != nil && !w.since.Before(began); !fresh {
			rest = min(2*rest, maxRest)
			if !pause(ctx, rest+restFactor*time.Since(began)) {
				break
			}
		}
		_ = os.Remove(w.File) // asks for the next, which is then later than this reading of the trace
	}
	return ""
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// judge returns why the process should be ended, if this dump and the one before it prove the same deadlock.
func (w *Watch) judge(latest job.Dump, warn func(string)) (message string) {
	wasAsleep, previous := w.asleep, w.suspected
	w.asleep, w.suspected = latest.Asleep && !w.awaitsTimer(), nil
	if w.asleep {
		if wasAsleep {
			return findings.AllAsleep
		}
		return ""
	}
	dump := stacks.Parse(latest.Stacks)
	if dump.Err != nil {
		w.warnOnce(warn, "ddgen: this process is not watched for deadlocks: "+dump.Err.Error())
	}
	w.suspected = w.findHang(dump)
	switch {
	case w.suspected == nil:
	case previous == nil || *previous != *w.suspected:
		w.since = time.Now()
	case w.suspected.Proved && w.suspected.Asleep:
		return findings.AllAsleep
	case w.suspected.Proved:
		return findings.TestDeadlocked
	case time.Since(w.since) >= warnAfter:
		w.warnOnce(warn, "ddgen: this may be a deadlock, but a goroutine or a timer could still end it, "+
			"so the program is left to run; 'ddgen show' says where each goroutine waits")
	}
	return ""
}

func (w *Watch) warnOnce(warn func(string), message string) {
	if !w.warned {
		w.warned = true
		warn(message)
	}
}

// openTrace returns the process's trace as it is now, or nil if there is none, it cannot be read or it has stopped.
func (w *Watch) openTrace() *history.Run {
	if w.trace == "" || trace.IsStopped(w.trace) {
		return nil
	}
	run, _ := history.Open(w.trace) // nil with an error
	return run
}

// awaitsTimer tells a slow test from a deadlocked one. The probe cannot see the timers that are due after the tests' timeout.
func (w *Watch) awaitsTimer() bool {
	run := w.openTrace()
	if run == nil {
		return false
	}
	defer run.Close()
	return findings.AwaitsTimer(run)
}

// findHang looks for a hang in a dump and the trace. Without a trace there is no hang.
func (w *Watch) findHang(dump stacks.Dump) *findings.Hang {
	if !findings.MayHang(dump) {
		return nil
	}
	run := w.openTrace()
	if run == nil {
		return nil
	}
	defer run.Close()
	hang, _ := w.finder.Find(run, dump)
	return hang
}

// Save writes the message of [Watch.Await] and the goroutine dump as the process's crash file.
func (w *Watch) Save(message string) error {
	if w.trace == "" {
		return nil
	}
	err := os.WriteFile(strings.TrimSuffix(w.trace, wire.TraceSuffix)+wire.CrashSuffix, []byte(message+"\n\n"+w.native), 0o600)
	if err != nil {
		return fmt.Errorf("cannot note the deadlock in the run: %w", err)
	}
	return nil
}
