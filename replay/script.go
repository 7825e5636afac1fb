package replay

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/ddgen/ddgen/logging/trace"
)

// A Script is what a replay must know of a whole recording in advance. It does not change once it is made.
type Script struct {
	// Objects and Goroutines are one more than the highest number of each.
	Objects, Goroutines uint64
	Ending              Ending
	// Unannounced lists the goroutines that uninstrumented code started, apart from main.
	Unannounced []uint64
	// LongestRun is the longest time for which a goroutine may have run between two records.
	LongestRun time.Duration
	// Turns are those of a search, in order. Other runs have none.
	Turns []Turn

	options      Options              // which say what exchanges are steps. On a route none are, since a jump may begin or end between two
	steps        []int                // in each era, the records that isStep and [Script.isStep] accept
	arrivals     map[Arrival][]uint64 // the goroutines that arrived alike, in the order in which they did
	objects      []objectFacts
	exits        map[uint64]Exit
	expiredBelow map[uint64][]uint64
	unfinished   map[position]bool
	pipes        map[uint64]*Pipe
	gotAgain     map[uint64][]byte // for each pool, a bit for each order: a Get took the item of that Put
	finalizers   []finalizer
	eraEnds      []int64 // the latest time that was noted in each era
}

// A Turn is a stretch in which only one goroutine ran the program's code. It began after Seq events of that.
type Turn struct {
	Goroutine, Seq uint64
	number         int64
}

// An Arrival is all that tells apart goroutines that no Go event announced.
// It has a Test, or a Timer, or else a Creator and a Site.
type Arrival struct {
	Test    string
	Timer   uint64
	Creator string
	Site    trace.SiteID // of its first operation
	Parent  uint64       // 0 stands for any
	Socket  uint64       // that its first operation is on, if any
	// Finalizer counts, from 1, the finalizers and cleanups that Parent set, up to the one that the goroutine runs. Otherwise it is 0.
	Finalizer uint64
}

type objectFacts struct {
	exact          bool   // it is a channel that instrumented code made, and so the same in every run
	outsideBubbles bool   // a goroutine outside testing/synctest's bubbles used it
	lastFound      uint64 // the order of its last Load whose Value is not 0
	contextFacts
}

// A finalizer is a goroutine that runs one, or a cleanup.
type finalizer struct{ number, era uint64 }

// isStep reports whether a replay must come to r. It comes to a Block by
// arriving at the operation, except for those of tests, which block before that.
//
//go:norace
func isStep(r *trace.Record) bool {
	if r.Kind != trace.Block {
		return r.Kind.IsEvent()
	}
	return len(r.Waits) == 0 || r.Waits[0].Kind != trace.Join && r.Waits[0].Kind != trace.Resume
}

// isStep reports whether a replay is complete only once a goroutine has repeated an exchange.
// That is not so after an event at which the goroutine waits for all steps, because it may then end the process.
//
//go:norace
func (s *Script) isStep(goroutine uint64, exchange *trace.Record) bool {
	exit, mayExit := s.exits[goroutine]
	return s.options.demands(exchange) && (!mayExit || exchange.Seq <= exit.Seq)
}

// NewScript reads a whole trace.
func NewScript(file *trace.File) (*Script, error) {
	return newScript(file, Options{}, file.Goroutines(), func(number uint64) source { return file.Cursor(number) })
}

// A source gives the records of one goroutine, as a [trace.Cursor] does.
type source interface {
	Next() *trace.Record
	Err() error
}

func newScript(file *trace.File, options Options, goroutines iter.Seq[uint64], open func(uint64) source) (*Script, error) {
	s := &Script{
		options: options, arrivals: map[Arrival][]uint64{}, exits: map[uint64]Exit{}, gotAgain: map[uint64][]byte{}, unfinished: map[position]bool{},
	}
	var summaries []summary
	announced := map[uint64]bool{1: true}
	for number := range goroutines {
		g, err := s.read(file, number, open(number), announced)
		if err != nil {
			return nil, err
		}
		summaries = append(summaries, g)
	}
	for _, g := range summaries {
		s.Goroutines = max(s.Goroutines, g.number+1)
		// Few records have a time, so its last run is known only to have ended within an era.
		if g.running != 0 && g.final.Time == 0 && g.final.Era < uint64(len(s.eraEnds)) {
			s.LongestRun = max(s.LongestRun, time.Duration(s.eraEnds[g.final.Era]-g.running))
		}
		if !announced[g.number] {
			if g.arrival.Timer == 0 {
				s.Unannounced = append(s.Unannounced, g.number)
			}
			s.arrivals[g.arrival] = append(s.arrivals[g.arrival], g.number)
			if anyParent := g.arrival; anyParent.Parent != 0 && anyParent.Finalizer == 0 {
				anyParent.Parent = 0
				s.arrivals[anyParent] = append(s.arrivals[anyParent], g.number)
			}
		}
	}
	s.Objects = uint64(len(s.objects))
	slices.SortFunc(s.Turns, func(a, b Turn) int { return cmp.Compare(a.number, b.number) })
	s.relateContexts()
	s.numberPipeReads()
	s.findEnding(file, summaries)
	for _, g := range summaries {
		if _, mayExit := s.exits[g.number]; mayExit {
			for _, era := range g.trailing {
				s.steps[era]--
			}
		}
	}
	return s, nil
}

// A summary is what must be known of one goroutine once all have been read.
type summary struct {
	number  uint64
	goID    int64
	arrival Arrival
	final   trace.Record // its last event
	blocked bool         // after that
	events  uint64       // that a replay repeats
	time    int64        // the latest that it noted
	running int64        // since when, if that was not at a Block
	testEnd uint64       // the order of its TestEnd

	trailing []uint64 // the era of each exchange after its last event that was counted as a step
}

// read adds one goroutine's records to the script, and its children to announced.
func (s *Script) read(file *trace.File, number uint64, cursor source, announced map[uint64]bool) (summary, error) {
	g := summary{number: number}
	var bubbled bool
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		if isStep(r) || s.options.demands(r) {
			s.steps = grown(s.steps, r.Era)
			s.steps[r.Era]++
		}
		if s.options.demands(r) {
			g.trailing = append(g.trailing, r.Era)
		}
		if r.Seq > g.final.Seq+1 { // events were left out
			g.running = 0
		}
		// A replay makes no progress while it really waits for a pipe or a child, so such a wait is part of a run.
		if r.Time != 0 && (!r.Kind.IsAwait() || r.Kind == trace.AwaitSignal) {
			if g.running != 0 {
				s.LongestRun = max(s.LongestRun, time.Duration(r.Time-g.running))
			}
			g.time, g.running = r.Time, r.Time
			if r.Kind == trace.Block || r.Kind == trace.AwaitSignal {
				g.running = 0
			}
			s.eraEnds = grown(s.eraEnds, r.Era)
			s.eraEnds[r.Era] = max(s.eraEnds[r.Era], r.Time)
		}
		s.objects = grown(s.objects, r.Object)
		s.readContext(r, g.final.Object)
		s.readNetwork(r, &g)
		s.readPipe(r, &g)
		facts := &s.objects[r.Object]
		switch r.Kind {
		case trace.Start:
			bubbled, g.goID, g.arrival = r.Flags&trace.Bubbled != 0, r.Value, arrivalOf(file, r)
		case trace.Parent:
			g.arrival.Parent = uint64(r.Value)
		case trace.Finalizer:
			g.arrival.Finalizer, s.finalizers = uint64(r.Value), append(s.finalizers, finalizer{number, g.final.Era})
		case trace.Load:
			if r.Value != 0 {
				facts.lastFound = max(facts.lastFound, r.Order)
			}
		case trace.Go:
			announced[uint64(r.Value)] = true
			s.Goroutines = max(s.Goroutines, uint64(r.Value)+1)
		case trace.Make:
			facts.exact = true
		case trace.Get:
			bits := grown(s.gotAgain[r.Cause.Object], r.Cause.Order/8)
			bits[r.Cause.Order/8] |= 1 << (r.Cause.Order % 8)
			s.gotAgain[r.Cause.Object] = bits
		case trace.TestEnd:
			g.testEnd = r.Order
		case trace.Block:
			g.blocked = true
		case trace.Turn:
			s.Turns = append(s.Turns, Turn{number, r.Seq, r.Value})
		}
		if r.Kind.IsEvent() {
			facts.outsideBubbles = facts.outsideBubbles || !bubbled
			g.final, g.blocked, g.trailing = *r, false, g.trailing[:0]
			g.events++
		}
	}
	return g, cursor.Err()
}

// grown returns list with zero elements appended, as many as it takes to have that index.
func grown[T any](list []T, index uint64) []T {
	if missing := int(index) + 1 - len(list); missing > 0 {
		return append(list, make([]T, missing)...)
	}
	return list
}

func arrivalOf(file *trace.File, start *trace.Record) Arrival {
	switch {
	case start.Flags&trace.Foreign != 0:
		return Arrival{Creator: string(start.Payload), Site: file.Site(start.Site).ID()}
	case len(start.Payload) > 0:
		return Arrival{Test: string(start.Payload)}
	}
	return Arrival{Timer: start.Object}
}

// Firings returns how many goroutines a timer started.
func (s *Script) Firings(timer uint64) int { return len(s.arrivals[Arrival{Timer: timer}]) }

// GotAgain reports whether a Get takes the item of a Put. Otherwise the pool forgot it, or still had it at the end.
func (s *Script) GotAgain(put *trace.Record) bool {
	bits := s.gotAgain[put.Object]
	return put.Order/8 < uint64(len(bits)) && bits[put.Order/8]&(1<<(put.Order%8)) != 0
}

// FoundLater reports whether a weak pointer gave its object in an event after r, which is one of its own.
func (s *Script) FoundLater(r *trace.Record) bool { return s.objects[r.Object].lastFound > r.Order }

// A position is a place among a goroutine's records: after seq events.
type position struct{ goroutine, seq uint64 }

// readNetwork notes what a replay must know of r before it comes to it.
func (s *Script) readNetwork(r *trace.Record, g *summary) {
	kind, object := r.Kind, r.Object
	if kind == trace.Block && len(r.Waits) == 1 {
		kind, object = r.Waits[0].Kind, r.Waits[0].Object
	}
	switch kind {
	case trace.NetWritten:
		s.unfinished[position{r.Goroutine, r.Seq}] = true
	case trace.NetAccept, trace.NetRead, trace.NetWrite, trace.NetClose:
		if r.Seq == 1 && g.arrival.Creator != "" && g.arrival.Socket == 0 {
			g.arrival.Socket = object
		}
	}
}

// Unfinished reports whether the write or close that brought a goroutine to that many events went on to wait or to fail.
func (s *Script) Unfinished(goroutine, events uint64) bool {
	return s.unfinished[position{goroutine, events}]
}
