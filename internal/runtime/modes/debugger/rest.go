package debugger

import (
	"path"
	"reflect"
	"runtime"
	"sync"
	"time"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file finds out when the program has come to rest. Whether a goroutine that
// is not at the gate waits or runs, only Go knows, and says in a dump of all stacks.

// How long the point waits for those that have not come to the gate.
const (
	longRun      = time.Second            // a goroutine that computes
	longCall     = 200 * time.Millisecond // one in a system call
	longStranger = 20 * time.Millisecond  // one that has had no event, and may yet wake another
)

// pointPackage begins the names of this package's functions, whatever import path the runtime was given.
var pointPackage = reflect.TypeFor[point]().PkgPath()

// waits reports whether g will stay where it is until something wakes it.
func waits(g *stacks.Goroutine) bool { return g.WaitsForOthers() || g.Activity() == stacks.Outside }

// isOwn reports whether g is one of the point's.
func isOwn(g *stacks.Goroutine) bool { return g.Creator.In(pointPackage + ".") }

// A backoff spaces out the looks of one who waits.
type backoff struct{ looks int }

func (b *backoff) pause() {
	b.looks++
	if b.looks < 50 {
		runtime.Gosched()
	} else {
		time.Sleep(min(time.Duration(b.looks-49)*50*time.Microsecond, 2*time.Millisecond))
	}
}

// settle returns once every goroutine is held or waits, or has had its time.
func (p *point) settle() {
	var wait backoff
	began := now()
	for nextDump := time.Duration(0); ; wait.pause() {
		var moving, doubtful bool
		p.mutex.Lock()
		progress := p.progress
		for a := range p.actors {
			doubtful = doubtful || a.state != held && a.state != paused && !a.dawdles
			moving = moving || (a.state == computing || a.state == operating) && a.status == "" && !a.dawdles
		}
		p.mutex.Unlock()
		if !doubtful {
			return
		} else if moving && wait.looks < 50 || now() < nextDump {
			continue
		}
		before := now()
		if p.atRest(stacks.All(), progress, now()-began) {
			return
		}
		nextDump = now() + (now()-before)*2 // a dump stops the world
	}
}

// atRest judges a dump that was taken at some progress, and notes what it says of each actor.
func (p *point) atRest(dump stacks.Dump, progress uint64, waited time.Duration) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.progress != progress || dump.Err != nil {
		return waited > 2*longRun
	}
	all, rest := dump.ByID(), true
	for a := range p.actors {
		g := all[a.goID]
		delete(all, a.goID)
		a.status = ""
		switch {
		case a.state == held || a.state == paused:
		case g == nil && a.goID != 0: // uninstrumented code started it, and it has ended
			p.dismiss(a)
		case g != nil && g.Calls(pointPackage+".(*point).") && a.state != blocked && waited < longRun:
			rest = rest && g.Calls(path.Dir(pointPackage)+"/replayer.") && waits(g) // it may be in line for the mutex
		case waits(g):
			a.status = g.State
		case a.dawdles || waited > longRun || waited > longCall && g.Activity() == stacks.InSyscall:
			a.dawdles = true
			if g.Activity() == stacks.InSyscall {
				a.status = g.State
			}
		default:
			rest = false
		}
	}
	for _, g := range all {
		rest = rest && (waited > longStranger || g.Activity() != stacks.Computing || isOwn(g))
	}
	return rest
}

// hopeless reports whether nothing is in sight that could wake a goroutine, apart from the console.
func (p *point) hopeless() bool {
	p.mutex.Lock()
	progress, hope := p.progress, p.nextAlarm() != nil
	p.mutex.Unlock()
	if hope {
		return false
	}
	dump := stacks.All()
	if dump.Err != nil {
		return false
	}
	all := dump.ByID()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for a := range p.actors {
		if a.state == blocked && p.awaitsOutsider(a) {
			return false
		} else if a.state == blocked && all[a.goID].WaitsForOthers() {
			delete(all, a.goID)
		}
	}
	for _, g := range all {
		// An uninstrumented select may have a timer in it.
		mayTimeOut := g.Activity() == stacks.Receiving && !g.Top().In("testing.")
		if !isOwn(g) && (!g.WaitsForOthers() || mayTimeOut) {
			return false
		}
	}
	return p.progress == progress
}

func (p *point) awaitsOutsider(a *actor) bool {
	for _, option := range a.options {
		if o := option.Object; o != nil && (!o.Made && isChannel(option.Kind) || p.things[o] != nil && p.things[o].foreign) {
			return true
		}
	}
	return false
}

func isChannel(kind trace.Kind) bool { return kind == trace.Send || kind == trace.Recv }

// freeze takes the parked goroutines out of their selects through the debugger
// alternative, so that neither a timer nor uninstrumented code can complete their cases.
func (p *point) freeze() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.thaw != nil {
		return
	}
	thaw := new(sync.RWMutex)
	thaw.Lock()
	p.thaw = thaw
	wait := thaw.RLock
	for a := range p.actors {
		if a.state == blocked && a.offering && a.g.Bubble == 0 {
			channel.Interrupt(a.g, wait)
		}
	}
}

// unfreeze is called with the mutex held.
func (p *point) unfreeze() {
	if p.thaw != nil {
		p.thaw.Unlock()
		p.thaw = nil
	}
}
