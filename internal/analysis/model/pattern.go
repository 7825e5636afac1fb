package model

import (
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/logging/trace"
)

// Closed is the model's word for a receive that found its channel closed.
const Closed = "closed"

// Kinds are the kinds of events, by the words that models and predicates have for them.
var Kinds = func() map[string]trace.Kind {
	named := map[string]trace.Kind{Closed: trace.Recv}
	for kind := trace.Start; kind.IsEvent(); kind++ {
		if name := kind.String(); !strings.HasPrefix(name, "kind-") {
			named[name] = kind
		}
	}
	return named
}()

// pattern reads up to the end of a line that is outside parentheses.
func (p *parser) pattern() *Pattern {
	p.skipLines()
	sequence := &Pattern{At: p.at, Operator: Sequence}
	sequence.Items = []*Pattern{p.choice()}
	for p.accept(";") && !endsEvent(p.token) {
		sequence.Items = append(sequence.Items, p.choice())
	}
	if !endsEvent(p.token) {
		p.expected(`";", "|" or the end of the line`)
	}
	return sequence
}

// group reads a pattern in parentheses, where the end of a line counts as a semicolon.
func (p *parser) group() *Pattern {
	sequence := &Pattern{At: p.at, Operator: Sequence}
	defer p.nest(p.at)()
	p.require("(")
	for p.skipLines(); len(sequence.Items) == 0 || !p.accept(")"); p.skipLines() {
		if p.class == endOfFile || p.is("}") {
			fail(p.at, `expected ")" to close the parenthesis of line %d, found %s`, sequence.At.Line, p.token)
		}
		sequence.Items = append(sequence.Items, p.choice())
		if !p.accept(";") && p.class != endOfLine && p.class != endOfFile && !p.is(")") && !p.is("}") {
			p.expected(`";", "|" or ")"`)
		}
	}
	return sequence
}

func (p *parser) choice() *Pattern {
	choice := &Pattern{At: p.at, Operator: Choice}
	choice.Items = []*Pattern{p.repeated()}
	for p.beyondLines("|") {
		p.skipLines()
		choice.Items = append(choice.Items, p.repeated())
	}
	if len(choice.Items) == 1 {
		return choice.Items[0]
	}
	return choice
}

func (p *parser) repeated() *Pattern {
	repeat := &Pattern{At: p.at, Operator: Repeat}
	repeat.Items = []*Pattern{p.primary()}
	switch {
	case p.accept("*"):
		repeat.Count = Count{0, Many}
	case p.accept("+"):
		repeat.Count = Count{1, Many}
	case p.accept("?"):
		repeat.Count = Count{0, 1}
	case p.accept("{"):
		repeat.Count = p.count(",")
		p.requireAs("}", "a count such as {3}, {1,5} or {2,}")
	default:
		return repeat.Items[0]
	}
	return repeat
}

func (p *parser) primary() *Pattern {
	pattern := &Pattern{At: p.at}
	_, isKind := Kinds[p.text]
	switch {
	case p.is("("):
		return p.group()
	case p.accept("_"):
		pattern.Operator = NoneOf
	case p.accept("..."):
		pattern.Operator, pattern.Count, pattern.Items = Repeat, Count{0, Many}, []*Pattern{{At: pattern.At, Operator: NoneOf}}
	case p.accept("nothing"):
		pattern.Operator = Sequence
	case p.accept("prefix"):
		pattern.Operator, pattern.Items = Prefix, []*Pattern{p.group()}
	case p.is("for") && p.peek().is("{"):
		fail(p.at, "expected an event such as send jobs, found a loop; repeat a pattern with * or +, as in (recv jobs; send results)*")
	case p.accept("!"):
		grouped := p.accept("(")
		pattern.Operator, pattern.Atoms = NoneOf, []*Atom{p.atom()}
		for grouped && !p.accept(")") {
			p.requireAs("|", `"|" or ")", since "!" applies to single events`)
			pattern.Atoms = append(pattern.Atoms, p.atom())
		}
	case p.class == word && !isKind && !p.peek().isName() && !p.peek().is("<-") && !p.peek().is(":"):
		pattern.Operator, pattern.Name = Named, p.advance().text
	default:
		pattern.Atoms = []*Atom{p.atom()}
	}
	return pattern
}

func (p *parser) atom() *Atom {
	kind, isKind := Kinds[p.text]
	switch {
	case p.is("<-"), p.class == word && p.peek().is("<-"):
		fail(p.at, `expected "send NAME" or "recv NAME", found Go's arrow`)
	case p.class == word && p.peek().is(":"):
		fail(p.at, "expected an event such as send jobs, found another part; give each part a line of its own")
	case p.class != word:
		p.expected("an event such as send jobs")
	case !isKind:
		fail(p.at, "unknown kind of event %s; %s", p.token, suggestKind(p.text, nil))
	}
	first := p.advance()
	a := &Atom{At: first.at, Kind: kind, Closed: first.text == Closed}
	if p.isName() && !p.is("from") && !p.is("to") && !p.is("at") && !p.is("where") {
		a.Name = p.name("a name")
	}
	if p.is("from") || p.is("to") {
		if p.is("from") && first.text != "recv" || p.is("to") && kind != trace.Send {
			fail(p.at, `only a recv has "from" and only a send has "to"; quote a name that is spelled so`)
		}
		p.advance()
		a.Peer = p.selector()
	}
	if p.accept("at") {
		a.Place = p.place()
	}
	if p.is("where") {
		if kind != trace.Mark && first.text != "send" && first.text != "recv" {
			fail(p.at, `only a mark, a send and a recv have values for "where"`)
		}
		p.advance()
		a.Where = p.expressionAfter("(")
		p.require(")")
	}
	a.Text = p.since(first)
	return a
}

// suggestKind offers the kinds and the other names that are near word.
func suggestKind(word string, others []string) string {
	if usual, ok := map[string]string{"receive": "recv", "spawn": "go"}[strings.ToLower(word)]; ok {
		return "did you mean " + usual + "?"
	}
	return suggestOr(word, slices.AppendSeq(others, maps.Keys(Kinds)),
		"expected a declared behavior, or a kind such as send, recv, closed, close, go, lock, unlock, done, wait or mark")
}
