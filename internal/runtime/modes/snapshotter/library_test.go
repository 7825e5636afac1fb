package snapshotter

import (
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/ops/syncs"
)

// No frame of a test counts as the user's, so this site is always in the background.
var inLibrary = site.Site{Package: "lib", File: "lib.go", Line: 1, Library: true}.Encode()

func makeInLibrary(capacity int) chan int {
	c := make(chan int, capacity)
	channel.Made(inLibrary, channel.Address(c), false)
	return c
}

func doInLibrary(c chan int, v int, sends bool) {
	channel.Do(inLibrary, channel.Address(c), channel.ElementOf[int](), unsafe.Pointer(&v), sends)
}

// idle starts a library's goroutine, and returns once that waits to receive from c.
func (p *program) idle(c chan int, then func()) {
	child := gate.Spawn(inLibrary)
	p.others.Go(func() { child.Run(func() { doInLibrary(c, 0, false); then() }) })
	<-p.blocked
}

func TestLibrariesMessagesNeitherCountNorShow(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, p *program) {
		doInLibrary(makeInLibrary(1), 12345, true)
		s := mustTake(t)
		if installed.messages != 0 || len(s.Transit) != 1 || !s.Transit[0].Library || !s.Terminated || strings.Contains(string(s.encode()), `"value":12345`) {
			t.Errorf("%d messages count, and the snapshot is %s", installed.messages, s.encode())
		}
	})
}

func TestIdleLibrariesHideNoDeadlockAndFakeNone(t *testing.T) {
	for name, test := range map[string]struct{ wakeable, shared, deadlocked bool }{
		"it cannot be woken":          {shared: true, deadlocked: true},
		"it has no part in the wait":  {wakeable: true, deadlocked: true},
		"it may come to end the wait": {wakeable: true, shared: true},
	} {
		t.Run(name, func(t *testing.T) {
			p, wake, awaited := newProgram(t, "morgan"), makeInLibrary(0), makeChannel(0)
			if test.wakeable {
				wake = make(chan int) // as a channel that code outside the model feeds
			}
			if test.shared {
				awaited = makeInLibrary(0)
			}
			p.idle(wake, func() {})
			defer doInLibrary(wake, 0, true)
			p.block(func() { receive(awaited) })
			defer send(awaited, 0)
			if s := mustTake(t); s.Deadlocked != test.deadlocked || s.Terminated != test.deadlocked || !s.Goroutines[1].Library || s.Goroutines[2].Library {
				t.Errorf("got %s", s.encode())
			}
		})
	}
}

func TestHaltLetsLibrariesRun(t *testing.T) {
	p, request, done := newProgram(t, "tree"), makeInLibrary(0), make(chan struct{})
	p.idle(request, func() { doInLibrary(makeInLibrary(1), 0, true); close(done) })
	if _, err := Take(func(*Snapshot) bool { return true }, func(*Snapshot) { doInLibrary(request, 0, true); <-done }); err != nil {
		t.Fatal(err)
	}
}

func TestVariablesOutlastALibrarysLock(t *testing.T) {
	p, release := newProgram(t, "tree"), makeChannel(0)
	defer send(release, 0)
	started, cut := make(chan struct{}), make(chan struct{})
	p.start(func() {
		close(started)
		<-cut
		lock := syncs.Mutex(new(sync.Mutex))
		lock.Lock(inLibrary)
		lock.Unlock(inLibrary)
		show("n", 7)
		receive(release)
	})
	<-started
	mustTake(t) // it gives up waiting
	close(cut)
	<-p.blocked
	installed.mutex.Lock()
	defer installed.mutex.Unlock()
	if gm := installed.root.child; string(gm.cut.vars) != `{"n":7}` || gm.inCall.shown != gm.cut.seq+2 {
		t.Errorf("it has %s after %d events, and was cut after %d", gm.cut.vars, gm.inCall.shown, gm.cut.seq)
	}
}
