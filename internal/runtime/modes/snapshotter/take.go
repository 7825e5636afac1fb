package snapshotter

import (
	"errors"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/snapshot/algorithm"
)

// wanted is true if the program links package rt/snapshots.
//
//go:linkname wanted ddgen.snapshotsWanted
var wanted bool

var (
	observed *world // nil if no snapshots are taken
	chosen   string // the algorithm

	taking race.Mutex  // held by the goroutine that takes a snapshot
	due    race.Uint64 // 1 once enough messages have been sent for the next
	busy   race.Uint64 // 1 while one is being taken
)

// New returns the hooks that make the program ready for snapshots by the named algorithm, if it takes
// any itself or if every, the number of messages between two, is not 0.
func New(name string, every uint64) gate.Hooks {
	w := &world{every: every}
	chosen = name
	w.keepLogs = algorithm.NeedsLogs(chosen)
	if !wanted && every == 0 {
		return gate.Hooks{}
	}
	observed = w
	return gate.Hooks{Observers: []goroutine.Observer{w}}
}

// The triggers, as the trace names them.
const (
	byMessages = "messages"
	byComment  = "comment"
	byCall     = "call"
)

// A request is for one snapshot.
type request struct {
	trigger     string
	at          uint32
	predicate   func(*Snapshot) bool
	whileHalted func(*Snapshot)
}

// AtComment takes a snapshot for a //ddgen:snapshot comment. A replay has it in its recording already.
func AtComment(at site.Text) {
	if g := gate.Current(at); gate.Installed.Recording == nil {
		_, _ = ask(g, request{trigger: byComment, at: goroutine.Site(at)}) // in a predicate there is nothing new to see
	}
}

// Take takes a snapshot for the program itself. With a predicate it uses the tree, and calls whileHalted if that holds.
func Take(predicate func(*Snapshot) bool, whileHalted func(*Snapshot)) (*Snapshot, error) {
	return ask(gate.Current(""), request{trigger: byCall, predicate: predicate, whileHalted: whileHalted})
}

//go:norace
func ask(g *goroutine.G, r request) (*Snapshot, error) {
	if observed == nil {
		return nil, errors.New("the program was not made ready for snapshots")
	}
	n := nodeOf(g)
	if n.taker {
		return nil, errors.New("a snapshot cannot be taken from within another")
	}
	taking.Lock()
	defer taking.Unlock()
	return observed.take(g, r), nil
}

// take is called with taking held.
//
//go:norace
func (w *world) take(g *goroutine.G, r request) *Snapshot {
	began, name := goroutine.Now(), chosen
	if r.predicate != nil {
		name = "tree"
	}
	s := &system{world: w, request: r, taker: nodeOf(g), known: map[uint64]*node{}}
	initiators := s.open()
	defer s.close() // also if the program's predicate panics, or fails its test
	result := algorithm.Take(name, s, initiators)
	if s.result == nil {
		s.result = s.form(result)
	}
	snapshot := s.result
	snapshot.Algorithm, snapshot.Control, snapshot.Regions = name, result.Control, result.Regions
	snapshot.Pause = time.Duration(goroutine.Now() - began)
	g.Note(&trace.Record{Kind: trace.Snapshot, Site: r.at, Value: int64(snapshot.Number), Payload: snapshot.encode()})
	return snapshot
}

// open begins a snapshot, and returns who initiates it: the taker, and, where
// several can, the main goroutine and the two that sent the latest messages.
//
//go:norace
func (s *system) open() (initiators []process) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.current, s.owed = s.current+1, 0
	busy.Store(1)
	s.taking, s.formed, s.callbacksChanged, s.taker.taker = true, false, false, true
	for _, n := range [...]*node{s.taker, s.root, s.senders[0], s.senders[1]} {
		if n != nil && !n.now.ended {
			initiators = append(initiators, s.tell(n))
		}
	}
	return initiators
}

//go:norace
func (s *system) close() {
	for number := range s.known {
		s.Restart(process{Number: number})
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.taking, s.agreed, s.taker.taker = false, 0, false
	for _, ghost := range s.ghosts {
		s.end(ghost)
	}
	s.ghosts = nil
	busy.Store(0)
}
