package control

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/replay"
)

// This file has the waits of a replay. Every function is called with the replayer's mutex held.

// A bed is where a goroutine waits at the gate.
type bed struct {
	// A goroutine that waits for a mutex can be woken by any other, and testing/synctest waits for it.
	mutex race.Mutex
	made  bool
	// One that waits for its own channel can be woken only from its bubble, and counts as durably blocked.
	durable chan struct{}
	asleep  bool
}

//go:norace
func (b *bed) prepare(durable bool) {
	if !b.made {
		b.mutex.Lock()
	}
	b.made, b.asleep, b.durable = true, true, nil
	if durable {
		b.durable = make(chan struct{})
	}
}

// lie waits until a rouse that follows prepare.
//
//go:norace
func (b *bed) lie() {
	if b.durable == nil {
		b.mutex.Lock()
		return
	}
	race.Disable()
	b.durable <- struct{}{} // sending, for the reason that channel.Debugger gives
	race.Enable()
}

//go:norace
func (b *bed) rouse() {
	if !b.asleep {
		return
	}
	b.asleep = false
	if b.durable == nil {
		b.mutex.Unlock()
		return
	}
	race.Disable()
	<-b.durable
	race.Enable()
}

//go:norace
func (a *actor) sleep(durable bool) {
	a.bed.prepare(durable && a.bubble != 0)
	a.replayer.mutex.Unlock()
	a.bed.lie()
	a.replayer.mutex.Lock()
}

// wake reports false if waker cannot, being outside a's bubble.
//
//go:norace
func (a *actor) wake(waker *actor) bool {
	if a.bed.asleep && a.bed.durable != nil && (waker == nil || waker.bubble != a.bubble) {
		return false
	}
	a.bed.rouse()
	return true
}

//go:norace
func (r *replayer) enroll(a *actor) {
	if a.Goroutine < uint64(len(r.actors)) {
		r.actors[a.Goroutine] = a
	} else {
		r.actors = race.Append(r.actors, a)
	}
}

// place is the key under which the goroutine that has an object's event of that order waits.
func place(object, order uint64) uint64 { return object<<36 ^ order }

//go:norace
func (a *actor) awaitTurn() {
	r, next := a.replayer, &a.next
	for r.done[next.Object] < replay.Turn(next) {
		a.State = job.Queued
		r.queued.Put(place(next.Object, next.Order), a)
		a.sleep(a.block.durable && r.script.OnlyInBubbles(next.Object))
	}
}

// passTurn wakes the owner of the object's next event, and of the one after if that begins with it.
//
//go:norace
func (r *replayer) passTurn(object, order uint64, by *actor) {
	order = r.journey.pastGap(object, order)
	r.done[object] = order
	for next := order + 1; next <= order+2; next++ {
		if a := r.queued.Get(place(object, next)); a != nil && replay.Turn(&a.next) <= order {
			r.queued.Put(place(object, next), nil)
			if !a.wake(by) {
				a.diverge("it shares this object with another synctest bubble, which a replay cannot order")
			}
		}
	}
}

// awaitEra stands in for the passing of time.
//
// What it waits for may itself be waiting, inside uninstrumented code, for this
// goroutine. So once all is idle for about as long as the recorded wait, the watchdog ends the era.
//
//go:norace
func (a *actor) awaitEra() {
	r, next := a.replayer, &a.next
	if r.realTime {
		r.pacing++
		r.mutex.Unlock()
		time.Sleep(time.Duration(next.Time - goroutine.Now()))
		r.mutex.Lock()
		r.pacing--
	}
	if r.era >= next.Era {
		return
	}
	a.patience = 50 * time.Millisecond
	if gate.Installed.HoldsUp {
		a.patience = tick
	} else if a.block.noted {
		a.patience = min(a.patience+2*time.Duration(next.Time-a.block.since), r.timeout/2)
	}
	a.State, a.nextSleeper = job.Sleeping, r.sleepers.Get(next.Era)
	r.sleepers.Put(next.Era, a)
	for r.era < next.Era {
		a.sleep(false)
	}
}

// advance ends every era before the given one, and then any whose steps are all done.
//
//go:norace
func (r *replayer) advance(era uint64) {
	for r.era < era || r.era < uint64(len(r.steps)) && r.steps[r.era] == 0 {
		r.era++
		if a := r.sleepers.Get(r.era); a != nil {
			for r.sleepers.Put(r.era, nil); a != nil; a = a.nextSleeper {
				a.wake(nil)
			}
		}
	}
}

// awaitOthers keeps a goroutine from ending the process before every event has been replayed.
//
//go:norace
func (a *actor) awaitOthers(patience time.Duration) {
	r := a.replayer
	a.State, a.patience = job.Exiting, patience
	if a.exit.Certain {
		r.exiting = race.Append(r.exiting, a)
		r.concludeIfDone(a)
		// Where several raced to end the process, let one do so.
		for !r.finished || r.winner() != a {
			a.sleep(false)
		}
		return
	}
	for !r.finished && a.State == job.Exiting {
		a.sleep(false)
	}
}

// winner returns the exiting goroutine whose way out the recorded process took.
//
//go:norace
func (r *replayer) winner() *actor {
	winner := r.exiting[0]
	for _, a := range r.exiting {
		if r.file.Exit != nil && a.next.Value == int64(r.file.Exit.Status) || r.file.Exit == nil && a.next.Time < winner.next.Time {
			winner = a
		}
	}
	return winner
}

// stepped counts a step of the era as replayed.
//
//go:norace
func (r *replayer) stepped(era uint64, by *actor) {
	r.steps[era]--
	r.remaining--
	r.progress++
	r.advance(0)
	r.concludeIfDone(by)
}

//go:norace
func (r *replayer) concludeIfDone(by *actor) {
	if r.finished || r.remaining > len(r.exiting) {
		return
	}
	r.finished = true
	if r.crew != nil {
		r.crew.Finish(by.Goroutine)
	}
	r.tell(job.Result{Outcome: job.Complete})
	for _, a := range r.actors {
		if a != nil {
			a.wake(by)
		}
	}
}
