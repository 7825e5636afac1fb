package match

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/query/match/automaton"
	"github.com/ddgen/ddgen/logging/trace"
)

// A labelInfo is what all the events with one label have in common: the atoms that they may fit, and usually their symbol.
type labelInfo struct {
	symbol      automaton.Symbol
	conditional bool // the symbol depends on the event's peer or values too
	atoms       []int32
	watched     bool
	watchedIf   []*model.Atom
	ignoredIf   []*model.Atom
	events      int
}

// classify gives each event of the model's goroutines its symbol in the alphabet of the automata. It
// watches those of a kind and a name that a pattern mentions or that "watch" describes, unless "ignore" does.
func (b *binder) classify() {
	for _, a := range slices.Concat(b.alphabet.Atoms, b.model.Watched, b.model.Ignored) {
		b.checkAtom(a)
	}
	infos := make([]*labelInfo, len(b.labels))
	for _, m := range b.goroutines {
		m.symbols = make([]automaton.Symbol, len(m.events))
		for i, n := range m.events {
			info := infos[b.graph.LabelNumber(n)]
			if info == nil {
				info = b.labelInfo(b.label(n))
				infos[b.graph.LabelNumber(n)] = info
			}
			m.symbols[i] = info.symbol
			if info.conditional {
				m.symbols[i] = b.symbol(info, n)
			}
			if m.symbols[i] != automaton.Unwatched {
				b.watched++
				info.events++
			}
		}
	}
	for _, r := range b.model.Required {
		b.require(r)
	}
	b.noteCaveats(infos)
	b.noteUnused()
}

// noteUnused names the atoms that no event fits, since a slip in an optional one would else go unseen.
func (b *binder) noteUnused() {
	const most = 5
	var unused []string
	for _, a := range b.alphabet.Unused() {
		unused = append(unused, display.Clip(a.Text, sourceWidth))
	}
	if len(unused) > 0 && b.watched > 0 {
		b.note("no goroutine of %s did any of: %s", b.model.Root.Name, enumerate(unused[:min(len(unused), most)], len(unused) > most))
	}
}

func isClosed(label *eventgraph.Label) bool {
	return label.Kind == trace.Recv && label.Flags&trace.Closed != 0
}

// namesOf returns what an event's own line calls its operand, and what its object is called where it is made.
// A lock is not made, and has the name of its first use, even if that is in a dependency which the user's code shares it with.
func namesOf(label *eventgraph.Label) [2]string {
	switch o := label.Object; {
	case isShared(o) && !o.Made() && model.InDependency(o.Site()):
		return [2]string{label.Site.Name, o.Site().Name}
	case o.Exists():
		return [2]string{label.Site.Name, o.Name()}
	}
	return [2]string{label.Site.Name, ""}
}

func isCalled(label *eventgraph.Label, name model.Name) bool {
	names := namesOf(label)
	return name.Text == "" || goesBy(names[0], name) || goesBy(names[1], name)
}

func isConditional(a *model.Atom) bool { return a.Peer != nil || a.Where != nil }

func (b *binder) labelInfo(label *eventgraph.Label) *labelInfo {
	info := new(labelInfo)
	b.spend(len(b.alphabet.Atoms))
	for number, a := range b.alphabet.Atoms {
		if b.mentions(a, label) {
			info.watched = true
			if isAt(label.Site, a.Place) && (label.Flags&trace.Panicked == 0 || a.Kind == trace.Return) {
				info.atoms, info.conditional = append(info.atoms, int32(number)), info.conditional || isConditional(a)
			}
		}
	}
	describing := func(atoms []*model.Atom) []*model.Atom {
		return slices.DeleteFunc(slices.Clone(atoms), func(a *model.Atom) bool { return !b.mentions(a, label) || !isAt(label.Site, a.Place) })
	}
	info.watchedIf, info.ignoredIf = describing(b.model.Watched), describing(b.model.Ignored)
	info.conditional = info.conditional || slices.ContainsFunc(slices.Concat(info.watchedIf, info.ignoredIf), isConditional)
	if !info.conditional {
		info.symbol = b.symbol(info, eventgraph.None)
	}
	return info
}

func (b *binder) symbol(info *labelInfo, n eventgraph.Node) automaton.Symbol {
	holds := func(a *model.Atom) bool { return b.holds(a, n) }
	if !info.watched && !slices.ContainsFunc(info.watchedIf, holds) || slices.ContainsFunc(info.ignoredIf, holds) {
		return automaton.Unwatched
	}
	b.fit = b.fit[:0]
	for _, number := range info.atoms {
		if holds(b.alphabet.Atoms[number]) {
			b.fit = append(b.fit, number)
		}
	}
	return b.alphabet.Symbol(b.fit)
}

// holds reports whether an event has the peer and the values that a asks for.
func (b *binder) holds(a *model.Atom, n eventgraph.Node) bool {
	b.spend(1)
	if a.Peer != nil {
		if mate := b.graph.Mate(n); mate == eventgraph.None || !b.ordering[b.graph.LabelNumber(mate)] || !b.peers[a.Peer][b.graph.Goroutine(mate)] {
			return false
		}
	}
	return a.Where == nil || b.satisfies(n, a.Where)
}

func (b *binder) checkAtom(a *model.Atom) {
	b.checkPlace(a.Place)
	if a.Peer != nil {
		b.peers[a.Peer] = map[*history.Goroutine]bool{}
		for _, g := range b.selector(a.Peer) {
			b.peers[a.Peer][g] = true
		}
	}
	b.spend(len(b.labels))
	if slices.ContainsFunc(b.labels, func(label *eventgraph.Label) bool { return b.mentions(a, label) }) {
		return
	}
	var alike, all []string
	called := a.Name.Text == ""
	for number, label := range b.labels {
		answers := b.answersTo(label, a)
		if !answers && !b.seen[number] {
			continue
		}
		if a.Kind == trace.Recv && label.Kind == trace.Recv && !a.Closed && answers {
			b.note("%s: every such receive found its channel closed, which a model calls %q", a.At, strings.TrimSpace(model.Closed+" "+a.Name.Text))
		}
		names := namesOf(label)
		for _, name := range slices.DeleteFunc(names[:], func(name string) bool { return name == "" }) {
			all = append(all, name)
			if label.Kind == a.Kind {
				alike = append(alike, name)
			}
		}
		called = called || answers
	}
	if len(alike) == 0 && a.Kind != trace.Mark {
		alike = all
	}
	if !called {
		b.absent(a.Name, nounOf(a.Kind), a.Name.Text, alike)
	}
	if a.Kind == trace.Call || a.Kind == trace.Return {
		b.note("%s: this run has no %s; calls are recorded only with --calls", a.At, a.Text)
	}
}

func nounOf(kind trace.Kind) string {
	switch kind {
	case trace.Mark:
		return "mark"
	case trace.Go, trace.Call, trace.Return:
		return "function"
	case trace.Send, trace.Recv, trace.Close, trace.Make:
		return "channel"
	}
	return "object"
}

// noteCaveats says what the match could not see.
func (b *binder) noteCaveats(infos []*labelInfo) {
	var unsure, lost int
	for number, info := range infos {
		switch label := b.labels[number]; {
		case info == nil:
		case label.Lost:
			lost += info.events
		case label.Flags&trace.Unsure != 0, label.Flags&trace.Foreign != 0 && label.Object.Exists() && label.Object.Class() == trace.ClassChannel:
			unsure += info.events
		}
	}
	name := b.model.Root.Name
	if unsure > 0 {
		b.note("%s watches %s on channels that uninstrumented code also uses; their peers and their order across goroutines are unsure",
			name, display.Count(unsure, "event"))
	}
	if lost > 0 {
		b.note("%s watches %s whose cause the trace does not hold", name, display.Count(lost, "event"))
	}
	if b.watched == 0 {
		b.note("%s watches no event of this run", name)
	}
}
