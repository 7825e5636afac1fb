package control

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// A scheduler runs one goroutine at a time, in virtual time.
//
// It has no model of channels or locks. The goroutine whose turn it is does its
// real operation, and really blocks if it must, in ddgen's sight or out of it.
// The program has one processor, so the scheduler's own goroutine, the
// director, can tell when everything has come to rest, and then gives the next turn.
//
// This file is the goroutines' side.
type scheduler struct {
	order      schedule.Order
	bell       chan struct{} // wakes the director when it has nothing to do
	processors int           // see setProcessors

	mutex    race.Mutex            // guards the rest, and each player
	current  *player               // who has the turn
	ready    []*player             // at the gate, in order of arrival
	players  []*player             // that have not ended
	children container.Map[uint64] // the ids of goroutines that have yet to start
	arrivals container.Map[uint64] // counts unannounced goroutines, by their first sites
	tests    int                   // top-level ones under way, for which the main goroutine only waits
	now      time.Duration
	start    time.Time
	alarms   alarms
	clock    realClock
	secrets  secrets
}

// A player is a goroutine under the scheduler.
type player struct {
	scheduler *scheduler
	g         *goroutine.G
	id        uint64 // the same in every schedule
	number    uint64
	goID      uint64
	place     int  // in players
	test      bool // a top-level one
	bed       bed

	// What it is about to do:
	at       site.Text
	options  []gate.Option // none if it has only to go on after an operation
	seq      uint64
	since    int  // the step at which it arrived
	passedAt int  // the step at which it was last passed over, which puts it behind the others
	final    bool // it is about to end the program

	turns, spawns, draws uint64
	secrets              uint64 // its reads of crypto/rand
	seed                 uint64 // of its select or its map
	lastKind             trace.Kind
	local                int    // operations since it last asked
	idle                 int    // the weight of its events in a row that changed nothing
	readsClock           bool   // among those
	inTesting            uint64 // the count of its events, plus 1, when it was last seen to wait for its subtests
	waitsForeign         bool   // its operation has a channel that uninstrumented code made
}

// NewSearch returns the hooks that put the program under a scheduler.
// endInDeadlock must end the process as a deadlock does.
func NewSearch(asked job.Search, endInDeadlock func(reason string)) gate.Hooks {
	dir := asked.Dir
	s := &scheduler{bell: make(chan struct{}, 1)}
	text, err := os.ReadFile(filepath.Join(dir, schedule.OrderFile))
	if err == nil {
		s.order, err = schedule.ParseOrder(string(text))
	}
	var journal *os.File
	if err == nil {
		journal, err = os.OpenFile(filepath.Join(dir, schedule.JournalFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "ddgen:", err)
		syscall.Exit(job.FailureStatus)
	}
	s.start = time.Now()
	if !s.keepsRealTime() {
		s.start = withWall(s.start, s.order.Start)
	}
	s.secrets.journal = journal
	for _, secret := range s.order.Secrets {
		s.secrets.given.Put(secret.Key, &secret)
	}
	s.processors = runtime.GOMAXPROCS(1)
	time.NewTimer(time.Hour).Stop() // package time sets itself up at first use, which the race detector must see
	d := newDirector(s, journal, endInDeadlock)
	return gate.Hooks{
		Controller: s, Serial: true, Clock: s, Random: s, GOMAXPROCS: s.setProcessors,
		Start: []func(){func() { goroutine.GoHidden(d.run) }},
	}
}

// setProcessors is runtime.GOMAXPROCS as the program sees it. The real number has to stay 1.
//
//go:norace
func (s *scheduler) setProcessors(n int) (previous int) {
	previous = s.processors
	if n > 0 {
		s.processors = n
	}
	return previous
}

// Identify implements [gate.Controller].
func (s *scheduler) Identify(gate.Birth) uint64 { return 0 }

// playerOf is called with the mutex held. first is the goroutine's Start.
//
//go:norace
func (s *scheduler) playerOf(g *goroutine.G, first site.Text) *player {
	if p, ok := g.Watcher.(*player); ok {
		return p
	}
	p := &player{scheduler: s, g: g, number: g.Number, goID: g.ID}
	if id := s.children.Get(g.Number); id != nil {
		p.id = *id
		s.children.Put(g.Number, nil)
	} else {
		decoded, _ := first.Decode()
		key := schedule.SiteKey(trace.Site(decoded))
		if s.arrivals.Get(key) == nil {
			s.arrivals.Put(key, new(uint64))
		}
		count := s.arrivals.Get(key)
		*count++
		p.id, p.test = wire.Mix(key, *count), true // until its Start shows otherwise
	}
	g.Watcher = p
	p.place, s.players = len(s.players), race.Append(s.players, p)
	return p
}

//go:norace
func (s *scheduler) dismiss(p *player) {
	last := len(s.players) - 1
	s.players[p.place], s.players[last].place = s.players[last], p.place
	s.players[last] = nil
	s.players = s.players[:last]
}

// maxLocal keeps a loop of operations that concern no one else from holding the turn for ever.
const maxLocal = 16

// Before implements [gate.Controller].
//
//go:norace
func (s *scheduler) Before(g *goroutine.G, at site.Text, options []gate.Option) gate.Decision {
	var kind trace.Kind
	if len(options) > 0 {
		kind = options[0].Kind
	}
	if s.order.Patient || kind == trace.Sleep || kind == trace.Arm || kind == trace.Quit || kind == trace.TestEnd {
		takeSignals()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p := s.playerOf(g, at)
	switch kind {
	case trace.Make, trace.Go, trace.End, trace.Now, trace.Random, trace.Input, trace.Context, trace.CondWake, trace.OnceDone, trace.Mark:
		p.local++
		if s.current == p && p.local < maxLocal {
			return gate.Decision{}
		}
	}
	p.final, p.waitsForeign = kind == trace.Quit, false
	if kind == trace.TestEnd && p.test {
		s.tests--
		p.final = s.tests == 0
	}
	for i := range options {
		o := options[i].Object
		p.waitsForeign = p.waitsForeign || o != nil && o.Class == trace.ClassChannel && !o.Made
	}
	p.await(at, options)
	return gate.Decision{Seed: p.seed}
}

// After implements [gate.Controller].
//
//go:norace
func (s *scheduler) After(g *goroutine.G) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p := s.playerOf(g, "")
	if p.lastKind == trace.End || p.lastKind == trace.Quit {
		return
	}
	if s.current != p || s.order.Fine && p.idle == 0 && p.lastKind != trace.Start && p.lastKind != trace.TestEnd {
		p.final = false
		p.await(p.at, nil)
	}
}

// await waits for the turn. The mutex is held.
//
//go:norace
func (p *player) await(at site.Text, options []gate.Option) {
	s := p.scheduler
	p.at, p.options, p.seq, p.since, p.local = at, options, p.g.Seq, -1, 0
	s.ready = race.Append(s.ready, p)
	p.bed.prepare(false)
	s.mutex.Unlock()
	race.Disable()
	select {
	case s.bell <- struct{}{}:
	default:
	}
	race.Enable()
	p.bed.lie()
	s.mutex.Lock()
}

// Logged implements [goroutine.Watcher].
//
//go:norace
func (p *player) Logged(r trace.Record, o *object.Object) {
	s := p.scheduler
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p.lastKind = r.Kind
	switch r.Kind {
	case trace.Start:
		p.test = p.test && o != nil && o.Class == trace.ClassTests
		if p.test {
			s.tests++
		}
	case trace.Go:
		p.spawns++
		id := wire.Mix(p.id, p.spawns)
		s.children.Put(uint64(r.Value), &id)
	case trace.End:
		s.dismiss(p)
	}
	if weight := idleness(&r); weight > 0 {
		p.idle = min(p.idle+weight, polling)
		p.readsClock = p.readsClock || r.Kind == trace.Now
	} else {
		p.idle, p.readsClock = 0, false
	}
}

// idleness says how strongly an event suggests a polling loop. It is 0 for one that changes something.
// Locking says little, since what the program does under a lock cannot be seen.
//
//go:norace
func idleness(r *trace.Record) int {
	const weak, strong = 1, 10
	switch r.Kind {
	case trace.Load, trace.Default, trace.Busy, trace.Now, trace.Len, trace.Err:
		return strong
	case trace.Range, trace.Random, trace.Input, trace.Lock, trace.Unlock, trace.RLock, trace.RUnlock, trace.Once, trace.Call, trace.Return, trace.Mark:
		return weak
	}
	if r.Kind == trace.Recv && r.Flags&trace.Closed != 0 || r.Kind == trace.Sleep && r.Value <= 0 {
		return strong
	}
	return 0
}

// Random implements [gate.Random]. Each goroutine has a sequence of its own, which the schedule does not disturb.
//
//go:norace
func (s *scheduler) Random() uint64 {
	g, _ := goroutine.Current()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p, ok := g.Watcher.(*player)
	if !ok {
		return s.order.Values
	}
	p.draws++
	return wire.Mix(wire.Mix(wire.Mix(s.order.Values, p.id), p.draws), 0x2545F4914F6CDD1D)
}

// Shuffle implements [gate.Random].
//
//go:norace
func (s *scheduler) Shuffle(g *goroutine.G) uint64 { return g.Watcher.(*player).seed }
