package predicate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/lattice"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/readout"
	"github.com/ddgen/ddgen/internal/run/rerun"
)

// Options steer the questions about a run. The zero value is ready to use.
type Options struct {
	rerun.Consent
	From     history.Cut                      // only the cuts that hold this one count
	Budget   time.Duration                    // of each question, where it takes a search; the default is DefaultBudget
	Cuts     uint64                           // how many a search may visit; the default is DefaultCuts
	NoReplay bool                             // never run the program, and use only the values that are kept
	Note     func(format string, args ...any) // tells the user something; may be nil
}

// The default budget.
const (
	DefaultBudget = 10 * time.Second
	DefaultCuts   = 10_000_000
)

// A Bound is a predicate that is ready for questions about one run. It must be used by one goroutine at a time.
type Bound struct {
	// Options may be changed between questions, but then only Budget and Cuts have any effect.
	Options

	*compiler     // of root
	root          *term
	leaves        []int // the goroutines that it depends on
	wantsMessages bool
	wantsValues   bool          // of messages or of variables
	uncertainty   *unknownValue // why a "no" cannot be trusted
	clauses       []clause
	possibly      *Answer
}

// An Answer says whether a predicate holds possibly, or definitely.
type Answer struct {
	Verdict Verdict
	Witness history.Cut // a cut in which it holds, for Yes; Definitely has none if Possibly ran out
	Why     string      // for Unknown; it may hold the program's text
	Visited uint64      // how many cuts a search had to visit
	RanOut  bool        // it is Unknown because of the budget
}

// Bind works out the predicate for each goroutine of a run. If it names variables
// or the values of messages, that replays the processes concerned, unless their values are kept.
func (p *Predicate) Bind(run *history.Run, options Options) (*Bound, error) {
	return p.bind(run, options, nil)
}

// bind is Bind, but leaves out the incidental order unless that is nil.
func (p *Predicate) bind(run *history.Run, options Options, incidental *incidentalOrder) (*Bound, error) {
	r, err := newRecording(run, p.needs, incidental)
	if err != nil {
		return nil, err
	}
	var goroutines, libraries []goroutine
	for _, g := range run.Goroutines {
		if g.IsLibrary() {
			libraries = append(libraries, recordedGoroutine{r, g})
		} else {
			goroutines = append(goroutines, recordedGoroutine{r, g})
		}
	}
	b := &Bound{Options: options, compiler: p.newCompiler(goroutines, r.messages, r.Len())}
	b.recording, b.states, b.libraries = r, make([]uint32, len(run.Goroutines)), libraries
	needs, err := p.analyze(func(name string) bool { return b.goroutineIndex[name] != nil })
	if err != nil {
		return nil, err
	}
	b.wantsMessages, b.wantsValues = needs.Messages, needs.Messages || len(needs.Variables) > 0
	r.values = readout.Open(run, readout.Options{Variables: needs.Variables, Messages: needs.Messages, NoReplay: options.NoReplay, Consent: options.Consent, Note: options.Note})
	r.lattice = lattice.New(r.Graph, options.From)
	b.root, err = b.compileRoot()
	err = cmp.Or(r.failure, err)
	if err != nil {
		return nil, err
	}
	b.uncertainty = firstUnknown(b.root)
	b.sample(b.root, map[*term][]any{})
	if err := b.fault(); err != nil {
		return nil, err
	}
	for _, changes := range changesOf(b.root) {
		b.leaves = append(b.leaves, changes.Goroutine)
	}
	return b, nil
}

// At says whether the predicate holds in one cut, in which each goroutine has had count events.
// It asks only about the goroutines that the predicate depends on.
func (b *Bound) At(count func(*history.Goroutine) uint64) (Verdict, error) {
	for _, index := range b.leaves {
		g := b.recording.Run.Goroutines[index]
		b.states[index] = uint32(b.recording.Held(index, count(g)))
	}
	v := b.evaluate(b.root)
	if b.recording.failure != nil {
		return Unknown, b.recording.failure
	}
	b.uncertainty = cmp.Or(b.uncertainty, asUnknown(v))
	return b.verdictOf(v)
}

// Width returns how many goroutines the predicate depends on, which is what [Bound.At] costs.
func (b *Bound) Width() int { return len(b.leaves) }

// WhyUnknown says why a verdict of [Bound.At] may be Unknown, or returns "". It may hold the program's text.
func (b *Bound) WhyUnknown() string {
	if b.uncertainty == nil {
		return ""
	}
	return b.uncertainty.why
}

// evaluate works out a term in the cut that b.states holds, with a fresh allowance of steps.
func (b *Bound) evaluate(t *term) any {
	b.steps = 50_000_000 + b.maxTerms
	return b.value(t)
}

// meets returns the test of whether a cut meets all of a clause. It notes any unknown value that comes up.
func (b *Bound) meets(c clause) func(history.Cut) bool {
	watched := sync.OnceValue(c.changes)
	return func(cut history.Cut) bool {
		for _, changes := range watched() {
			b.states[changes.Goroutine] = b.recording.lattice.StateAt(cut, changes.Goroutine)
		}
		var unsettled *unknownValue
		for _, d := range c {
			v := condition(b.evaluate(d.term), d.at)
			if unknown := asUnknown(v); unknown != nil {
				unsettled = unknown
			} else if !d.accepts(v) {
				return false
			}
		}
		if unsettled != nil && (b.uncertainty == nil || b.uncertainty.at == nil) {
			b.uncertainty = unsettled
		}
		return unsettled == nil
	}
}

func (c clause) changes() []lattice.Changes {
	terms := make([]*term, len(c))
	for i, d := range c {
		terms[i] = d.term
	}
	return changesOf(terms...)
}

func (b *Bound) newBudget() *lattice.Budget {
	return &lattice.Budget{Deadline: time.Now().Add(cmp.Or(b.Budget, DefaultBudget)), Cuts: cmp.Or(b.Cuts, DefaultCuts)}
}

// Possibly says whether the predicate holds in any consistent cut, and finds the first that it can.
// For a conjunction of conditions that are each on one goroutine, that is the least.
func (b *Bound) Possibly() (Answer, error) {
	if b.possibly != nil && !b.possibly.RanOut {
		return *b.possibly, nil
	}
	l, budget := b.recording.lattice, b.newBudget()
	var witness history.Cut
	var single []lattice.Local
	var hard []clause
	var ranOut error
	offer := func(cut history.Cut, err error) {
		ranOut = cmp.Or(ranOut, err)
		if cut != nil && (witness == nil || l.Earlier(cut, witness)) {
			witness = cut
		}
	}
	b.clauses = nil
	for i, c := range clausesOf(requirement{term: b.root, truth: true}) {
		switch p := planOf(c); {
		case p.pure && len(p.conditions) == 1:
			single = append(single, p.conditions[0])
		case i > 0 && time.Now().After(budget.Deadline):
			offer(nil, lattice.ErrTime)
		default:
			cut, refuted := b.solve(c, p, budget)
			if refuted {
				continue
			} else if cut == nil {
				hard = append(hard, c)
			}
			offer(cut, nil)
		}
		b.clauses = append(b.clauses, c)
	}
	offer(l.First(single), nil)
	// Each search gets a share of what is left, so that one wide lattice does not starve the others.
	for i, c := range hard {
		share := *budget
		share.Deadline = time.Now().Add(time.Until(budget.Deadline) / time.Duration(min(len(hard)-i, 4)))
		if witness != nil { // only an earlier one is of any use now
			share.Cuts = min(share.Cuts, share.Visited+10_000)
		}
		if witness == nil || time.Now().Before(budget.Deadline) {
			offer(l.Search(c.changes(), b.meets(c), &share))
		}
		budget.Visited = share.Visited
		if ranOut != nil && (budget.Visited >= budget.Cuts || time.Now().After(budget.Deadline)) {
			break
		}
	}
	answer, err := b.conclude(witness != nil, ranOut, budget)
	if err == nil && answer.Verdict == Unknown && ranOut == nil && b.unsearched() == "" && b.isFalseAnyway() {
		answer.Verdict, answer.Why = No, ""
	}
	answer.Witness = witness
	if err == nil {
		b.possibly = &answer
	}
	return answer, err
}

// isFalseAnyway reports whether the predicate would be false in every cut whatever its unknown values were.
// That is so where one goroutine's condition guards what might panic in another's.
func (b *Bound) isFalseAnyway() bool {
	for _, c := range clausesOf(requirement{term: b.root, truth: true, allowUnknown: true}) {
		locals := slices.DeleteFunc(slices.Clone(c), func(d requirement) bool { return d.form != local })
		if b.recording.lattice.Least(planOf(locals).conditions) != nil {
			return false
		}
	}
	return true
}

// solve tries what takes polynomial time. With neither a cut nor a refutation, the clause needs a search.
func (b *Bound) solve(c clause, p plan, budget *lattice.Budget) (cut history.Cut, refuted bool) {
	l, meets := b.recording.lattice, b.meets(c)
	cut = l.Least(p.conditions)
	if cut == nil || p.pure || meets(cut) {
		return cut, cut == nil
	}
	for _, goal := range p.goals {
		if cut, err := l.Sum(p.conditions, goal, budget); err == nil && (cut == nil || meets(cut)) {
			return cut, cut == nil
		}
	}
	return nil, false
}

func (b *Bound) conclude(holds bool, ranOut error, budget *lattice.Budget) (Answer, error) {
	answer := Answer{Visited: budget.Visited}
	switch err := cmp.Or(b.recording.failure, b.fault()); {
	case err != nil:
		return answer, err
	case holds:
		answer.Verdict = Yes
	case ranOut != nil:
		answer.Verdict, answer.RanOut, answer.Why = Unknown, true, fmt.Sprintf("the search stopped after %s: %v", display.Count(budget.Visited, "cut"), ranOut)
		if errors.Is(ranOut, lattice.ErrTime) {
			answer.Why = fmt.Sprintf("the budget of %v ran out", cmp.Or(b.Budget, DefaultBudget))
			if budget.Visited > 0 {
				answer.Why += " after " + display.Count(budget.Visited, "cut")
			}
		}
	case b.uncertainty != nil:
		answer.Verdict, answer.Why = Unknown, b.uncertainty.why
	case b.unsearched() != "":
		answer.Verdict, answer.Why = Unknown, b.unsearched()
	}
	return answer, nil
}

// Definitely says whether the predicate comes to hold in every order in which the run's events could have happened.
// Its witness is that of [Bound.Possibly].
func (b *Bound) Definitely() (Answer, error) {
	if b.possibly == nil {
		if _, err := b.Possibly(); err != nil {
			return Answer{}, err
		}
	}
	if b.possibly.Verdict != Yes && !b.possibly.RanOut {
		return Answer{Verdict: b.possibly.Verdict, Why: b.possibly.Why}, nil
	}
	budget := b.newBudget()
	holds, ranOut := b.unavoidable(budget)
	answer, err := b.conclude(holds, ranOut, budget)
	if holds {
		answer.Witness = b.possibly.Witness
	}
	return answer, err
}

func (b *Bound) unavoidable(budget *lattice.Budget) (bool, error) {
	l, whole := b.recording.lattice, clause{{term: b.root, truth: true}}
	meets := b.meets(whole)
	if meets(l.Bottom()) || meets(l.Top()) {
		return true, nil
	}
	var single []lattice.Local
	var conjunctions [][]lattice.Local
	others := 0
	for _, c := range b.clauses {
		switch p := planOf(c); {
		case !p.pure:
			others++
		case len(p.conditions) == 1:
			single = append(single, p.conditions[0])
		default:
			conjunctions = append(conjunctions, p.conditions)
		}
	}
	if l.First(single) != nil {
		return true, nil
	}
	for i, conditions := range conjunctions {
		if i > 0 && time.Now().After(budget.Deadline) {
			return false, lattice.ErrTime
		}
		if l.Unavoidable(conditions) {
			return true, nil
		}
	}
	if others == 0 && len(conjunctions) <= 1 {
		return false, nil
	}
	// Each of several clauses may be avoidable, and yet not all at once.
	avoidable, err := l.Avoidable(whole.changes(), meets, budget)
	return !avoidable && err == nil, err
}
