package snapshotter

import (
	"errors"
	"time"
	_ "unsafe" // for go:linkname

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

// installed is nil if the program takes no snapshots.
var installed *model

// New returns the hooks that make the program ready for snapshots by the named algorithm, if it takes
// any itself or if every, the number of messages between two, is not 0.
func New(name string, every uint64) gate.Hooks {
	if !wanted && every == 0 {
		return gate.Hooks{}
	}
	installed = &model{algorithm: name, keepLogs: algorithm.NeedsLogs(name), every: every}
	return gate.Hooks{Observers: []goroutine.Observer{installed}}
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
		_, _ = installed.take(g, request{trigger: byComment, at: goroutine.Site(at)}) // in a predicate there is nothing new to see
	}
}

// Take takes a snapshot for the program itself. With a predicate it uses the tree, and calls whileHalted if that holds.
func Take(predicate func(*Snapshot) bool, whileHalted func(*Snapshot)) (*Snapshot, error) {
	return installed.take(gate.Current(""), request{trigger: byCall, predicate: predicate, whileHalted: whileHalted})
}

// take has g take a snapshot. m may be nil.
//
//go:norace
func (m *model) take(g *goroutine.G, r request) (*Snapshot, error) {
	if m == nil {
		return nil, errors.New("the program was not made ready for snapshots")
	} else if modelOf(g).taker {
		return nil, errors.New("a snapshot cannot be taken from within another")
	}
	m.oneAtATime.Lock()
	defer m.oneAtATime.Unlock()
	began, name := goroutine.Now(), m.algorithm
	if r.predicate != nil {
		name = "tree"
	}
	s := &system{model: m, request: r, taker: modelOf(g), known: map[uint64]*goroutineModel{}}
	initiators := s.open()
	defer s.close() // also if the program's predicate panics, or fails its test
	result := algorithm.Take(name, s, initiators)
	if s.result == nil {
		s.result = s.assemble(result)
	}
	snapshot := s.result
	snapshot.Algorithm, snapshot.Control, snapshot.Regions = name, result.Control, result.Regions
	snapshot.Pause = time.Duration(goroutine.Now() - began)
	g.Note(&trace.Record{Kind: trace.Snapshot, Site: r.at, Value: int64(snapshot.Number), Payload: snapshot.encode()})
	return snapshot, nil
}

// open begins a snapshot, and returns who initiates it: the taker, and, where
// several can, the main goroutine and the two that sent the latest messages.
//
//go:norace
func (s *system) open() (initiators []process) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.current, s.awaited = s.current+1, 0
	s.busy.Store(1)
	s.taking, s.assembled, s.callbacksChanged, s.taker.taker = true, false, false, true
	for _, gm := range [...]*goroutineModel{s.taker, s.root, s.senders[0], s.senders[1]} {
		if gm != nil && !gm.now.ended {
			initiators = append(initiators, s.register(gm))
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
	for _, ended := range s.endedMeanwhile {
		s.end(ended)
	}
	s.endedMeanwhile = nil
	s.busy.Store(0)
}
