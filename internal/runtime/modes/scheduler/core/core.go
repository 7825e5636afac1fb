// Package core makes the decisions of a scheduler that runs one goroutine at a time, in virtual time.
//
// It has no model of channels or locks. The goroutine whose turn it is does its real operation, and really
// blocks if it must. So the core knows only who has come to the gate, and what each has logged.
//
// Make a [Scheduler] with [New]. Goroutines report to it through Start, Arrive, Logged and Leave, and park when
// told to. Whenever they have all come to rest, call [Scheduler.Decide]. The core reaches the process only through
// a [System], so that the same order and the same answers from that give the same schedule.
//
// The caller must serialise all calls. Its lock may be one that the race detector cannot see, so whatever
// the program's goroutines touch is used only in //go:norace functions, and never through append or a map.
package core

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/search"
)

// A System is the process that is scheduled. Goroutines may come to the gate during Await and Sleep, and during no other call.
type System interface {
	Background() Background
	// Await waits until a goroutine comes to the gate, for up to limit unless that is negative.
	Await(limit time.Duration) (took time.Duration, arrived bool)
	Sleep(time.Duration)
	Elapsed() time.Duration // real time since the schedule began
	Goroutines() int        // that have started and not ended
	HasChild() bool
	GoDetectsDeadlock() bool
	Ring(*gate.Alarm)
	WriteJournal(line []byte)
	// Deadlock and Exit end the process, as a deadlock does and as a failure of ddgen's.
	Deadlock()
	Exit()
}

// A Scheduler is the state of one schedule.
type Scheduler struct {
	order  schedule.Order
	system System

	// The program's goroutines touch these.
	current  *Goroutine            // who has the turn, or nil
	ready    []*Goroutine          // those at the gate, in order of arrival
	children container.Map[uint64] // by number: the ids of goroutines that have yet to start
	arrivals container.Map[uint64] // by the key of their first site: how many unannounced goroutines there have been
	tests    int                   // top-level ones under way
	now      time.Duration         // virtual time
	alarms   alarms
	clock    realClock
	secrets  secrets

	// Only the goroutine that calls Decide touches these, so they may be maps and may be appended to.
	search     *search.Search
	journal    schedule.Writer
	step       int
	delay      time.Duration // by which alarms have got ahead of goroutines that could run, in all
	slack      time.Duration // what is left of fullSlack
	spin       int           // steps in a row at which every goroutine that could run was polling
	rung       int           // the step at which an alarm last rang
	starvation int           // steps after which a goroutine that can run does
	end        ending
	eligible   []*Goroutine       // for this step; nil stands for the next alarm
	candidates []search.Candidate // the same, as the search sees them
	sites      []uint64           // the memory of the candidates' Sites
	siteKeys   map[site.Text]uint64
}

// New begins a schedule.
func New(order schedule.Order, system System) *Scheduler {
	s := &Scheduler{
		order: order, system: system, search: search.New(order.Plan),
		slack: fullSlack, starvation: firstStarvation, siteKeys: map[site.Text]uint64{},
	}
	for _, secret := range order.Secrets {
		s.secrets.given.Put(secret.Key, &secret)
	}
	s.journal.Write = system.WriteJournal
	s.journal.Once(schedule.Began)
	return s
}

const stepTime = 200 * time.Nanosecond // about what an operation really takes

// Decide takes one step: it gives a goroutine the turn, rings an alarm, waits for uninstrumented code or ends the process.
// Call it when every goroutine is at the gate or blocked, and always on the same goroutine.
//
//go:norace
func (s *Scheduler) Decide() {
	previous := s.current
	s.current = nil
	next := s.alarms.first()
	if next.exists() && next.when <= s.now {
		s.ring(next)
		if previous != nil && previous.atGate { // a due alarm costs no one the turn
			s.current = previous
		}
		return
	}
	final, usual := s.gather(previous)
	switch {
	case final != nil && s.settled(next):
		s.grant(final)
	case len(s.eligible) > 0:
		s.step++
		if final != nil {
			s.choose(usual, setting{})
		} else if !s.runsAway(next) {
			s.choose(usual, next)
		}
	case final == nil:
		s.starvation = firstStarvation // no busy loop is left
		s.idle(next)
	}
}

// choose has the search pick among the eligible goroutines and the alarm, if there is one that the order lets come early.
//
//go:norace
func (s *Scheduler) choose(usual int, next setting) {
	s.now += stepTime
	if next.exists() && next.when-s.now <= s.order.MaxDelay-s.delay {
		s.eligible = append(s.eligible, nil)
		s.candidates = append(s.candidates, search.Candidate{ID: wire.Mix(s.cachedSiteKey(next.alarm.Site), next.alarm.Rings)})
	}
	chosen, choice := s.search.Choose(s.candidates, usual)
	g := s.eligible[chosen]
	if chosen != usual {
		var ran schedule.Party
		if g != nil {
			ran = g.party()
		} else {
			ran.Site = next.alarm.Site
		}
		s.eligible[usual].passedAt = s.step
		s.journal.Note(schedule.Switched, []uint64{choice.Point, choice.Value}, s.eligible[usual].party(), ran)
	}
	if g == nil {
		gap := max(0, next.when-s.now)
		s.delay += gap
		s.journal.Note(schedule.Delayed, []uint64{uint64(gap)})
		s.ring(next)
		return
	}
	if len(g.options) > 1 && g.options[1].Kind != trace.Default || len(g.options) == 1 && g.options[0].Kind == trace.Range {
		g.seed, choice = s.search.Draw(s.candidates[chosen])
		if choice != (search.Choice{}) {
			s.journal.Note(schedule.Drew, []uint64{choice.Point, choice.Value}, g.party())
		}
	}
	s.grant(g)
}

//go:norace
func (s *Scheduler) grant(g *Goroutine) {
	kept := 0
	for _, other := range s.ready {
		if other != g {
			s.ready[kept] = other
			kept++
		}
	}
	s.ready, s.current = s.ready[:kept], g
	g.turns, g.passedAt, g.atGate = g.turns+1, 0, false
	g.waker.Unpark()
}

func siteKey(text site.Text) uint64 {
	decoded, _ := text.Decode()
	return schedule.SiteKey(trace.Site(decoded))
}

func (s *Scheduler) cachedSiteKey(text site.Text) uint64 {
	if s.siteKeys[text] == 0 {
		s.siteKeys[text] = siteKey(text)
	}
	return s.siteKeys[text]
}
