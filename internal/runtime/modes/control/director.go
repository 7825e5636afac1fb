package control

import (
	"os"
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/search"
)

// A director is the scheduler's own goroutine. What it does not share with the
// players is here, so that may use maps; it holds the scheduler's mutex except while others run.
type director struct {
	*scheduler
	search        *search.Search
	journal       schedule.Writer
	endInDeadlock func(reason string)
	rest          rest

	step       int
	delay      time.Duration
	spin       int // steps in a row at which every goroutine that could run was polling
	rung       int // the step at which an alarm last rang
	starvation int // steps after which a goroutine that can run does
	hashes     map[site.Text]uint64
	candidates []search.Candidate
	behind     []*player // the candidates' players; nil for the timer
	sites      []uint64
	end        ending
}

const (
	stepTime = 200 * time.Nanosecond // about what an operation really takes
	crowd    = 16                    // goroutines
	polling  = 1000                  // the idleness at which a goroutine gives way

	// The more often goroutines starve, the sooner they are fed, so that a busy loop does not make a schedule long.
	firstStarvation, leastStarvation = 4000, 100
)

func newDirector(s *scheduler, journal *os.File, endInDeadlock func(string)) *director {
	d := &director{
		scheduler: s, search: search.New(s.order.Plan), endInDeadlock: endInDeadlock,
		hashes: map[site.Text]uint64{}, starvation: firstStarvation, rest: rest{slack: slack},
	}
	d.journal.Write = func(line []byte) { writeJournal(journal, line) }
	d.journal.Once(schedule.Began)
	return d
}

func writeJournal(journal *os.File, line []byte) {
	race.Disable()
	defer race.Enable()
	_, _ = journal.Write(line) // without it the run is only less well explained
}

//go:norace
func (d *director) run() {
	for {
		d.awaitRest()
		timing.NoticeResets()
		d.mutex.Lock()
		d.decide()
		d.mutex.Unlock()
	}
}

//go:norace
func (d *director) decide() {
	previous := d.current
	d.current = nil
	next, pending := d.alarms.first()
	if pending && next.when <= d.now {
		d.ring(next)
		if previous != nil && previous.bed.asleep {
			d.current = previous
		}
		return
	}
	final, usual := d.gather(previous)
	if final != nil {
		if d.settled(next, pending) {
			d.grant(final)
		}
		if d.current != nil || len(d.behind) == 0 {
			return
		}
	}
	if len(d.behind) == 0 {
		d.starvation = firstStarvation // no busy loop is left
		d.idle(next, pending)
		return
	}
	d.step++
	if final == nil && d.runsAway(next, pending) {
		return
	}
	d.now += stepTime
	if gap := next.when - d.now; pending && final == nil && gap <= d.order.MaxDelay-d.delay {
		d.behind = append(d.behind, nil)
		d.candidates = append(d.candidates, search.Candidate{ID: wire.Mix(d.hash(next.alarm.Site), next.alarm.Rings)})
	}
	chosen, choice := d.search.Choose(d.candidates, usual)
	p := d.behind[chosen]
	if chosen != usual {
		d.behind[usual].passedAt = d.step
		ran := schedule.Party{}
		if p != nil {
			ran = p.party()
		} else {
			ran.Site = next.alarm.Site
		}
		d.journal.Note(schedule.Switched, []uint64{choice.Point, choice.Value}, d.behind[usual].party(), ran)
	}
	if p == nil {
		d.overtake(next)
		return
	}
	if len(p.options) > 1 && p.options[1].Kind != trace.Default || len(p.options) == 1 && p.options[0].Kind == trace.Range {
		p.seed, choice = d.search.Draw(d.candidates[chosen])
		if choice != (search.Choice{}) {
			d.journal.Note(schedule.Drew, []uint64{choice.Point, choice.Value}, p.party())
		}
	}
	d.grant(p)
}

//go:norace
func (p *player) party() schedule.Party {
	return schedule.Party{Goroutine: p.number, Seq: p.seq, Site: p.at}
}

// gather lists the candidates, and returns the usual one's index and any goroutine that waits to end the program.
//
// It keeps the schedule fair: a goroutine that polls gives way to all that do not, and none waits for ever.
//
//go:norace
func (d *director) gather(previous *player) (final *player, usual int) {
	var starved *player
	working := false
	for i, p := range d.ready {
		if p.since < 0 {
			// Those that one step woke arrive in an order that is Go's to choose.
			for p.since = d.step; i > 0 && d.ready[i-1].since == d.step && d.ready[i-1].number > p.number; i-- {
				d.ready[i], d.ready[i-1] = d.ready[i-1], p
			}
		}
	}
	for _, p := range d.ready {
		switch {
		case p.final && final == nil:
			final = p
		case p.final:
		case starved == nil && d.step-p.since > d.starvation+10*len(d.ready):
			starved, d.starvation = p, max(d.starvation*3/4, leastStarvation)
			d.search.Favor(p.id)
		default:
			working = working || p.idle < polling
		}
	}
	d.behind, d.candidates, d.sites = d.behind[:0], d.candidates[:0], d.sites[:0]
	for _, p := range d.ready {
		if p.final || starved != nil && p != starved || starved == nil && working && p.idle >= polling {
			continue
		}
		if len(d.behind) > 0 && working && d.behind[usual] != previous && (p == previous || p.passedAt < d.behind[usual].passedAt) {
			usual = len(d.behind)
		}
		d.behind = append(d.behind, p)
	}
	// Of a crowd, only the usual one and those at either end of the queue are candidates.
	if extra := len(d.behind) - 2*crowd - 1; extra > 0 {
		if middle := d.behind[usual]; usual >= crowd+extra {
			usual -= extra
			d.behind[crowd] = d.behind[crowd+extra]
		} else if usual > crowd {
			usual, d.behind[crowd] = crowd, middle
		}
		race.Copy(d.behind[crowd+1:], d.behind[crowd+1+extra:])
		d.behind = d.behind[:2*crowd+1]
	}
	for _, p := range d.behind {
		d.candidates = append(d.candidates, d.candidate(p))
	}
	d.spin++
	if working || starved != nil && starved.idle < polling || len(d.behind) == 0 {
		d.spin = 0
	}
	if starved == nil && !working && len(d.behind) > 1 { // pollers take turns
		d.behind, d.candidates = d.behind[:1], d.candidates[:1]
	}
	return final, usual
}

//go:norace
func (d *director) candidate(p *player) search.Candidate {
	c, first := search.Candidate{ID: p.id, Count: p.turns}, len(d.sites)
	for i := range p.options {
		if d.order.Hold != 0 {
			d.sites = append(d.sites, d.hash(p.options[i].Site))
		}
		if o := p.options[i].Object; o != nil && c.Object == 0 {
			c.Object = o.Number
		}
	}
	c.Sites = d.sites[first:]
	return c
}

func (d *director) hash(text site.Text) uint64 {
	if d.hashes[text] == 0 {
		decoded, _ := text.Decode()
		d.hashes[text] = schedule.SiteKey(trace.Site(decoded))
	}
	return d.hashes[text]
}

//go:norace
func (d *director) grant(p *player) {
	kept := 0
	for _, other := range d.ready {
		if other != p {
			d.ready[kept] = other
			kept++
		}
	}
	d.ready, d.current = d.ready[:kept], p
	p.turns, p.passedAt = p.turns+1, 0
	p.bed.rouse()
}

// ring moves time on to the earliest alarm.
//
//go:norace
func (d *director) ring(next setting) {
	d.now, d.rung = max(d.now, next.when), d.step
	d.noteTime()
	d.alarms.drop()
	d.awaitRealClock(next.alarm.Due)
	if next.alarm.Setting != next.number { // a goroutine that is out of control has changed it meanwhile
		return
	}
	next.alarm.Rings++
	go ringAlone(next.alarm)
}

//go:norace
func ringAlone(alarm *gate.Alarm) { alarm.Ringer.Ring() }

// overtake rings an alarm although a goroutine could run.
//
//go:norace
func (d *director) overtake(next setting) {
	gap := max(0, next.when-d.now)
	d.delay += gap
	d.journal.Note(schedule.Delayed, []uint64{uint64(gap)})
	d.ring(next)
}
