package findings

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A library may run many calls of the user's code on one goroutine, as net/http does with the requests of a connection.
// A lock belongs to the call that took it. Once that has returned, it counts like a goroutine that has ended.

// hasReturned reports whether the lock that an event took was left locked by a function which a library had called.
func (p *process) hasReturned(holder history.Ref) bool {
	g := holder.Goroutine
	library := p.info(g).library
	switch {
	case library == nil || holder.Site.Library || holder.Kind == trace.Once:
		return false
	case g.Last.Kind == trace.End:
		return library.dispatches
	case g.IsIdle(): // one that is held up may be between two hooks, of which the second unlocks
		return !isHeldUp(g)
	}
	return library.lastAlone > holder.Seq
}

// isHeldUp reports whether g has work in hand: it waits for a lock, for a WaitGroup or to send.
func isHeldUp(g *history.Goroutine) bool {
	return waitsForLock(g) || waitsTo(g, trace.Wait) || waitsTo(g, trace.Send)
}

// returnedHolders returns the holders of op's lock that have returned.
func (p *process) returnedHolders(op operation) []history.Ref {
	if !isLocking(op.kind) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.walk.State(op.object).Holders()), func(holder history.Ref) bool { return !p.hasReturned(holder) })
}

// wantsAgain reports whether the goroutine of holder waits for that very lock.
func wantsAgain(holder history.Ref, lock history.Object) bool {
	return waitsForLock(holder.Goroutine) && holder.Goroutine.Block.Wants[0].Object == lock
}

// waitsBehindEarlierCall reports whether g waits for a lock that an earlier call on g has left locked.
func (p *process) waitsBehindEarlierCall(g *history.Goroutine) bool {
	if !waitsForLock(g) {
		return false
	}
	want := g.Block.Wants[0]
	return slices.ContainsFunc(p.returnedHolders(operation{want.Kind, want.Object}), func(holder history.Ref) bool { return holder.Goroutine == g })
}

// returnedHolder explains a lock whose holder has returned. The goroutine may be named after another call, so the site gives the name.
func (x *explanation) returnedHolder(name string, holder history.Ref) {
	g, who := holder.Goroutine, x.functionAt(holder.Site)
	x.say("wants %s, held by %s", name, who)
	switch {
	case x.info(g).liveness == exited:
		x.say("%s took it at %s and has ended", who, x.at(holder.Site))
	case g != x.waiter:
		x.say("%s took it at %s and has returned", who, x.at(holder.Site))
	case x.info(g).library.readsRequests:
		x.say("%s took it at %s, in an earlier request on this connection, and has returned", who, x.at(holder.Site))
	default:
		x.say("%s took it at %s, in an earlier call on this goroutine, and has returned", who, x.at(holder.Site))
	}
	x.causes = append(x.causes, holder.Site)
}
