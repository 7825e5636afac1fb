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

// A spelling is what the label of an event says of its letter.
type spelling struct {
	letter      automaton.Letter
	conditional bool // the letter depends on the event's peer or values too
	atoms       []int32
	watched     bool
	watchedIf   []*model.Atom
	ignoredIf   []*model.Atom
	events      int
}

// A speller gives each event of the members its letter.
type speller struct {
	*binder
	peers map[*model.Selector]map[*history.Goroutine]bool
	fit   []int32
}

// spell decides which events are watched: those of a kind and a name that a
// pattern mentions or that "watch" describes, unless "ignore" does.
func (b *binder) spell() {
	s := &speller{binder: b, peers: map[*model.Selector]map[*history.Goroutine]bool{}}
	for _, a := range slices.Concat(b.alphabet.Atoms, b.model.Watched, b.model.Ignored) {
		s.checkAtom(a)
	}
	spellings := make([]*spelling, len(b.labels))
	for _, m := range b.members {
		m.letters = make([]automaton.Letter, len(m.lane))
		for i, n := range m.lane {
			spelled := spellings[b.graph.LabelNumber(n)]
			if spelled == nil {
				spelled = s.spelling(b.label(n))
				spellings[b.graph.LabelNumber(n)] = spelled
			}
			m.letters[i] = spelled.letter
			if spelled.conditional {
				m.letters[i] = s.letter(spelled, n)
			}
			if m.letters[i] != automaton.Unwatched {
				b.watched++
				spelled.events++
			}
		}
	}
	for _, r := range b.model.Required {
		s.require(r)
	}
	s.noteDoubts(spellings)
	s.noteUnused()
}

// noteUnused names the atoms that no event fits, since a slip in an optional one would else go unseen.
func (s *speller) noteUnused() {
	const most = 5
	var unused []string
	for _, a := range s.alphabet.Unused() {
		unused = append(unused, display.Clip(a.Text, sourceWidth))
	}
	if len(unused) > 0 && s.watched > 0 {
		s.note("no goroutine of %s did any of: %s", s.model.Root.Name, enumerate(unused[:min(len(unused), most)], len(unused) > most))
	}
}

func isClosed(label *eventgraph.Label) bool {
	return label.Kind == trace.Recv && label.Flags&trace.Closed != 0
}

// namesOf returns what an event's own line calls its operand, and what its object is called where it is made.
func namesOf(label *eventgraph.Label) [2]string {
	if label.Object.Exists() {
		return [2]string{label.Site.Name, label.Object.Name()}
	}
	return [2]string{label.Site.Name, ""}
}

func isCalled(label *eventgraph.Label, name model.Name) bool {
	names := namesOf(label)
	return name.Text == "" || answers(names[0], name) || answers(names[1], name)
}

// mentions reports whether the events of label have the kind and the name of a.
func mentions(a *model.Atom, label *eventgraph.Label) bool {
	return a.Kind == label.Kind && a.Closed == isClosed(label) && isCalled(label, a.Name)
}

func isConditional(a *model.Atom) bool { return a.Peer != nil || a.Where != nil }

func (s *speller) spelling(label *eventgraph.Label) *spelling {
	spelled := new(spelling)
	s.spend(len(s.alphabet.Atoms))
	for number, a := range s.alphabet.Atoms {
		if mentions(a, label) {
			spelled.watched = true
			if isAt(label.Site, a.Place) && (label.Flags&trace.Panicked == 0 || a.Kind == trace.Return) {
				spelled.atoms, spelled.conditional = append(spelled.atoms, int32(number)), spelled.conditional || isConditional(a)
			}
		}
	}
	describing := func(atoms []*model.Atom) []*model.Atom {
		return slices.DeleteFunc(slices.Clone(atoms), func(a *model.Atom) bool { return !mentions(a, label) || !isAt(label.Site, a.Place) })
	}
	spelled.watchedIf, spelled.ignoredIf = describing(s.model.Watched), describing(s.model.Ignored)
	spelled.conditional = spelled.conditional || slices.ContainsFunc(slices.Concat(spelled.watchedIf, spelled.ignoredIf), isConditional)
	if !spelled.conditional {
		spelled.letter = s.letter(spelled, eventgraph.None)
	}
	return spelled
}

func (s *speller) letter(spelled *spelling, n eventgraph.Node) automaton.Letter {
	holds := func(a *model.Atom) bool { return s.holds(a, n) }
	if !spelled.watched && !slices.ContainsFunc(spelled.watchedIf, holds) || slices.ContainsFunc(spelled.ignoredIf, holds) {
		return automaton.Unwatched
	}
	s.fit = s.fit[:0]
	for _, number := range spelled.atoms {
		if holds(s.alphabet.Atoms[number]) {
			s.fit = append(s.fit, number)
		}
	}
	return s.alphabet.Letter(s.fit)
}

// holds reports whether an event has the peer and the values that a asks for.
func (s *speller) holds(a *model.Atom, n eventgraph.Node) bool {
	s.spend(1)
	if a.Peer != nil {
		if mate := s.graph.Mate(n); mate == eventgraph.None || !s.peers[a.Peer][s.graph.Goroutine(mate)] {
			return false
		}
	}
	return a.Where == nil || s.satisfies(n, a.Where)
}

func (s *speller) checkAtom(a *model.Atom) {
	s.checkPlace(a.Place)
	if a.Peer != nil {
		s.peers[a.Peer] = map[*history.Goroutine]bool{}
		for _, g := range s.selector(a.Peer) {
			s.peers[a.Peer][g] = true
		}
	}
	s.spend(len(s.labels))
	if slices.ContainsFunc(s.labels, func(label *eventgraph.Label) bool { return mentions(a, label) }) {
		return
	}
	var alike, all []string
	called := a.Name.Text == ""
	for _, label := range s.labels {
		if a.Kind == trace.Recv && label.Kind == trace.Recv && !a.Closed && isCalled(label, a.Name) {
			s.note("%s: every such receive found its channel closed, which a model calls %q", a.At, strings.TrimSpace(model.Closed+" "+a.Name.Text))
		}
		names := namesOf(label)
		for _, name := range slices.DeleteFunc(names[:], func(name string) bool { return name == "" }) {
			all = append(all, name)
			if label.Kind == a.Kind {
				alike = append(alike, name)
			}
		}
		called = called || isCalled(label, a.Name)
	}
	if len(alike) == 0 && a.Kind != trace.Mark {
		alike = all
	}
	if !called {
		s.absent(a.Name, nounOf(a.Kind), a.Name.Text, alike)
	}
	if a.Kind == trace.Call || a.Kind == trace.Return {
		s.note("%s: this run has no %s; calls are recorded only with --calls", a.At, a.Text)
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

// noteDoubts says what the match could not see.
func (s *speller) noteDoubts(spellings []*spelling) {
	var unsure, lost, foreign int
	for number, spelled := range spellings {
		switch label := s.labels[number]; {
		case spelled == nil:
		case label.Lost:
			lost += spelled.events
		case label.Flags&trace.Unsure != 0:
			unsure += spelled.events
		case label.Flags&trace.Foreign != 0 && label.Object.Exists() && label.Object.Class() == trace.ClassChannel:
			foreign += spelled.events
		}
	}
	name := s.model.Root.Name
	if unsure+foreign > 0 {
		s.note("%s watches %s on channels that uninstrumented code also uses; their peers and their order across goroutines are unsure",
			name, display.Count(unsure+foreign, "event"))
	}
	if lost > 0 {
		s.note("%s watches %s whose cause the trace does not hold", name, display.Count(lost, "event"))
	}
	if s.watched == 0 {
		s.note("%s watches no event of this run", name)
	}
}
