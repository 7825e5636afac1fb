package scheduler

import (
	"cmp"
	"time"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/search"
)

// A system is the process, as a core sees it. Goroutines may come to the gate during await and sleep, and during no other call.
type system interface {
	background() background
	// await waits until a goroutine comes to the gate, for up to limit unless that is negative.
	await(limit time.Duration) (took time.Duration, arrived bool)
	sleep(time.Duration)
	elapsed() time.Duration // real time since the schedule began
	hasChild() bool
	// awaitsSockets reports whether some goroutine waits for one, which a deadline or another process might yet make ready.
	awaitsSockets() bool
	goDetectsDeadlock() bool
	wake(*scheduled)
	fire(*gate.Alarm)
	writeJournal(line []byte)
	// deadlock and exit end the process, as a deadlock does and as a failure of ddgen's.
	deadlock()
	exit()
}

// A core makes the decisions of one schedule. It takes no lock and reaches the process only
// through its system, so the same config and the same answers from that give the same schedule.
//
// Goroutines report to it through enter, arrive, logged and leave, and park when told to. Whenever they have all
// come to rest, it is asked to decide. The caller serialises all that with a lock that the race detector cannot see.
// So whatever the program's goroutines touch is used only in //go:norace functions, and never through append or a map.
type core struct {
	config schedule.Config
	system system

	// The program's goroutines touch these.
	current            *scheduled            // who has the turn, or nil
	goroutines         []*scheduled          // that have not ended
	ready              []*scheduled          // those at the gate, in order of arrival
	children           container.Map[child]  // by number
	arrivals           container.Map[uint64] // by the key of their first site: how many unannounced goroutines there have been
	tests              int                   // top-level ones under way
	tested, testFailed bool                  // some test has ended; has failed
	signalSent         bool                  // since the last step
	signalled          bool                  // package os/signal has got one
	connections        connections
	delay              time.Duration // by which alarms have got ahead of goroutines that could run, in all
	now                time.Duration // virtual time
	alarms             alarms
	clock              realClock
	givenSecrets       container.Map[schedule.Secret]
	notedSecrets       int // bytes
	unasked            int // operations in libraries that have gone on without the search since its last step
	ticks              int // rings of background alarms since the user's code was last on the stack of an operation

	// Only the goroutine that calls decide touches these, so they may be maps and may be appended to.
	search     *search.Search
	journal    schedule.Writer
	step       int
	slack      time.Duration // what is left of fullSlack
	spin       int           // steps in a row at which every goroutine that could run was polling
	rung       int           // the step at which an alarm last rang
	starvation int           // steps after which a goroutine that can run does
	unfair     int           // more steps than that, until one has starved
	end        ending
	overtaken  *scheduled         // who had the turn before libraries' operations went ahead, and is still to have it
	eligible   []*scheduled       // for this step; nil stands for the next alarm
	candidates []search.Candidate // the same, as the search sees them
	sites      []uint64           // the memory of the candidates' Sites
	siteKeys   map[site.Text]uint64
}

func newCore(config schedule.Config, system system) *core {
	c := &core{
		config: config, system: system, search: search.New(config.Plan),
		slack: fullSlack, starvation: firstStarvation, unfair: config.Unfair, siteKeys: map[site.Text]uint64{},
	}
	for _, secret := range config.Secrets {
		c.givenSecrets.Put(secret.Key, &secret)
	}
	c.journal.Write = system.writeJournal
	c.journal.Once(schedule.Began)
	return c
}

const stepTime = 200 * time.Nanosecond // about what an operation really takes

// decide takes one step: it gives a goroutine the turn, rings an alarm, waits for uninstrumented code or ends the process.
// Call it when every goroutine is at the gate or blocked, and always on the same goroutine.
//
//go:norace
func (c *core) decide() {
	if c.awaitsSignal() {
		return
	}
	previous := c.current
	if c.overtaken != nil {
		previous = c.overtaken
	}
	c.current, c.overtaken = nil, nil
	next := c.alarms.first()
	if next.exists() && next.when <= c.now {
		c.ring(next)
		if previous != nil && previous.atGate { // a due alarm costs no one the turn
			c.current = previous
		}
		return
	}
	if c.letLibraryGoOn(previous) {
		return
	}
	final, usual := c.gather(previous)
	switch {
	case final != nil && c.settled(next):
		c.grant(final)
	case len(c.eligible) > 0 && c.awaitsExpected(usual):
	case len(c.eligible) > 0:
		c.countStep()
		if final != nil {
			c.choose(usual, setting{})
		} else if !c.runsAway(next) {
			c.choose(usual, c.alarms.firstOf(c.mayComeEarly(), c.now+stepTime+c.config.MaxDelay-c.delay))
		}
	case final == nil:
		c.starvation = firstStarvation // no busy loop is left
		c.idle(next)
	}
}

// choose has the search pick among the eligible goroutines and next, which is an alarm that may come early or none.
//
//go:norace
func (c *core) choose(usual int, next setting) {
	c.now += stepTime
	if next.exists() {
		c.eligible = append(c.eligible, nil)
		c.candidates = append(c.candidates, search.Candidate{ID: wire.Mix(c.cachedSiteKey(next.alarm.Site), next.alarm.Rings), Timer: true})
	}
	chosen, choice := c.search.Choose(c.candidates, usual)
	g := c.eligible[chosen]
	if chosen != usual {
		var ran schedule.Party
		if g != nil {
			ran = g.party()
		} else {
			ran.Site = cmp.Or(next.origin, next.alarm.Site)
		}
		c.eligible[usual].passedAt = c.step
		c.journal.Note(schedule.Switched, []uint64{choice.Point, choice.Value}, c.eligible[usual].party(), ran)
	}
	if g == nil {
		gap := max(0, next.when-c.now)
		c.delay += gap
		c.journal.Note(schedule.Delayed, []uint64{uint64(gap)})
		c.ringUpTo(next)
		return
	}
	if len(g.options) > 1 && g.options[1].Kind != trace.Default || len(g.options) == 1 && g.options[0].Kind == trace.Range {
		g.seed, choice = c.search.Draw(c.candidates[chosen])
		if choice != (search.Choice{}) {
			c.journal.Note(schedule.Drew, []uint64{choice.Point, choice.Value}, g.party())
		}
	}
	c.grant(g)
}

//go:norace
func (c *core) grant(g *scheduled) {
	g.turns, g.passedAt = g.turns+1, 0
	c.release(g)
}

//go:norace
func (c *core) release(g *scheduled) {
	kept := 0
	for _, other := range c.ready {
		if other != g {
			c.ready[kept] = other
			kept++
		}
	}
	c.ready, c.current, g.atGate = c.ready[:kept], g, false
	c.system.wake(g)
}

func siteKey(text site.Text) uint64 {
	decoded, _ := text.Decode()
	return schedule.SiteKey(trace.SiteOf(decoded))
}

func (c *core) cachedSiteKey(text site.Text) uint64 {
	if c.siteKeys[text] == 0 {
		c.siteKeys[text] = siteKey(text)
	}
	return c.siteKeys[text]
}
