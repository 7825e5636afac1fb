// Package search makes up schedules. Given a [Plan], which holds a seed and a strategy, a [Search]
// chooses at each step which goroutine runs next. The same plan makes the same choices. Start with [New].
package search

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// A Strategy is a way of choosing who runs next.
type Strategy int

// The strategies.
const (
	// Usual makes only the Forced choices, and others at the rate Noise.
	Usual Strategy = iota
	// Walk chooses uniformly, at the rate Noise, and otherwise as usual.
	Walk
	// PCT (Burckhardt et al., 2010) runs the goroutine of highest priority, and lowers
	// that priority at Depth-1 random steps. A bug that needs Depth orderings
	// among n goroutines is found with probability at least 1/(n·Length^(Depth-1)).
	PCT
	// POS (Yuan et al., 2018) gives each operation a priority of its own, drawn
	// again whenever another goroutine uses its object.
	POS
	// Focus pauses the operations at the sites of Focus, each for up to Length steps, and leaves the rest as usual.
	// Each of Revisions draws the share Noise of those pauses again.
	Focus
)

// A Plan determines a schedule.
type Plan struct {
	Strategy      Strategy
	Seed          uint64
	Noise         float64
	Depth, Length int
	// Hold, if not 0, is a site at which goroutines are kept waiting, once Skip
	// have passed it, until others have passed the site Until 1+Wait times or none can run.
	Hold, Until uint64
	Skip, Wait  int
	Alone       bool // only the first to come is held, and it goes on as soon as it is released
	Forced      []Choice
	// If Window is not 0, the goroutine that is passed over at the point After gets its turn that many steps later.
	After  uint64
	Window int

	Focus, Revisions []uint64

	// Faults are those that may strike a connection, each dial, write and read at the rate FaultRate.
	Faults       netfault.Set
	FaultRate    float64
	LongestFault time.Duration // or 0 for no limit
}

// NeedsSites reports whether a [Candidate] must have its Sites.
func (p *Plan) NeedsSites() bool { return p.Hold != 0 || p.Strategy == Focus }

// A Choice is a departure from the usual schedule, in which a goroutine runs
// until it blocks, the one that has waited longest runs next, and time passes only when none can.
// A goroutine that is passed over goes behind all others.
type Choice struct {
	// Point names the decision by the goroutine that it concerns and how far
	// that has got, so that it keeps its meaning when other choices are dropped.
	Point uint64
	// Value is the ID of the candidate to run, the number to draw, or the fault.
	Value uint64
}

// A Candidate is a goroutine that can run, or the next timer.
type Candidate struct {
	ID     uint64   // the same in every schedule
	Count  uint64   // of its earlier turns
	Sites  []uint64 // non-zero numbers for the places of what it is about to do
	Object uint64   // that it is about to use, or 0
	Timer  bool
}

// A Search makes the choices of one schedule.
type Search struct {
	plan       Plan
	random     *rand.Rand
	forced     map[uint64]uint64
	visits     map[uint64]uint64 // of the points at which the usual candidate was passed over
	priorities map[uint64]float64
	changes    []int // PCT's steps
	step       int
	passed     int       // goroutines that have passed the held site
	waited     int       // and that have passed Until while one was held
	held       Candidate // the first, if it is held Alone
	released   bool
	owed       Candidate // the one that was passed over at After
	owedIn     int       // steps
	free       []int
	focus      map[uint64]bool
	pauses     map[uint64]pause // by candidate
}

// New begins a schedule.
func New(plan Plan) *Search {
	s := &Search{
		plan: plan, random: rand.New(rand.NewPCG(plan.Seed, 0)),
		forced: map[uint64]uint64{}, visits: map[uint64]uint64{}, priorities: map[uint64]float64{},
	}
	if plan.Strategy == Focus {
		s.focus, s.pauses = map[uint64]bool{}, map[uint64]pause{}
		for _, site := range plan.Focus {
			s.focus[site] = true
		}
	}
	for _, choice := range plan.Forced {
		s.forced[choice.Point] = choice.Value
	}
	for i := 1; plan.Strategy == PCT && i < plan.Depth; i++ {
		s.changes = append(s.changes, 1+s.random.IntN(max(plan.Length, 1)))
	}
	return s
}

// Expects returns the ID of the candidate that the plan forces to run in place of the usual one, or 0.
func (s *Search) Expects(usual Candidate) uint64 {
	pending := wire.Mix(usual.ID, usual.Count)
	return s.forced[wire.Mix(pending, s.visits[pending])]
}

// Choose returns the index of the candidate to run, and, if that is not the usual one, the choice that forces it.
func (s *Search) Choose(candidates []Candidate, usual int) (int, Choice) {
	pending := wire.Mix(candidates[usual].ID, candidates[usual].Count)
	point := wire.Mix(pending, s.visits[pending])
	chosen := -1
	if id, ok := s.forced[point]; ok {
		chosen = slices.IndexFunc(candidates, func(c Candidate) bool { return c.ID == id })
	}
	s.owedIn--
	if point == s.plan.After {
		s.owed, s.owedIn = candidates[usual], s.plan.Window
	} else if s.owedIn == 0 && chosen < 0 {
		chosen = slices.IndexFunc(candidates, func(c Candidate) bool { return c.ID == s.owed.ID && c.Count == s.owed.Count })
	}
	if chosen < 0 {
		chosen = s.pick(candidates, usual)
	}
	s.ran(candidates, chosen)
	if chosen == usual {
		return chosen, Choice{}
	}
	s.visits[pending]++
	return chosen, Choice{point, candidates[chosen].ID}
}

func (s *Search) pick(candidates []Candidate, usual int) int {
	s.free = s.free[:0]
	for i, c := range candidates {
		if !s.holds(c) {
			s.free = append(s.free, i)
		}
		if s.released && c.ID == s.held.ID && c.Count == s.held.Count {
			return i
		}
	}
	if len(s.free) == 0 {
		return usual
	}
	if len(candidates) > 1 {
		s.step++
	}
	if s.plan.Strategy == Focus {
		return s.pickInFocus(candidates, usual)
	}
	if s.plan.Strategy == Usual || s.plan.Strategy == Walk {
		if slices.Contains(s.free, usual) && s.random.Float64() >= s.plan.Noise {
			return usual
		} else if s.plan.Noise == 0 {
			return s.free[0]
		}
		return s.free[s.random.IntN(len(s.free))]
	}
	best := s.highest(candidates)
	if change := slices.Index(s.changes, s.step); change >= 0 && len(candidates) > 1 {
		s.priorities[candidates[best].ID] = -float64(s.step) // below all others, also those lowered before
		best = s.highest(candidates)
	}
	return best
}

func (s *Search) holds(c Candidate) bool {
	if s.released || s.passed < s.plan.Skip || !slices.Contains(c.Sites, s.plan.Hold) {
		return false
	}
	if s.plan.Alone && s.held.ID == 0 {
		s.held = c
	}
	return !s.plan.Alone || c.ID == s.held.ID && c.Count == s.held.Count
}

func (s *Search) highest(candidates []Candidate) int {
	best, top := -1, 0.0
	for _, i := range s.free {
		priority, ok := s.priorities[candidates[i].ID]
		if !ok {
			priority = s.random.Float64()
			s.priorities[candidates[i].ID] = priority
		}
		if best < 0 || priority > top {
			best, top = i, priority
		}
	}
	return best
}

func (s *Search) ran(candidates []Candidate, chosen int) {
	runner := candidates[chosen]
	if slices.Contains(runner.Sites, s.plan.Until) && slices.ContainsFunc(candidates, func(c Candidate) bool { return c.ID != runner.ID && s.holds(c) }) {
		s.waited++
		s.released = s.waited > s.plan.Wait
	}
	if slices.Contains(runner.Sites, s.plan.Hold) {
		s.passed++
	}
	if s.plan.Strategy == POS {
		for i, c := range candidates {
			if i == chosen || c.Object != 0 && c.Object == runner.Object {
				delete(s.priorities, c.ID)
			}
		}
	}
}

// Favor gives a candidate a priority above all others, so that one which has starved does not starve again at once.
func (s *Search) Favor(id uint64) { s.priorities[id] = float64(1 + s.step) }

// Draw returns the non-zero seed by which a goroutine orders a select's cases
// or a map's keys, and, if that is not the usual one, the choice that forces it.
func (s *Search) Draw(c Candidate) (uint64, Choice) {
	point := wire.Mix(wire.Mix(c.ID, c.Count), 1<<63)
	value, forced := s.forced[point]
	if !forced {
		if s.plan.Strategy == Usual && s.random.Float64() >= s.plan.Noise {
			return point | 1, Choice{}
		}
		value = s.random.Uint64() | 1
		if s.plan.Strategy == Focus { // so that it stays when the plan is revised
			value = wire.Mix(s.plan.Seed, point) | 1
		}
	}
	return value, Choice{point, value}
}
