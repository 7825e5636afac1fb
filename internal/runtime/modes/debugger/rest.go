package debugger

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
)

// This file finds out when the program has come to rest. The debugger knows which goroutines
// are at the gate. Whether each of the others waits or runs, it learns from a [quiesce.View].

var (
	// patience is how long a halt waits for a goroutine that has had an event.
	patience = quiesce.Patience{Syscall: 200 * time.Millisecond, Computing: time.Second}
	// unknownPatience is that for one which has had none, and may yet wake another.
	unknownPatience = quiesce.Patience{Computing: 20 * time.Millisecond}
)

// A countingMutex can tell whether anyone has had to wait for it. To Go, a goroutine in line for
// the debugger's lock looks like one that is blocked for good, so a view is void if there was one.
//
// A waiter adds to queued before it blocks, and to served once it has the lock. So if served before
// an interval equals queued after it, no goroutine was in line at any moment of that interval.
type countingMutex struct {
	sync.Mutex
	queued, served atomic.Uint64
}

func (m *countingMutex) Lock() {
	if !m.TryLock() {
		m.queued.Add(1)
		m.Mutex.Lock()
		m.served.Add(1)
	}
}

// takeView returns a view, and whether no goroutine was in line for the mutex meanwhile.
func (d *debugger) takeView(poller *quiesce.Poller) (view quiesce.View, valid bool) {
	served := d.mutex.served.Load()
	view = poller.Look()
	return view, d.mutex.queued.Load() == served
}

// settle returns once every goroutine is held or waits, or is overdue, and has got what others have written to its socket or pipe.
func (d *debugger) settle() {
	const maxRounds = 100 // another process may keep writing
	var polled uint64
	for range maxRounds {
		d.awaitRest()
		polls := false
		d.locked(func() {
			for gs := range d.goroutines {
				polls = polls || d.inner == nil && d.progress != polled && gs.status == "IO wait"
			}
			polled = d.progress
		})
		if !polls {
			return
		}
		d.network.Wake()
	}
}

// awaitedSocket returns the connection or the listener that the goroutine waits for, or nil. It is called with the mutex held.
func (gs *goroutineState) awaitedSocket() *object.Object {
	if gs.state != blocked || !gs.kind().IsNetwork() {
		return nil
	}
	return gs.options[0].Object
}

func (d *debugger) awaitRest() {
	viewed := false
	for poller := quiesce.NewPoller(nil); ; poller.Pause() {
		var moving, uncertain bool
		d.mutex.Lock()
		progress := d.progress
		for gs := range d.goroutines {
			uncertain = uncertain || !gs.parked() && !gs.overdue
			moving = moving || gs.moving()
		}
		d.mutex.Unlock()
		if !uncertain {
			return
		} else if poller.Due() || !moving && !viewed {
			viewed = true
			view, valid := d.takeView(&poller)
			if d.atRest(view, valid, progress, poller.Waited()) {
				return
			}
		}
	}
}

// atRest judges a view that was taken at some progress, and notes what it says of each goroutine.
func (d *debugger) atRest(view quiesce.View, valid bool, progress uint64, waited time.Duration) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !valid || !view.Whole() || d.progress != progress {
		return waited > 2*patience.Computing
	}
	known, rest := map[uint64]bool{}, true
	for gs := range d.goroutines {
		activity := view.Activity(gs.goID)
		if gs.goID == 0 { // it has yet to start
			activity = stacks.Computing
		}
		known[gs.goID], gs.status = true, ""
		switch {
		case gs.parked():
		case activity == stacks.Ended: // uninstrumented code started it, so it has no End event
			d.remove(gs)
		case activity < stacks.InSyscall:
			if !gs.inReplayer.Load() {
				gs.status = view.Stack(gs.goID).State
			}
		case gs.overdue || patience.Judge(activity, waited) != quiesce.Moving:
			gs.overdue = true
			if activity == stacks.InSyscall {
				gs.status = view.Stack(gs.goID).State
			}
		default:
			rest = false
		}
	}
	busiest := view.Busiest(func(g *stacks.Goroutine) bool { return known[g.ID] })
	return rest && unknownPatience.Judge(busiest, waited) != quiesce.Moving
}

// deadlocked reports whether nothing is in sight that could wake a goroutine, apart from the console.
func (d *debugger) deadlocked() bool {
	d.mutex.Lock()
	progress, alarm := d.progress, d.nextAlarm()
	d.mutex.Unlock()
	if alarm != nil {
		return false
	}
	poller := quiesce.NewPoller(nil)
	view, valid := d.takeView(&poller)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	blockedIDs := map[uint64]bool{}
	for gs := range d.goroutines {
		if gs.state == blocked && d.awaitsOutsider(gs) {
			return false
		}
		blockedIDs[gs.goID] = gs.state == blocked
	}
	// Only alarms and other goroutines can end an instrumented wait, even if it is a receive.
	stuck := func(g *stacks.Goroutine) bool {
		return g.Activity() == stacks.Parked || quiesce.AwaitsTest(g) || blockedIDs[g.ID] && g.WaitsForOthers()
	}
	return valid && d.progress == progress && view.Busiest(stuck) == stacks.Ended
}

// isUnfed is [protocol.Stop.Unfed]. A wait on a real socket is no deadlock, so any that there is stands in for a recorded one.
func (d *debugger) isUnfed() bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for gs := range d.goroutines {
		if gs.awaitedSocket() != nil {
			return gate.MayBranch()
		}
	}
	return false
}

// awaitsOutsider reports whether a goroutine waits on an object that uninstrumented code has too.
func (d *debugger) awaitsOutsider(gs *goroutineState) bool {
	for _, option := range gs.options {
		if o := option.Object; o != nil && (!o.Made && protocol.IsTransfer(option.Kind) || d.objects[o] != nil && d.objects[o].foreign) {
			return true
		}
	}
	return false
}

// freeze takes the parked goroutines out of their selects through the debugger
// alternative, so that neither a timer nor uninstrumented code can complete their cases.
func (d *debugger) freeze() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.thaw != nil {
		return
	}
	thaw := new(sync.RWMutex)
	thaw.Lock()
	d.thaw = thaw
	for gs := range d.goroutines {
		if gs.state == blocked && gs.offering && gs.g.Bubble == 0 {
			channel.Interrupt(gs.g, thaw.RLock)
		}
	}
}

// unfreeze is called with the mutex held.
func (d *debugger) unfreeze() {
	if d.thaw != nil {
		d.thaw.Unlock()
		d.thaw = nil
	}
}
