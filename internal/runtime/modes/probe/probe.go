// Package probe lets the ddgen command notice a deadlock where Go does not:
// under the race detector, with cgo, and in a test with a timeout.
//
// A timer looks at the process a few times a second. When nothing has been
// running for a while, it writes a goroutine dump for the command, which compares
// that with the trace. No goroutine of the probe's outlasts one look.
package probe

import (
	"os"
	"strings"
	"syscall"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/modes/traceback"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
)

const (
	interval = 100 * time.Millisecond
	// A dump is due after so many looks in a row have found the process idle,
	// or after so many of any sort, since one goroutine may spin while the rest are deadlocked.
	idleLooks, anyLooks = 3, 50
)

//go:linkname usesCgo runtime.iscgo
var usesCgo bool

// A probe is used by one look at a time.
type probe struct {
	path       string
	timer      *time.Timer
	started    *race.Edge
	idle, busy int
	nextTimer  func() int64 // found at its first use
}

// New begins to watch the process, if Go's own check is off anyway. The dumps go to the file at path.
//
//go:norace
func New(path string) gate.Hooks {
	if !race.Enabled && !usesCgo && !hasTestTimeout(os.Args) {
		return gate.Hooks{}
	}
	p := &probe{path: path}
	active = p
	p.timer = time.AfterFunc(time.Hour, lookHidden)
	p.started = race.Release()
	p.timer.Reset(interval)
	return gate.Hooks{TestDeadline: noteDeadline}
}

// active is set before its timer first fires.
var active *probe

// lookHidden has a name that keeps its goroutine out of runtime.NumGoroutine, as goroutine.GoHidden explains.
//
//go:linkname lookHidden runtime.ddgenHiddenProbe
//go:norace
func lookHidden() { active.look() }

// hasTestTimeout reports whether package testing will set a timer, which keeps Go from noticing a deadlock.
func hasTestTimeout(args []string) bool {
	var timeout time.Duration
	for _, arg := range args {
		if value, found := strings.CutPrefix(arg, "-test.timeout="); found {
			timeout, _ = time.ParseDuration(value)
		}
	}
	return timeout > 0
}

// look makes system calls directly, since package os would tell the race detector and the test log of them.
//
//go:norace
func (p *probe) look() {
	p.started.Acquire()
	race.Disable()
	p.busy++
	if quiesce.IsIdle() {
		p.idle++
	} else {
		p.idle = 0
	}
	if p.idle >= idleLooks || p.busy >= anyLooks {
		p.dump()
		p.idle, p.busy = 0, 0
	}
	p.timer.Reset(interval)
	race.Enable()
}

// dump gives up on any error: the process is then merely not watched.
//
//go:norace
func (p *probe) dump() {
	if file, err := syscall.Open(p.path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0); err == nil {
		_ = syscall.Close(file)
		return
	}
	others := stacks.AllText()
	dump := job.Dump{PID: syscall.Getpid(), Asleep: p.allAsleep(stacks.Parse(others)), Stacks: others, Native: traceback.Native(others)}
	text := job.Result{Outcome: job.Probed, Dump: dump}.Encode()
	file, err := syscall.Open(p.path+".new", syscall.O_WRONLY|syscall.O_CREAT|syscall.O_TRUNC|syscall.O_CLOEXEC, 0o600)
	if err != nil {
		return
	}
	n, _ := syscall.Write(file, text)
	if syscall.Close(file) == nil && n == len(text) {
		_ = syscall.Rename(p.path+".new", p.path)
	}
}
