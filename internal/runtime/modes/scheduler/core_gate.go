package scheduler

import (
	"math"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// scheduled is the scheduler's state for one goroutine.
type scheduled struct {
	live          // which the core leaves alone
	slot   int    // in the core's goroutines
	id     uint64 // the same in every schedule, as its number is not
	number uint64
	test   bool   // it runs a top-level test
	node   uint64 // its [gate.Network.Party]

	place // of its latest operation
	calls site.CallTracker[site.Text, site.Text]

	// What it is about to do, while it is among the ready:
	atGate   bool
	unasked  bool          // it lies outside the config's scope
	options  []gate.Option // none if it has only to go on after an operation
	seq      uint64
	since    int  // the step at which it arrived, or -1 until a step has seen it
	passedAt int  // the step at which it was last passed over, which puts it behind the others
	final    bool // it is about to end the program
	// asksSystem says that it has gone on from a gate with no event, to wait for a child, a pipe or a signal.
	asksSystem bool

	turns, spawns, draws, secrets, transfers uint64 // how many it has had of each
	seed                                     uint64 // by which it orders the cases of its latest select, or the keys of its latest map
	lastKind                                 trace.Kind
	local                                    int // operations since it last waited for its turn
	// What a library does on its way round the user's polling loop, such as logging, does not make that less of one.
	ownIdling, libraryIdling idling
}

// A child is a goroutine that has yet to start.
type child struct{ id, node uint64 }

// An idling is a goroutine's events in a row that changed nothing.
type idling struct {
	weight     int // up to polling
	readsClock bool
}

//go:norace
func (g *scheduled) polls() bool {
	return g.ownIdling.weight >= polling || g.libraryIdling.weight >= polling
}

//go:norace
func (g *scheduled) pollsClock() bool {
	return g.ownIdling.readsClock || g.libraryIdling.readsClock && g.libraryIdling.weight >= polling
}

// enter adds a goroutine that is about to have its first event, at a site.
//
//go:norace
func (c *core) enter(g *scheduled, number uint64, first site.Text) {
	g.number, g.slot, c.goroutines = number, len(c.goroutines), race.Append(c.goroutines, g)
	if child := c.children.Get(number); child != nil {
		g.id, g.node = child.id, child.node
		c.children.Put(number, nil)
		return
	}
	key := siteKey(first)
	if c.arrivals.Get(key) == nil {
		c.arrivals.Put(key, new(uint64))
	}
	count := c.arrivals.Get(key)
	*count++
	g.id, g.test = wire.Mix(key, *count), true // until its Start shows otherwise
}

//go:norace
func (c *core) forget(g *scheduled) {
	last := len(c.goroutines) - 1
	c.goroutines[g.slot], c.goroutines[last].slot = c.goroutines[last], g.slot
	c.goroutines[last] = nil
	c.goroutines = c.goroutines[:last]
}

// maxLocal keeps a loop of operations that concern no one else from holding the turn for ever.
const maxLocal = 16

// arrive says that g has come to an operation after seq events, and reports whether it must park until it is given the turn.
//
//go:norace
func (c *core) arrive(g *scheduled, seq uint64, p place, options []gate.Option) (park bool) {
	kind := firstKind(options)
	g.place = p
	if g.asksSystem && c.current != g { // real time has brought it here, and so must not decide when it goes on
		g.passedAt = math.MaxInt
	}
	g.asksSystem = kind == 0
	g.unasked = g.scopeOfArrival(kind) < c.config.Scope && g.libraryIdling.weight < polling
	if p.isTheUsers() {
		c.ticks = 0
	}
	if c.passesUnasked(g, seq) {
		return false
	}
	if schedule.IsLocal(kind) && !g.unasked {
		g.local++
		if c.current == g && g.local < maxLocal {
			return false
		}
	}
	g.final = kind == trace.Quit
	c.enqueue(g, seq, options)
	return true
}

//go:norace
func firstKind(options []gate.Option) trace.Kind {
	if len(options) == 0 {
		return 0
	}
	return options[0].Kind
}

// leave is arrive for the end of an operation. A goroutine that has blocked in it has lost the turn.
//
//go:norace
func (c *core) leave(g *scheduled, seq uint64) (park bool) {
	changed := g.ownIdling.weight == 0
	if g.library {
		changed = g.libraryIdling.weight == 0 && c.config.Scope == schedule.Everywhere
	}
	switches := c.config.Fine && changed && g.lastKind != trace.Start && g.lastKind != trace.TestEnd
	if g.lastKind == trace.End || g.lastKind == trace.Quit || c.current == g && !switches {
		return false
	}
	c.rejoin(g, seq)
	return true
}

// rejoin has g wait for its turn in the middle of an operation, or at its end.
//
//go:norace
func (c *core) rejoin(g *scheduled, seq uint64) {
	g.final, g.unasked = false, g.scopeOfWaking() < c.config.Scope
	c.enqueue(g, seq, nil)
}

//go:norace
func (c *core) enqueue(g *scheduled, seq uint64, options []gate.Option) {
	g.atGate, g.options, g.seq, g.since, g.local = true, options, seq, -1, 0
	c.ready = race.Append(c.ready, g)
}

// logged tells of g's event on an object, which may be nil.
//
//go:norace
func (c *core) logged(g *scheduled, r *trace.Record, o *object.Object) {
	g.lastKind = r.Kind
	switch r.Kind {
	case trace.Start:
		g.test = g.test && o != nil && o.Class == trace.ClassTests
		if g.test {
			c.tests++
		}
	case trace.OSSignal:
		c.signalled = true
	case trace.TestEnd:
		if g.test {
			c.tests--
		}
		c.tested, c.testFailed = true, c.testFailed || r.Value != 0
	case trace.Go:
		g.spawns++
		id := wire.Mix(g.id, g.spawns)
		c.children.Put(uint64(r.Value), &child{id, g.partyOfChild(id)})
	case trace.End:
		c.forget(g)
	}
	if g.library {
		g.libraryIdling.add(r, min(idleness(r), 1)) // a library reads its settings on every call, which says little
	} else {
		g.ownIdling.add(r, idleness(r))
		g.libraryIdling = idling{}
	}
}

//go:norace
func (i *idling) add(r *trace.Record, weight int) {
	if weight == 0 {
		*i = idling{}
	} else {
		*i = idling{min(i.weight+weight, polling), i.readsClock || r.Kind == trace.Now}
	}
}

// polling is the idleness at which a goroutine gives way.
const polling = 1000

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

//go:norace
func (g *scheduled) party() schedule.Party {
	return schedule.Party{Goroutine: g.number, Seq: g.seq, Site: g.at}
}

// random returns g's next random number. Each goroutine has a sequence of its own, which the schedule does not disturb.
//
//go:norace
func (c *core) random(g *scheduled) uint64 {
	g.draws++
	return wire.Mix(wire.Mix(wire.Mix(c.config.Values, g.id), g.draws), 0x2545F4914F6CDD1D)
}

// maxSecrets is how many bytes a journal takes. More than that is filling rather than keys.
const maxSecrets = 256 << 10

// secret is given the bytes that g has just read from crypto/rand at a site, and replaces them if the config has that read.
// Programs make keys of such bytes and store those, so they never follow from a seed. The journal has them instead.
//
//go:norace
func (c *core) secret(g *scheduled, at site.Text, buffer []byte) {
	// The site is part of the key, so that what was a nonce in one schedule does not become a private key in another.
	g.secrets++
	key := wire.Mix(wire.Mix(g.id, g.secrets), siteKey(at)) | 1
	if given := c.givenSecrets.Get(key); given != nil && len(given.Bytes) == len(buffer) {
		race.Copy(buffer, given.Bytes)
	}
	if c.notedSecrets+len(buffer) <= maxSecrets {
		c.notedSecrets += len(buffer)
		c.system.writeJournal(schedule.Line(schedule.ReadSecret, []uint64{key}, string(buffer)))
	}
}
