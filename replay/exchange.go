package replay

import (
	"bytes"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/logging/trace"
)

// A hermetic replay answers what a goroutine asks of the system from that goroutine's own Exchange notes. They need no
// order among goroutines, since no answer is real. One that came after a wait is given in its era, as a sleep ends.
//
// The notes have a cursor of their own, which never passes an event that the goroutine has yet to repeat. The goroutine's
// other cursor counts those that it passes, so that a request which is left out shows at the next event.

// exchanges is how far a goroutine has got in its Exchange notes.
type exchanges struct {
	cursor    *trace.Cursor
	ahead     *trace.Record                 // where the cursor stands: at an exchange that must be repeated, an event or a Block. nil at the end
	optional  container.Queue[trace.Record] // those that it passed on its way there
	due, done uint64                        // of those that must be repeated
	step      bool                          // the one under way is a step of era
	era       uint64
	ended     bool // the cursor has passed the goroutine's end
	unbroken  bool // it has passed a record from the horizon on, so that none is missing before ahead
}

// A Verdict is what a recording has to say to a request.
type Verdict int

// The verdicts.
const (
	Answered   Verdict = iota
	Unanswered         // the recording need not have it. If it puts something out, take that as done
	Late               // it is a print that the recorded process did not live to make
	Unrecorded         // a branch needs input that the recording lacks
)

// A Reply is a verdict, with the recorded exchange if that is [Answered].
type Reply struct {
	Verdict         Verdict
	Request, Answer []byte
	Manner          trace.Manner
	Site            uint32
	// Skipped says that a branch has left out something that the recording put out before this.
	Skipped bool
}

// isWaived reports whether a replay does without the exchanges of a manner, since it may log and print otherwise than its recording.
//
//go:norace
func (o *Options) isWaived(manner trace.Manner) bool {
	return o.Edited && manner&(trace.Print|trace.Logged) != 0 || len(o.Unfollowed) > 0 && manner&trace.Logged != 0
}

// demands reports whether r is an exchange that the replay must repeat.
//
//go:norace
func (o *Options) demands(r *trace.Record) bool {
	return o.Hermetic && r.Kind == trace.Exchange && trace.Manner(r.Value)&trace.Optional == 0 && !o.isWaived(trace.Manner(r.Value))
}

// Ask says that g makes a request, of which only the text before any zero byte is compared.
// The driver must then call Ready as for an event, act on the reply, and call [Goroutine.Told].
// After g's last record it never gets ready, unless the request is a print: that holds a lock of package os.
//
//go:norace
func (g *Goroutine) Ask(request []byte, manner trace.Manner) (Reply, *Divergence) {
	r := g.replay
	switch {
	case manner&trace.Optional != 0:
		return g.askOptional(request), nil
	case r.options.isWaived(manner):
		return Reply{Verdict: Unanswered}, nil
	case r.abandoned:
		return g.askInBranch(request, manner), nil
	}
	recorded := g.nextExchange()
	switch {
	case recorded == nil && manner&trace.Print != 0:
		return Reply{Verdict: Late}, nil
	case recorded == nil:
		g.awaitForGood()
		return Reply{}, nil
	case recorded.Epoch >= r.file.Horizon && r.file.Horizon != 0 && !g.exchanges.unbroken:
		return Reply{}, &Divergence{Goroutine: g, Now: request, Why: "its answer may have been in the epochs that were dropped to keep the trace within its size"}
	case !isRequest(recorded, request):
		return Reply{}, g.misses(recorded, request)
	}
	x := &g.exchanges
	x.done++
	x.step, x.era = r.Script.isStep(g.Number, recorded), recorded.Era
	r.Progress++
	if trace.Manner(recorded.Value)&trace.Waited != 0 && g.bubble == 0 && g.next.Kind == 0 {
		g.next.Era, g.block = recorded.Era, block{}
		g.unmet, g.whenReady = eraCome, g.State
	}
	return g.take(), nil
}

// Told ends what Ask began.
//
//go:norace
func (g *Goroutine) Told() {
	if x := &g.exchanges; x.step {
		x.step = false
		g.replay.countStep(x.era, g)
	}
}

// Expects reports whether the next request that g must make is that one.
//
//go:norace
func (g *Goroutine) Expects(request []byte) bool {
	if g.replay.abandoned {
		return false
	}
	recorded := g.nextExchange()
	return recorded != nil && isRequest(recorded, request)
}

//go:norace
func (g *Goroutine) awaitForGood() { g.State, g.unmet, g.whenReady = Beyond, deadlockDue, "" }

// misses returns the divergence of a goroutine that makes another request than the recorded one, or none.
//
//go:norace
func (g *Goroutine) misses(recorded *trace.Record, request []byte) *Divergence {
	d := &Divergence{Goroutine: g, Now: request}
	if recorded != nil && recorded.Kind == trace.Exchange {
		d.Recorded, _ = recorded.Exchange()
		d.RecordedSite = recorded.Site
	}
	return d
}

//go:norace
func isRequest(recorded *trace.Record, request []byte) bool {
	if recorded.Kind != trace.Exchange {
		return false
	}
	then, _ := recorded.Exchange()
	then, _, _ = bytes.Cut(then, []byte{0})
	now, _, _ := bytes.Cut(request, []byte{0})
	return bytes.Equal(then, now)
}

// nextExchange returns the next exchange that g must repeat, or the event or Block that comes first, or nil.
//
//go:norace
func (g *Goroutine) nextExchange() *trace.Record {
	x, r := &g.exchanges, g.replay
	if x.cursor == nil {
		x.cursor = r.file.Kept(g.Number)
	}
	for x.optional.Len() > 0 && x.optional.At(0).Seq < g.Seq {
		x.optional.Drop()
	}
	for x.ahead == nil || x.ahead.Seq < g.Seq || r.abandoned && !isInput(x.ahead) {
		x.unbroken = x.unbroken || x.ahead != nil && x.ahead.Epoch >= r.file.Horizon
		record := x.cursor.Next()
		x.ahead = nil
		switch {
		case record == nil:
			return nil
		case record.Seq < g.Seq, r.unfollowed.has(record):
			x.unbroken = x.unbroken || record.Epoch >= r.file.Horizon
		case record.Kind == trace.Exchange && trace.Manner(record.Value)&trace.Optional != 0:
			x.optional.Push(*record)
		case r.options.demands(record), record.Kind.IsEvent(), record.Kind == trace.Block:
			x.ahead, x.ended = record, record.Kind == trace.End || record.Kind == trace.Quit
		}
	}
	return x.ahead
}

// isInput reports whether a branch may still want a record. It prints what it likes, and has events of its own.
//
//go:norace
func isInput(r *trace.Record) bool {
	return r.Kind == trace.Exchange && trace.Manner(r.Value)&(trace.Print|trace.Logged) == 0
}

// take moves past the exchange at which the cursor stands, and returns it.
//
//go:norace
func (g *Goroutine) take() Reply {
	x := &g.exchanges
	x.optional.Clear()
	reply := g.replay.replyOf(x.ahead)
	x.ahead = nil
	return reply
}

// askOptional looks among the optional exchanges before g's next other one. Those before the one that it finds were left out.
//
//go:norace
func (g *Goroutine) askOptional(request []byte) Reply {
	g.nextExchange()
	optional := &g.exchanges.optional
	for i := range optional.Len() {
		if !isRequest(optional.At(i), request) {
			continue
		}
		for range i {
			optional.Drop()
		}
		recorded := optional.Pop()
		return g.replay.replyOf(&recorded)
	}
	return Reply{Verdict: Unanswered}
}

//go:norace
func (r *Replay) replyOf(recorded *trace.Record) Reply {
	reply := Reply{Manner: trace.Manner(recorded.Value) &^ trace.InPieces, Site: recorded.Site}
	reply.Request, reply.Answer = recorded.Exchange()
	if trace.Manner(recorded.Value)&trace.InPieces != 0 {
		reply.Answer = r.join(trace.Pieces(reply.Answer))
	}
	return reply
}

// join returns the answer that pieces stand for. A goroutine's pieces of one Seq are looked up together.
//
//go:norace
func (r *Replay) join(pieces []trace.Piece) []byte {
	parts := make([][]byte, len(pieces))
	for i, piece := range pieces {
		if r.pieces.Get(piece.Number) == nil {
			cursor := r.file.Kept(piece.Goroutine)
			cursor.SkipTo(piece.Seq)
			for record := cursor.Next(); record != nil && record.Seq <= piece.Seq; record = cursor.Next() {
				if record.Kind == trace.Stored && record.Value != 0 {
					r.pieces.Put(uint64(record.Value), new(record.Payload))
				}
			}
		}
		if stored := r.pieces.Get(piece.Number); stored != nil { // or else the answer is too short, and its reader says so
			parts[i] = *stored
		}
	}
	return bytes.Join(parts, nil)
}
