package predicate

import (
	"maps"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// Evidence is what makes a predicate hold in a cut.
type Evidence struct {
	Events     int // that the cut holds, without the folded ones
	Goroutines []GoroutineState
	Transit    []Step   // the messages in transit, if it asks about those
	Fields     []string // of values, those that the predicate may look at
	Chains     [][]Step // for each before that holds, an event of each stage
	// Left and Came are two of the Goroutines that were Apart in real time: one had left its state so long before the other came to its own.
	Left, Came *history.Goroutine
	Apart      time.Duration
}

// A GoroutineState is where a goroutine is in a cut.
type GoroutineState struct {
	*history.Goroutine
	Had          uint64 // events
	Ended        bool
	Latest, Next Step            // either may be none; after its last event, Next has only a Site, if it waits there
	Calls        []Step          // that are under way, the outermost first
	Vars         *captured.Value // those that the predicate names, or nil

	earlyOrLate []string // those of Vars that it showed only before or after its call into a library
	from, until uint64   // it is at one place in the user's code from having had so many events until it has had more than so many
}

// A Step is an event.
type Step struct {
	history.Ref
	Object history.Object
	Closed bool            // it found its channel closed
	Value  *captured.Value // that it sent or received, if the predicate asks for such
}

// Explain says what makes the predicate hold in a cut.
func (b *Bound) Explain(cut history.Cut) Evidence {
	r := b.recording
	clear(b.states)
	for g := range cut {
		b.states[g] = r.lattice.StateAt(cut, g)
	}
	e := Evidence{Fields: b.needs.Fields}
	for n := eventgraph.Node(1); int(n) <= r.Len(); n++ {
		if cut != nil && !r.Label(n).Folded && r.Holds(cut, n) {
			e.Events++
		}
	}
	involved := map[int]bool{}
	b.addInvolved(b.root, involved, map[*term]bool{})
	reached := func(m localState) bool { return m.owner != noGoroutine && b.states[m.owner] >= m.state }
	listed := map[eventgraph.Node]bool{}
	for _, m := range r.transit {
		if send := m.send.(recordedEvent).node; reached(m.sent) && !reached(m.received) && !listed[send] {
			listed[send], e.Transit = true, append(e.Transit, b.step(send))
		}
	}
	for _, chains := range r.chains {
		for _, index := range slices.Sorted(maps.Keys(chains)) {
			if chain := chains[index]; reached(r.stateAfter(chain[len(chain)-1])) {
				steps := make([]Step, len(chain))
				for i, n := range chain {
					steps[i] = b.step(n)
				}
				e.Chains = append(e.Chains, steps)
				break
			}
		}
	}
	for _, index := range slices.Sorted(maps.Keys(involved)) {
		e.Goroutines = append(e.Goroutines, b.stateOf(r.Run.Goroutines[index], b.states[index]))
	}
	e.findApart()
	return e
}

// addInvolved adds the goroutines whose states give a term the value that it has.
func (b *Bound) addInvolved(t *term, involved map[int]bool, seen map[*term]bool) {
	if t.owner == noGoroutine || seen[t] {
		return
	}
	seen[t] = true
	if t.form == local && !t.series.countsMessages {
		involved[t.owner] = true
	}
	args := t.args
	has := func(arg *term, v any) bool { return arg.slots == 0 && same(v, b.evaluate(arg)) }
	addsNothing := func(arg *term) bool {
		if arg.slots != 0 {
			return false
		}
		addend, whole := eval.Whole(b.evaluate(arg))
		return whole && addend == 0
	}
	switch t.form {
	case and, or: // one argument may settle it
		if i := slices.IndexFunc(args, func(arg *term) bool { return has(arg, t.form == or) }); i >= 0 {
			args = args[i : i+1]
		}
	case total: // those that add nothing count only if all do so
		if some := slices.DeleteFunc(slices.Clone(args), addsNothing); len(some) > 0 {
			args = some
		}
	}
	for _, arg := range args {
		b.addInvolved(arg, involved, seen)
	}
}

func (b *Bound) step(n eventgraph.Node) Step {
	if n == eventgraph.None {
		return Step{}
	}
	s := Step{Ref: b.recording.Ref(n), Object: b.recording.Object(n), Closed: b.recording.Label(n).Flags&trace.Closed != 0}
	if b.wantsMessages {
		s.Value = b.recording.messageOf(n)
	}
	return s
}

func (b *Bound) stateOf(g *history.Goroutine, state uint32) GoroutineState {
	r := b.recording
	s, nodes := GoroutineState{Goroutine: g, Had: r.seqAt(g, state)}, r.Events(g.Index)
	l := recordedGoroutine{r, g}
	for _, n := range slices.Backward(nodes[:state]) {
		if !l.isFolded(n) {
			s.Latest, s.Ended = b.step(n), l.hasEnded(n)
			break
		}
	}
	vars, next := r.values.Variables(g, s.Had), state
	s.from, s.until = s.Had, s.Had
	if state > 0 && l.isInLibrary(state-1) {
		s.from = r.seqAt(g, l.stretchAt(state-1).begin)
	}
	if l.isInLibrary(state) {
		in := l.stretchAt(state)
		vars, s.earlyOrLate = in.variables(state)
		s.until = r.seqAt(g, min(in.end, uint32(len(nodes))))
		if _, site := l.nextOperation(state); state >= in.quiet && !g.IsLibrary() && !r.isNamed(site) {
			next = in.end
		}
	}
	if int(next) < len(nodes) {
		s.Next = Step{Ref: r.Ref(nodes[next]), Object: r.Object(nodes[next])}
	} else if g.Block != nil {
		s.Next.Site = g.Block.Site
	}
	var open []eventgraph.Node
	for _, n := range nodes[:state] {
		open = r.afterEvent(open, n, nil)
	}
	for _, n := range open {
		s.Calls = append(s.Calls, b.step(n))
	}
	if vars != nil && len(vars.Keys) > 0 {
		s.Vars = vars
	}
	return s
}

// isNamed reports whether the predicate asks who is at a site.
func (r *recording) isNamed(site *trace.Site) bool {
	for _, s := range r.selections {
		if s.sites[site] {
			return true
		}
	}
	return false
}

// findApart uses the times that the trace has: those of calls, of waits, and of every so many other events.
func (e *Evidence) findApart() {
	const enough = 100
	type stay struct{ came, left int64 } // no sooner, and no later; 0 if that is not known
	stays := make([]stay, min(len(e.Goroutines), enough))
	for i := range stays {
		s := e.Goroutines[i]
		cursor := s.Process.Trace.Cursor(s.Number())
		for r := cursor.Next(); r != nil && stays[i].left == 0; r = cursor.Next() {
			if r.Seq < s.from {
				stays[i].came = max(stays[i].came, r.Time)
			} else if r.Seq > s.until || r.Seq == s.until && r.Kind.IsEvent() {
				stays[i].left = r.Time
			}
		}
	}
	for i, first := range stays {
		for j, second := range stays {
			left, came := e.Goroutines[i].Goroutine, e.Goroutines[j].Goroutine
			if gap := time.Duration(second.came - first.left); first.left != 0 && left.Process == came.Process && gap > e.Apart {
				e.Left, e.Came, e.Apart = left, came, gap
			}
		}
	}
}
