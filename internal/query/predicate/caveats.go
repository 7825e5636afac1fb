package predicate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/lattice"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// gaps are the ways in which a run may have more order than its edges say.
type gaps struct {
	lost    bool
	foreign []history.Object // a few that uninstrumented code uses too
	joined  bool             // an edge leads from one process to another
}

func (g *gaps) observe(e *history.Event) {
	const few = 3
	// A cause in a dropped epoch is before every cut, but the capacity of a channel that was made there is lost.
	if file := e.Goroutine.Process.Trace; file.Horizon == 0 || file.Damage != "" {
		g.lost = g.lost || e.Lost
	} else {
		g.lost = g.lost || e.IsMessage() && !e.Has(trace.Direct) && e.Object.Exists() && e.Object.Class() == 0
	}
	g.lost = g.lost || e.Unplaced
	if e.Has(trace.Foreign|trace.Unsure) && !e.Folded && e.Object.Exists() && len(g.foreign) < few && e.Object.Class() != trace.ClassTimer &&
		!slices.ContainsFunc(g.foreign, func(o history.Object) bool { return o.Name() == e.Object.Name() }) {
		g.foreign = append(g.foreign, e.Object)
	}
	for i := 0; e.Kind.IsNetwork() && i < len(e.After); i++ {
		g.joined = g.joined || e.After[i].Goroutine.Process != e.Goroutine.Process
	}
}

// Caveats returns what may make the answers differ from the truth about the program. They may hold the program's text.
func (b *Bound) Caveats() (caveats []string) {
	r := b.recording
	processes, adopted := map[*history.Process]bool{}, ""
	for _, index := range b.leaves {
		g := r.Run.Goroutines[index]
		processes[g.Process], adopted = true, cmp.Or(adopted, starterOf(g))
	}
	note := func(applies bool, text string) {
		if applies {
			caveats = append(caveats, text)
		}
	}
	note(r.isLimited(), "the run has kept only its last epochs, and what came before them is not searched")
	note(slices.ContainsFunc(r.Run.Processes, (*history.Process).Running), "the program still runs, and only its events so far are searched")
	note(b.wantsValues && slices.ContainsFunc(r.Run.Processes, func(p *history.Process) bool { return p.Trace.Version == 1 }),
		"this run does not give the types of its values, so a whole number is taken for an int; record it again for Go's arithmetic on other types")
	if b.possibly != nil && b.possibly.Verdict == No {
		return slices.Concat(caveats, b.vacuousOperations(), b.coverage())
	}
	if len(b.leaves) < 2 {
		return caveats
	}
	const unseen = ", so a witness may be a state that the program cannot be in"
	var names []string
	for _, o := range r.gaps.foreign {
		names = append(names, display.Clip(o.Name(), 48))
	}
	note(r.gaps.lost, "the trace has lost the causes of some events"+unseen)
	note(len(names) > 0, "uninstrumented code also uses "+strings.Join(names, ", ")+unseen)
	note(adopted != "", "uninstrumented "+adopted+" started some of these goroutines or their ancestors"+unseen)
	note(len(processes) > 1 && !r.gaps.joined, "nothing that is recorded orders these processes"+netAdvice(r.Run))
	note(len(r.shared) > 0, "other goroutines can write "+strings.Join(slices.Sorted(maps.Keys(r.shared)), ", ")+
		"; each goroutine has the value that it saw in the replay, which in another order of events may differ")
	return caveats
}

// netAdvice says how to record connections, if some process of run was built not to.
func netAdvice(run *history.Run) string {
	for _, p := range run.Processes {
		if strings.Contains(p.Trace.Header.Narrowed, "--net=false") {
			return "; build without --net=false if they talk to each other"
		}
	}
	return ""
}

// starterOf returns the uninstrumented function that started g or one that it descends from, or "".
func starterOf(g *history.Goroutine) string {
	const generations = 100
	for i := 0; i < generations && g.Origin == history.Spawned && g.Parent != nil; i++ {
		g = g.Parent
	}
	return g.Starter()
}

// hasValue reports whether t is sure to be something other than absent in some cut.
func (t *term) hasValue() bool {
	return t.form == local || t.form == constant && isPresent(t.value) || t.slots != 0
}

// vacuousOperations names an operation that has a value in no cut, so that a "no" says nothing of it.
func (b *Bound) vacuousOperations() []string {
	const enough = 100 // of an operation's instances to look at
	for _, at := range inOrder(b.operations) {
		if instances := b.operations[at]; len(instances) <= enough && !slices.ContainsFunc(instances, b.canHaveValue) {
			e := b.errorAt(at, "")
			return []string{fmt.Sprintf("the operation at %d:%d of the predicate has a value in no cut, since its operands are never there at once", e.Line, e.Column)}
		}
	}
	return nil
}

func (b *Bound) canHaveValue(t *term) bool {
	spans, possible, seen := allowedStates{}, true, map[*term]bool{}
	var require func(t *term)
	require = func(t *term) {
		switch {
		case seen[t]:
		case t.form == constant:
			possible = possible && t.hasValue()
		case t.form == local:
			spans.require(t, isPresent)
		case t.form == total || t.operator != "":
			seen[t] = true
			for _, arg := range t.args {
				require(arg)
			}
		}
	}
	require(t)
	return possible && b.recording.lattice.Least(spans.conditions()) != nil
}

// countStates leaves out those whose next event is folded.
func (l recordedGoroutine) countStates(s lattice.Span) (count int) {
	nodes := l.Events(l.g.Index)
	for state := int(s.First); state <= int(min(s.Last, uint32(len(nodes)))); state++ {
		if state == len(nodes) || !l.isFolded(nodes[state]) {
			count++
		}
	}
	return count
}

// coverage says in how many states each variable was there to be tested.
func (b *Bound) coverage() (notes []string) {
	type tally struct{ seen, states, goroutines int }
	tallies := map[string]tally{}
	for q, t := range b.queries {
		if q.method != "" || t.form != local {
			continue
		}
		l, sum := q.goroutine.(recordedGoroutine), tallies[q.first]
		for _, s := range spansOf(t.series, isPresent) {
			sum.seen += l.countStates(s)
		}
		tallies[q.first] = tally{sum.seen, sum.states + l.countStates(lattice.Span{Last: math.MaxUint32}), sum.goroutines + 1}
	}
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[name]
		notes = append(notes, fmt.Sprintf("%s was seen in %s of the %s of %s; a variable shows only at the recorded operations of its own function",
			name, display.Number(t.seen), display.Count(t.states, "state"), display.Count(t.goroutines, "goroutine")))
	}
	return notes
}
