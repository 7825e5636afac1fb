package readout

import (
	"reflect"
	"runtime"
	"time"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// Reading a map while another goroutine writes it would end the program. So
// whoever reads behind a reference takes the floor, which keeps the others from
// leaving their operations, and waits until each has come to one.

const (
	// After so long, the stacks are asked whether those that are awaited are merely blocked in uninstrumented code.
	firstLook = 200 * time.Microsecond
	// A system call may return at any moment, unless it has lasted this long.
	longCall = 20 * time.Millisecond
	// After so long, the value stays unread: a goroutine may be spinning until the reader goes on.
	patience = 2 * time.Second

	neverQuiet = `{"$deep":"another goroutine kept running"}`
)

// isShallow reports whether v, or the variable that it is the address of, has nothing behind a reference.
func isShallow(v reflect.Value, address bool) bool {
	if address { // another goroutine may be writing it, so only a single word will do
		kind := v.Elem().Kind()
		return reflect.Bool <= kind && kind <= reflect.Float64 || kind == reflect.Chan
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Slice:
		return v.IsNil()
	case reflect.Interface:
		return isShallow(v.Elem(), false)
	case reflect.Struct:
		for i := range v.NumField() {
			if !isShallow(v.Field(i), false) {
				return false
			}
		}
	case reflect.Array:
		for i := range v.Len() {
			if !isShallow(v.Index(i), false) {
				return false
			}
		}
	}
	return true
}

func (w *writer) setBusy(a *actor, busy bool) {
	switch {
	case busy && !a.busy:
		w.running.Add(1)
	case !busy && a.busy:
		w.running.Add(-1)
	}
	a.busy = busy
}

// Waiting implements [goroutine.Observer].
func (w *writer) Waiting(g *goroutine.G, _ uint32, _ []byte) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.setBusy(w.actorOf(g), false)
}

// Depart implements [goroutine.Observer]. A message is read here, before its sender or its receiver can change it.
func (w *writer) Depart(g *goroutine.G) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	a := w.actorOf(g)
	w.awaitFloor(a)
	for len(w.pending) > 0 {
		quiet := w.awaitQuiet(g)
		for _, m := range w.pending {
			w.writeMessage(m, quiet)
		}
		w.pending = nil
	}
	w.leaveFloor(a)
	if a.ended || a.waiting {
		w.setBusy(a, false)
	}
	if a.ended {
		delete(w.actors, g.Number)
	}
}

// The following are called with the mutex held, and release it while they wait.

func (w *writer) awaitFloor(a *actor) {
	w.setBusy(a, false)
	if !w.floor.TryLock() {
		w.mutex.Unlock()
		w.floor.Lock()
		w.mutex.Lock()
	}
}

// takeFloor reports whether the others have come to rest.
func (w *writer) takeFloor(g *goroutine.G, a *actor) bool {
	w.awaitFloor(a)
	return w.awaitQuiet(g)
}

func (w *writer) leaveFloor(a *actor) {
	w.setBusy(a, true)
	w.floor.Unlock()
}

func (w *writer) awaitQuiet(g *goroutine.G) bool {
	began, look := goroutine.Now(), firstLook
	waited := func() time.Duration { return time.Duration(goroutine.Now() - began) }
	for w.running.Load() > 0 {
		if look > patience {
			return false
		}
		w.mutex.Unlock()
		for w.running.Load() > 0 && waited() < look {
			if look > firstLook && g.Bubble == 0 { // a bubble's clock is not the real one
				time.Sleep(firstLook)
			} else {
				runtime.Gosched()
			}
		}
		w.mutex.Lock()
		if w.running.Load() > 0 {
			w.excuseBlocked(waited() >= longCall)
		}
		look *= 2
	}
	return true
}

// excuseBlocked stops the wait for goroutines that are blocked, or have ended, in uninstrumented code.
func (w *writer) excuseBlocked(alsoInCalls bool) {
	activities := stacks.All().Activities()
	for _, a := range w.actors {
		activity := activities.Of(a.goID)
		if activity != stacks.Computing && (activity != stacks.InSyscall || alsoInCalls) {
			w.setBusy(a, false)
		}
	}
}
