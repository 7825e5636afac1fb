package replay

import (
	"iter"
	"strings"
	"time"

	"github.com/ddgen/ddgen/logging/trace"
)

// A Script is what a replay must know of a whole recording in advance. It does not change once it is made.
type Script struct {
	// Steps counts, for each era, the records that [IsStep] accepts.
	Steps []int
	// Objects and Goroutines are one more than the highest number of each.
	Objects, Goroutines uint64
	Ending              Ending
	// Unannounced lists the goroutines that uninstrumented code started, apart from main.
	Unannounced []uint64
	// LongestRun is the longest time for which a goroutine may have run between two records.
	LongestRun time.Duration

	arrivals     map[Arrival][]uint64
	objects      []objectFacts
	last         map[uint64]Exit
	expiredBelow map[uint64][]uint64
	unfinished   map[position]bool
	gotAgain     map[uint64][]byte // for each pool, a bit for each order: a Get took the item of that Put
	eraEnds      []int64           // the latest time that was noted in each era
}

// An Ending is how a recorded process ended.
type Ending int

// The endings.
const (
	EndedItself Ending = iota // by returning, exiting or panicking
	Deadlocked
	Killed  // by a signal, by a test's timeout, or by ddgen for a deadlock that Go did not notice
	Unknown // the recording just stops
)

// An Arrival is all that tells apart goroutines that no Go event announced.
// It has a Test, or a Timer, or else a Creator and a Site.
type Arrival struct {
	Test    string
	Timer   uint64
	Creator string
	Site    trace.SiteID // of its first operation
	Parent  uint64       // 0 stands for any
	Socket  uint64       // that its first operation is on, if any
}

// An Exit marks an event after which its goroutine may end the process,
// so that all other events must be replayed first.
type Exit struct {
	Seq     uint64
	Certain bool
}

type objectFacts struct {
	exact, outsideBubbles bool
	contextFacts
}

// IsStep reports whether a replay must come to r. It comes to a Block by
// arriving at the operation, except for those of tests, which block before that.
func IsStep(r *trace.Record) bool {
	if r.Kind != trace.Block {
		return r.Kind.IsEvent()
	}
	return len(r.Waits) == 0 || r.Waits[0].Kind != trace.Join && r.Waits[0].Kind != trace.Resume
}

// NewScript reads a whole trace.
func NewScript(file *trace.File) (*Script, error) {
	return newScript(file, func(yield func(uint64, source) bool) {
		for number := range file.Goroutines() {
			if !yield(number, file.Cursor(number)) {
				return
			}
		}
	})
}

// A source gives the records of one goroutine, as a [trace.Cursor] does.
type source interface {
	Next() *trace.Record
	Err() error
}

func newScript(file *trace.File, goroutines iter.Seq2[uint64, source]) (*Script, error) {
	s := &Script{arrivals: map[Arrival][]uint64{}, last: map[uint64]Exit{}, gotAgain: map[uint64][]byte{}}
	var lives []life
	announced := map[uint64]bool{1: true}
	for number, cursor := range goroutines {
		l, err := s.read(file, number, cursor, announced)
		if err != nil {
			return nil, err
		}
		lives = append(lives, l)
	}
	for _, l := range lives {
		s.Goroutines = max(s.Goroutines, l.number+1)
		// Few records have a time, so its last run is known only to have ended within an era.
		if l.running != 0 && l.final.Time == 0 && l.final.Era < uint64(len(s.eraEnds)) {
			s.LongestRun = max(s.LongestRun, time.Duration(s.eraEnds[l.final.Era]-l.running))
		}
		if !announced[l.number] {
			if l.arrival.Timer == 0 {
				s.Unannounced = append(s.Unannounced, l.number)
			}
			s.arrivals[l.arrival] = append(s.arrivals[l.arrival], l.number)
			if anyParent := l.arrival; anyParent.Parent != 0 {
				anyParent.Parent = 0
				s.arrivals[anyParent] = append(s.arrivals[anyParent], l.number)
			}
		}
	}
	s.Objects = uint64(len(s.objects))
	s.relateContexts()
	s.findEnding(file, lives)
	return s, nil
}

// A life sums up one goroutine's records.
type life struct {
	number  uint64
	goID    int64
	arrival Arrival
	final   trace.Record // its last event
	blocked bool         // after that
	time    int64        // the latest that it noted
	running int64        // since when, if that was not at a Block
	testEnd uint64       // the order of its TestEnd
}

func (s *Script) read(file *trace.File, number uint64, cursor source, announced map[uint64]bool) (life, error) {
	l := life{number: number}
	var bubbled bool
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		if IsStep(r) {
			s.Steps = grown(s.Steps, r.Era)
			s.Steps[r.Era]++
		}
		if r.Seq > l.final.Seq+1 { // events were left out
			l.running = 0
		}
		if r.Time != 0 {
			if l.running != 0 {
				s.LongestRun = max(s.LongestRun, time.Duration(r.Time-l.running))
			}
			l.time, l.running = r.Time, r.Time
			if r.Kind == trace.Block {
				l.running = 0
			}
			s.eraEnds = grown(s.eraEnds, r.Era)
			s.eraEnds[r.Era] = max(s.eraEnds[r.Era], r.Time)
		}
		s.objects = grown(s.objects, r.Object)
		s.readContext(r, l.final.Object)
		s.readNetwork(r, &l)
		facts := &s.objects[r.Object]
		switch r.Kind {
		case trace.Start:
			bubbled, l.goID, l.arrival = r.Flags&trace.Bubbled != 0, r.Value, arrivalOf(file, r)
		case trace.Parent:
			l.arrival.Parent = uint64(r.Value)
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
			l.testEnd = r.Order
		case trace.Block:
			l.blocked = true
		}
		if r.Kind.IsEvent() {
			facts.outsideBubbles = facts.outsideBubbles || !bubbled
			l.final, l.blocked = *r, false
		}
	}
	return l, cursor.Err()
}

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

func (s *Script) findEnding(file *trace.File, lives []life) {
	// A panicking test goes on, as a goroutine that seems new, to run its parents' cleanups.
	latest := map[int64]uint64{}
	for _, l := range lives {
		latest[l.goID] = l.number
	}
	var lastTest life
	for _, l := range lives {
		panicked := l.final.Kind == trace.End && l.final.Flags&trace.Panicked != 0
		if l.final.Kind == trace.Quit || panicked && latest[l.goID] == l.number {
			s.last[l.number] = Exit{l.final.Seq, true}
		}
		if l.testEnd > lastTest.testEnd {
			lastTest = l
		}
	}
	switch crash := file.Crash(); {
	case len(s.last) > 0:
		return
	case file.Stopped: // the process ended later, whatever its crash report or its status say
		s.Ending = Unknown
		return
	case strings.HasPrefix(crash, "panic: test timed out"), strings.HasPrefix(crash, "ddgen: "):
		s.Ending = Killed
		return
	case file.Exit != nil && file.Exit.Signal != "": // which the program may have sent itself
		s.Ending = Killed
	case crash != "" && !strings.Contains(crash, "[running") && !strings.Contains(crash, "panic: "):
		s.Ending = Deadlocked
		return
	case crash == "" && file.Exit == nil && lastTest.number == 0:
		s.Ending = Unknown
	}
	// Uninstrumented code ended the process, such as log.Fatal or package testing.
	for _, l := range lives {
		open := l.final.Kind != trace.End && !l.blocked && l.final.Seq > 0 && l.arrival.Creator == ""
		// Examples and TestMain may have gone on after the last test.
		if open || l.number == lastTest.number && l.time > lives[0].time {
			s.last[l.number] = Exit{Seq: l.final.Seq}
		}
	}
}

// Arrivals returns the goroutines that arrived alike, in the order in which they did.
func (s *Script) Arrivals(a Arrival) []uint64 { return s.arrivals[a] }

// Exit returns the goroutine's event after which it may end the process, if it has one.
func (s *Script) Exit(goroutine uint64) (Exit, bool) {
	exit, ok := s.last[goroutine]
	return exit, ok
}

// Exact reports whether an object is a channel that instrumented code made, and so the same in every run.
func (s *Script) Exact(object uint64) bool { return s.objects[object].exact }

// GotAgain reports whether a Get takes the item of a Put. Otherwise the pool forgot it, or still had it at the end.
func (s *Script) GotAgain(put *trace.Record) bool {
	bits := s.gotAgain[put.Object]
	return put.Order/8 < uint64(len(bits)) && bits[put.Order/8]&(1<<(put.Order%8)) != 0
}

// OnlyInBubbles reports whether no goroutine outside testing/synctest's bubbles used an object.
func (s *Script) OnlyInBubbles(object uint64) bool { return !s.objects[object].outsideBubbles }
