package replay

import "github.com/ddgen/ddgen/logging/trace"

// A Goroutine is how far one goroutine has got in its recorded events. Its exported fields are for reading.
type Goroutine struct {
	Number uint64
	Seq    uint64 // of its next event
	// Repeated counts the events that it has had. Unlike Seq, it leaves out those that the replay passes over.
	Repeated uint64
	State    State
	Kind     trace.Kind // of what it is about to do, or last did if it is Running
	// Durable says, when Ready has reported false, that testing/synctest must take the wait for a durable block, as it was when recorded.
	Durable bool
	// Ended says that it has logged its End. The replay forgets it when it has left that and is ready.
	Ended bool

	replay  *Replay
	cursor  *trace.Cursor
	peeked  *trace.Record // what the cursor gave last, if that is still to be read
	logging bool          // the operation under way is one that an edit may have added
	part    *part         // of the route; nil if there is none, or it does not have this goroutine
	bubble  uint64
	exit    Exit
	mayExit bool // it has an exit

	exchanges exchanges
	borrowed  bool // it began in a branch, and has the exchanges of another

	next     trace.Record                  // the event under way, if its Kind is not 0
	block    block                         // that was recorded before it
	outlived struct{ context, era uint64 } // of an event that has been logged, and counts only once it has taken effect

	unmet       condition // what Ready has yet to see
	whenReady   State     // "" keeps the present one
	waiting     bool      // Ready has reported false, and it has not been woken since
	nextSleeper *Goroutine
}

// A block is what a Block record says.
type block struct {
	noted   bool
	durable bool // in testing/synctest's sense
	site    uint32
	since   int64
}

// A State is what a goroutine is doing.
type State string

// The states.
const (
	Absent     State = "absent"     // uninstrumented code has not started it, as it had in the recording
	Running    State = "running"    // between events, perhaps blocked in uninstrumented code
	Operating  State = "operating"  // its turn has come, and its operation has not ended
	Queued     State = "queued"     // its turn on the object has not come
	Sleeping   State = "sleeping"   // it waits for the events recorded before its sleep or timer ended
	Following  State = "following"  // it waits for all earlier events, in place of those that a route leaves out
	Cancelling State = "cancelling" // it would cancel a context, and waits for those derived from it that ended first
	Exiting    State = "exiting"    // it would end the program, and waits for all other events
	Blocked    State = "blocked"    // where it was blocked when the recording ended
	Beyond     State = "beyond"     // at an operation after its last recorded one
)

// An Option is an event that an operation may have. A select has one for each case, with its default last.
type Option struct {
	Kind   trace.Kind
	Site   *trace.SiteID // which must not change afterwards
	Object uint64        // as the replaying process numbers it, or 0 for none
}

// A Divergence says that a goroutine cannot do what it did in the recording.
type Divergence struct {
	Goroutine *Goroutine
	Why       string // empty if it has come to another operation than was recorded
	// Recorded and Now are the requests, if it has diverged in an exchange with the system. Either is nil if there is none.
	Recorded, Now []byte
	RecordedSite  uint32
}

//go:norace
func (g *Goroutine) diverge(why string) *Divergence {
	if why == "" && g.next.Kind == trace.Key {
		why = "in the recording it was still iterating over a map, or inserting in one"
	}
	return &Divergence{Goroutine: g, Why: why}
}

// Arrive says that g has come to an operation at a site. It returns the event to repeat, which is valid
// until Logged, and the index of the option that is that event, or -1 if none is.
//
// After g's last recorded event the result is nil. Then g gets ready only if
// the recording ended in a deadlock, which it must join by doing the operation.
//
//go:norace
func (g *Goroutine) Arrive(at *trace.SiteID, options []Option) (recorded *trace.Record, index int, d *Divergence) {
	g.Kind = trace.Recv // as an empty select is reported
	if len(options) > 0 {
		g.Kind = options[0].Kind
	}
	record := g.read()
	if g.exchanges.due > g.exchanges.done {
		return nil, -1, g.misses(g.nextExchange(), nil)
	}
	if record == nil {
		return nil, -1, g.passEnd(at)
	}
	g.next = *record
	index, d = g.match(options)
	if d != nil {
		return nil, index, d
	}
	g.unmet, g.whenReady = 0, Operating
	if g.part != nil {
		g.arriveOnRoute()
	}
	if WaitsForTime(record) && g.bubble == 0 { // a bubble's own clock orders its sleeps
		g.unmet |= eraCome
	}
	if record.Object != 0 {
		g.unmet |= turnCome
	}
	if endsContext(record) {
		g.unmet |= descendantsEnded
	}
	if g.mayExit && g.exit.Certain && g.exit.Seq == record.Seq {
		g.unmet |= exitWon
	}
	return &g.next, index, nil
}

// Key is Arrive for a goroutine that needs the next key of a map. It returns the Key record, which needs no
// Ready and no Logged. After g's last recorded event the result is nil, and g diverges if it ever gets ready.
//
//go:norace
func (g *Goroutine) Key(at *trace.SiteID) (*trace.Record, *Divergence) {
	g.Kind = trace.Key
	record := g.read()
	switch {
	case record == nil:
		return nil, g.passEnd(at)
	case record.Kind != trace.Key:
		return nil, g.diverge("")
	}
	g.replay.Progress++
	return record, nil
}

// read returns g's next event or Key, or nil. It counts the Blocks on the way as replayed.
//
//go:norace
func (g *Goroutine) read() *trace.Record {
	g.block = block{}
	for {
		record := g.peek()
		if g.replay.route != nil && (g.part == nil || g.Seq >= g.part.Limit) {
			return nil
		}
		g.peeked = nil
		if record != nil && record.Kind == trace.AwaitSignal {
			g.block = block{noted: true, site: record.Site, since: record.Time}
			continue
		}
		if record == nil || record.Kind != trace.Block {
			return record
		}
		g.block = block{noted: true, durable: true, site: record.Site, since: record.Time}
		if len(record.Waits) > 0 {
			kind := record.Waits[0].Kind
			g.block.durable = kind != trace.Lock && kind != trace.RLock && kind != trace.Once
		}
		if isStep(record) {
			g.replay.countStep(record.Era, g)
		}
	}
}

// peek returns g's next event, Key, Block or AwaitSignal, or nil, and leaves it to be read.
//
//go:norace
func (g *Goroutine) peek() *trace.Record {
	for g.peeked == nil {
		record := g.cursor.Next()
		if record == nil {
			return nil
		}
		switch {
		case g.replay.unfollowed.has(record):
			g.Seq = record.Seq
			if record.Kind.IsEvent() {
				g.Seq++
			}
		case record.Kind.IsEvent(), record.Kind == trace.Key, record.Kind == trace.Block, record.Kind == trace.AwaitSignal:
			g.peeked = record
		case g.replay.options.demands(record):
			g.exchanges.due++
		}
	}
	return g.peeked
}

// match finds the option that is g's next event.
//
//go:norace
func (g *Goroutine) match(options []Option) (int, *Divergence) {
	r, next, index := g.replay, &g.next, 0
	switch next.Kind {
	case trace.Send, trace.Recv:
		index = int(next.Value)
	case trace.Default:
		index = len(options) - 1
	}
	if index < 0 || index >= len(options) || !canBecome(options[index].Kind, next.Kind) || !r.isSite(options[index].Site, next.Site) {
		return -1, g.diverge("")
	}
	g.Kind = options[index].Kind
	switch channel := options[index].Object; {
	case next.Kind != trace.Send && next.Kind != trace.Recv && (next.Kind != trace.Close || next.Object == 0):
	case channel == 0:
		return index, g.diverge("its channel is nil now")
	case r.Script.objects[next.Object].exact && r.objects[next.Object].twin != channel:
		return index, g.diverge("it uses another channel than it did")
	}
	return index, nil
}

// passEnd deals with an operation after g's last recorded event. If g was blocked when the recording ended, it must have been there.
//
//go:norace
func (g *Goroutine) passEnd(at *trace.SiteID) *Divergence {
	g.State, g.unmet, g.whenReady = Beyond, deadlockDue, ""
	if !g.block.noted {
		return nil
	}
	g.State = Blocked
	if !g.replay.isSite(at, g.block.site) {
		return g.diverge("")
	}
	return nil
}

// Logged compares the event that g has had with the recorded one, and passes the turn on its object.
// The divergence may be that of another goroutine, whose turn is next.
//
//go:norace
func (g *Goroutine) Logged(got *trace.Record) *Divergence {
	r, recorded := g.replay, &g.next
	if recorded.Kind == 0 && g.logging {
		return nil
	}
	if recorded.Kind == 0 {
		return g.diverge("it was blocked here for good, and now goes on")
	}
	// A route leaves messages out, so that the orders on a channel are no longer the recorded ones.
	if why := difference(recorded, got, r.Script.objects[recorded.Object].exact && r.route == nil); why != "" && !g.logging {
		return g.diverge(why)
	}
	if recorded.Kind == trace.Make {
		r.objects[recorded.Object].twin = got.Object
	}
	if g.part != nil && MakesChannel(recorded) {
		r.route.frontier.reach(g.part, momentOf(recorded))
	}
	if recorded.Object != 0 {
		if d := g.passTurn(); d != nil {
			return d
		}
	}
	if r.Script.isOutlived(recorded) {
		g.outlived.context, g.outlived.era = recorded.Object, recorded.Era
	} else {
		r.countStep(recorded.Era, g)
	}
	g.Repeated++
	g.Seq, g.State, g.Ended = g.Seq+1, Running, recorded.Kind == trace.End
	recorded.Kind = 0
	return nil
}

// MustLeave reports whether Leave has anything to do, which is rare. Between g's own calls it needs no lock.
//
//go:norace
func (g *Goroutine) MustLeave() bool { return g.Ended || g.outlived.context != 0 || g.isPastExit() }

// Leave says that g's operation has taken effect. Once g is ready, it may run the program's code again.
//
//go:norace
func (g *Goroutine) Leave() {
	if g.outlived.context != 0 {
		g.releaseAncestors()
	}
	if g.isPastExit() {
		g.State, g.unmet, g.whenReady = Exiting, othersDone, Running
	}
}

// isPastExit reports whether g has just had the event after which uninstrumented code may end the process.
//
//go:norace
func (g *Goroutine) isPastExit() bool { return g.mayExit && !g.exit.Certain && g.exit.Seq+1 == g.Seq }

// WaiveExit reports whether Leave would hold g because uninstrumented code may now end the process,
// and leaves that to the caller. Between g's own calls it needs no lock.
//
//go:norace
func (g *Goroutine) WaiveExit() bool {
	if !g.isPastExit() {
		return false
	}
	g.mayExit = false
	return true
}
