package debugger

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
)

func TestAtRest(t *testing.T) {
	const known, unknown = 7, 8
	for name, test := range map[string]struct {
		id         int
		status     string
		state      state
		inReplayer bool
		void       bool
		waited     time.Duration
		want       string // the verdict, and what is noted of the known goroutine
	}{
		"held":                      {id: known, status: "running", state: held, want: "true before"},
		"computing":                 {id: known, status: "running", want: "false running"},
		"computing for long":        {id: known, status: "running", waited: time.Second, want: "true running overdue"},
		"in a system call":          {id: known, status: "syscall", waited: 199 * time.Millisecond, want: "false running"},
		"in a long system call":     {id: known, status: "syscall", waited: 200 * time.Millisecond, want: "true outside overdue"},
		"reading":                   {id: known, status: "IO wait", want: "true outside"},
		"in the replayer":           {id: known, status: "sync.Mutex.Lock", inReplayer: true, want: "true running"},
		"perhaps in line":           {id: known, status: "sync.Mutex.Lock", void: true, want: "false running"},
		"gone":                      {id: unknown, status: "select", want: "true running ended"},
		"another computes":          {id: unknown, status: "runnable", state: held, want: "false before"},
		"another computes for long": {id: unknown, status: "runnable", state: held, waited: 20 * time.Millisecond, want: "true before"},
	} {
		d := newDebugger()
		gs := d.add(1, d.clock)
		gs.goID, gs.state = known, test.state
		gs.inReplayer.Store(test.inReplayer)
		view := quiesce.ViewOf(stacks.Parse(fmt.Sprintf("goroutine %d [%s]:\nmain.f()\n\t/main.go:1 +0x1\n", test.id, test.status)))
		got := fmt.Sprint(d.atRest(view, !test.void, 0, test.waited), " ", stateNames[gs.publicState()])
		if gs.overdue {
			got += " overdue"
		} else if gs.state == ended {
			got += " ended"
		}
		same(t, name, got, test.want)
	}
}

func TestViewIsVoidWhileOneIsInLine(t *testing.T) {
	d, poller, done := newDebugger(), quiesce.NewPoller(nil), make(chan struct{})
	d.mutex.Lock()
	go d.locked(func() { close(done) })
	for d.mutex.queued.Load() == 0 {
		runtime.Gosched()
	}
	_, valid := d.takeView(&poller)
	same(t, "valid with a waiter", valid, false)
	d.mutex.Unlock()
	<-done
	_, valid = d.takeView(&poller)
	same(t, "valid afterwards", valid, true)
}
