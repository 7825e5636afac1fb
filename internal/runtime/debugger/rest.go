package debugger

import (
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ddgen/ddgen/internal/runtime/channel"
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

// A glimpse is one goroutine of a dump.
type glimpse struct{ status, frames string }

// dump returns every goroutine but the caller, by Go's id.
func dump() map[uint64]glimpse {
	buffer := make([]byte, 32<<10)
	n := runtime.Stack(buffer, true)
	for ; n == len(buffer); n = runtime.Stack(buffer, true) {
		buffer = make([]byte, 8*n)
	}
	all := map[uint64]glimpse{}
	for _, stack := range strings.Split(string(buffer[:n]), "\n\n")[1:] {
		heading, frames, _ := strings.Cut(stack, "\n")
		number, status, _ := strings.Cut(strings.TrimPrefix(heading, "goroutine "), " ")
		_, status, _ = strings.Cut(status, "[")
		id, _ := strconv.ParseUint(number, 10, 64)
		all[id] = glimpse{status[:strings.IndexAny(status+"]", ",]")], frames}
	}
	return all
}

func (g glimpse) is(statuses ...string) bool {
	for _, status := range statuses {
		if strings.HasPrefix(g.status, status) {
			return true
		}
	}
	return false
}

// waitsForOthers reports whether it waits for a channel or a lock.
func (g glimpse) waitsForOthers() bool {
	return g.is("chan ", "select", "sync.", "synctest", "coroutine", "finalizer wait", "cleanup wait") ||
		g.is("semacquire") && !strings.HasPrefix(g.frames, "runtime")
}

func (g glimpse) waits() bool {
	return g.waitsForOthers() || g.is("IO wait", "sleep") || strings.HasPrefix(g.frames, "os/signal.signal_recv(")
}

// own reports whether it is one of the point's.
func (g glimpse) own() bool {
	_, creator, _ := strings.Cut(g.frames, "\ncreated by ")
	return strings.Contains(creator, "/internal/runtime/debugger.")
}

// A backoff spaces out the looks of one who waits.
type backoff struct{ looks int }

func (b *backoff) pause() {
	if b.looks++; b.looks < 50 {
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
		all := dump()
		if p.atRest(all, progress, now()-began) {
			return
		}
		nextDump = now() + (now()-before)*2 // a dump stops the world
	}
}

// atRest judges a dump that was taken at some progress, and notes what it says of each actor.
func (p *point) atRest(all map[uint64]glimpse, progress uint64, waited time.Duration) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.progress != progress {
		return waited > 2*longRun
	}
	rest := true
	for a := range p.actors {
		g, exists := all[a.goID]
		delete(all, a.goID)
		switch a.status = ""; {
		case a.state == held || a.state == paused:
		case !exists && a.goID != 0: // uninstrumented code started it, and it has ended
			p.dismiss(a)
		case strings.Contains(g.frames, "/internal/runtime/debugger.(*point).") && a.state != blocked && waited < longRun:
			rest = rest && strings.Contains(g.frames, "/internal/runtime/control.") && g.waits() // it may be in line for the mutex
		case g.waits():
			a.status = g.status
		case a.dawdles || waited > longRun || waited > longCall && g.is("syscall"):
			if a.dawdles = true; g.is("syscall") {
				a.status = g.status
			}
		default:
			rest = false
		}
	}
	for _, g := range all {
		rest = rest && (waited > longStranger || g.waits() || g.is("syscall") || g.own())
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
	all := dump()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for a := range p.actors {
		if a.state == blocked && p.awaitsOutsider(a) {
			return false
		} else if a.state == blocked && all[a.goID].waitsForOthers() {
			delete(all, a.goID)
		}
	}
	for _, g := range all {
		// An uninstrumented select may have a timer in it.
		mayTimeOut := g.is("select", "chan receive") && !strings.HasPrefix(g.frames, "testing.") && !g.is("select (no cases)")
		if !g.own() && (!g.waitsForOthers() || mayTimeOut) {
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
