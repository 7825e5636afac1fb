package replay

import "github.com/ddgen/ddgen/logging/trace"

// Once a debugger has abandoned a hermetic replay, the program goes its own way and still has no world but the recorded one.
// Each goroutine gets its remaining input for as long as it asks for that in the recorded order.

// askInBranch is Ask after [Replay.Abandon].
//
//go:norace
func (g *Goroutine) askInBranch(request []byte, manner trace.Manner) Reply {
	if manner&(trace.Print|trace.Logged) != 0 {
		return Reply{Verdict: Unanswered}
	}
	if g.Number >= g.replay.Script.Goroutines && !g.borrowed {
		g.borrow(request)
	}
	skipped := false
	for {
		switch recorded := g.nextExchange(); {
		case recorded != nil && isRequest(recorded, request):
			reply := g.take()
			reply.Skipped = skipped
			return reply
		case manner&trace.Output != 0:
			return Reply{Verdict: Unanswered}
		case recorded != nil && trace.Manner(recorded.Value)&trace.Output != 0:
			g.exchanges.ahead, skipped = nil, true
		case recorded == nil && manner&trace.Waited != 0 && g.waitedAtTheEnd():
			g.awaitForGood()
			return Reply{}
		default:
			return Reply{Verdict: Unrecorded}
		}
	}
}

// waitedAtTheEnd reports whether g, which has no input left, outlived its recording.
//
//go:norace
func (g *Goroutine) waitedAtTheEnd() bool {
	return !g.exchanges.ended && (g.borrowed || g.Number < g.replay.Script.Goroutines)
}

// borrow gives a goroutine that began in the branch the input of one that would have begun later, and first asked the same.
//
//go:norace
func (g *Goroutine) borrow(request []byte) {
	r := g.replay
	for number := uint64(1); number < r.Script.Goroutines; number++ {
		if r.started[number] {
			continue
		}
		other := Goroutine{Number: number, replay: r}
		if first := other.nextExchange(); first != nil && isRequest(first, request) {
			g.exchanges, g.borrowed, r.started[number] = other.exchanges, true, true
			return
		}
	}
}
