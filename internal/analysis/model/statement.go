package model

import "slices"

// block reads statements in braces. m is nil unless they are the body of a model.
func (p *parser) block(m *Model) (body []*Statement) {
	opening := p.at
	defer p.nest(opening)()
	p.require("{")
	for p.skipLines(); !p.accept("}"); p.skipLines() {
		switch {
		case p.class == endOfFile:
			fail(p.at, `expected "}" to close the block of line %d, found %s`, opening.Line, p.token)
		case m != nil && p.keyword("watch"):
			m.Watched = append(m.Watched, list(p, p.atom)...)
		case m != nil && p.keyword("ignore"):
			if p.keyword(Libraries) {
				m.IgnoresLibraries = true
			} else {
				m.Ignored = append(m.Ignored, list(p, p.atom)...)
			}
		case m != nil && p.isRequirement():
			m.Required = append(m.Required, p.requirement())
		default:
			body = append(body, p.statement())
		}
		if !p.accept(";") && p.class != endOfLine && p.class != endOfFile && !p.is("}") {
			p.expected(`the end of the line or "}"`)
		}
	}
	if len(body) == 0 {
		fail(opening, "expected a part in this block, as in: all worker: recv jobs")
	}
	return body
}

// keyword takes a word unless it is the name of a goroutine, as in "all: send c".
func (p *parser) keyword(text string) bool {
	if !p.is(text) {
		return false
	}
	next := p.peek()
	return !next.is(":") && !next.is(",") && p.accept(text)
}

// isRequirement tells one from a goroutine or an event that is called require.
func (p *parser) isRequirement() bool {
	return p.is("require") && p.peek().isName() && !slices.ContainsFunc([]string{"as", "at", "in", "except"}, p.peek().is)
}

func (p *parser) requirement() *Requirement {
	p.advance()
	first := p.token
	r := &Requirement{Set: p.set()}
	r.Heading = p.since(first)
	p.requireAs(":", `":" after the goroutines, as in: require worker: send results`)
	r.Atoms = list(p, p.atom)
	return r
}

func (p *parser) statement() *Statement {
	s := &Statement{At: p.at}
	switch {
	case p.keyword("watch"), p.keyword("ignore"):
		fail(s.At, "watch and ignore belong directly within a model")
	case p.isRequirement():
		fail(s.At, "require belongs directly within a model")
	case p.keyword("then"):
		s.Form = Then
	case p.keyword("for"):
		s.Form, s.Count = Loop, Count{0, Many}
		if p.class == number {
			s.Count = p.count("..")
		}
		s.Body = []*Statement{p.event()}
	case p.keyword("maybe"):
		s.Form, s.Count, s.Body = Loop, Count{0, 1}, []*Statement{p.event()}
	case p.keyword("either"):
		s.Form, s.Body = Either, []*Statement{p.event()}
		for p.beyondLines("or") {
			s.Body = append(s.Body, p.event())
		}
		if len(s.Body) == 1 {
			p.expected(`"or"`)
		}
	case p.is("{") || p.class == word && endsEvent(p.peek()):
		return p.event()
	case p.isName() || p.class == number:
		s.Form, s.Part = Act, p.part()
	default:
		p.expected("a part such as main: send jobs, an event, for, maybe, either or then")
	}
	return s
}

func endsEvent(t token) bool {
	return t.is("{") || t.is("}") || t.is(";") || t.class == endOfLine || t.class == endOfFile
}

// event reads a block, a name and a block, or the name of a declared event.
func (p *parser) event() *Statement {
	s := &Statement{At: p.at, Form: Event}
	if !p.is("{") {
		if p.class != word {
			p.expected(`"{" or the name of an event`)
		}
		s.Name = p.identifier("event")
	}
	if p.is("{") {
		s.Body = p.block(nil)
	} else {
		s.Form = use
	}
	return s
}

func (p *parser) part() *Part {
	first, part := p.token, &Part{At: p.at}
	switch {
	case p.class == number:
		part.Count = p.count("..")
	case p.keyword("some"):
		part.Count = Count{1, Many}
	case p.keyword("any"):
		part.Count = Count{0, Many}
	case p.keyword("each"):
		part.All, part.Count = true, Count{0, Many}
	default:
		p.keyword("all")
		part.All, part.Count = true, Count{1, Many}
	}
	part.Set = p.set()
	part.Heading = p.since(first)
	if p.accept("as") {
		part.Name = p.identifier("part")
	}
	if _, isKind := Kinds[first.text]; isKind && first.class == word && !p.is(":") {
		fail(first.at, "expected goroutines and a colon before this event; to go on with a pattern on another line, put it in parentheses")
	}
	p.requireAs(":", `":" after the goroutines, as in: all worker: recv jobs`)
	part.Pattern = p.pattern()
	return part
}

func (p *parser) set() *Set {
	s := &Set{Include: list(p, p.placedSelector)}
	if p.accept("except") {
		s.Exclude = list(p, p.placedSelector)
	}
	return s
}

// placedSelector reads a selector that may name the line of a go statement.
func (p *parser) placedSelector() *Selector {
	s := p.selector()
	if p.accept("at") {
		s.Place = p.place()
	}
	return s
}

func (p *parser) selector() *Selector {
	s := &Selector{Others: p.is("others"), Name: p.name("a goroutine's function, test or id")}
	if p.accept("in") {
		s.Process = p.name("a process")
	}
	return s
}

func (p *parser) name(what string) Name {
	if !p.isName() || p.text == "" {
		p.expected(what)
	}
	t := p.advance()
	return Name{t.at, t.text, t.class == quoted}
}

func (p *parser) place() Place {
	const what = "a file and a line, as in main.go:12"
	file := p.name(what)
	if !p.accept(":") || p.class != number {
		p.expected(what)
	}
	return Place{file, p.number()}
}
