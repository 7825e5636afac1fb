package model

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
)

const (
	maxFile    = 4 << 20 // bytes
	maxNesting = 100     // of blocks, parentheses and uses of names
	maxNumber  = 1_000_000_000
)

// Read reads the model file at path.
func Read(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, string(text))
}

// Parse reads the text of a model file that has that name. A fault in it is an [*Error].
func Parse(name, text string) (_ *File, err error) {
	if len(text) > maxFile {
		return nil, fmt.Errorf("%s: not a model: it is larger than %d MiB", name, maxFile>>20)
	}
	defer catch(&err)
	p := newParser(name, text)
	for p.skipLines(); p.class != endOfFile; p.skipLines() {
		p.declaration()
		if p.class != endOfFile && p.class != endOfLine {
			p.expected("the end of the line")
		}
	}
	if len(p.file.Models) == 0 {
		p.expected("a model, as in: model Name { main: send jobs+ }")
	}
	p.resolve()
	return p.file, nil
}

// A parser has one token at hand.
type parser struct {
	token
	source   scanner
	previous int // where the token before ended
	depth    int

	file      *File
	declared  map[string]Position
	events    map[string]*Statement
	behaviors map[string]*Pattern
	sets      map[string]*Set
}

func newParser(name, text string) *parser {
	p := &parser{
		source: scanner{text: display.PlainLines(text), at: Position{name, 1, 1}},
		file:   &File{subjects: map[string]Subject{}}, declared: map[string]Position{},
		events: map[string]*Statement{}, behaviors: map[string]*Pattern{}, sets: map[string]*Set{},
	}
	for i, r := range p.source.text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(p.source.text[i:], "\uFFFD") {
			p.source.skip(i)
			fail(p.source.at, "expected text in UTF-8, found the byte %#02x", p.source.text[i])
		}
	}
	p.advance()
	return p
}

// advance returns the token at hand, and takes up the next.
func (p *parser) advance() token {
	t := p.token
	p.previous, p.token = t.end, p.source.scan()
	return t
}

func (p *parser) peek() token {
	ahead := p.source
	return ahead.scan()
}

// beyondLines reports whether the next token other than an end of line is text, and if so takes it.
func (p *parser) beyondLines(text string) bool {
	ahead, t := p.source, p.token
	for t.class == endOfLine {
		t = ahead.scan()
	}
	if t.is(text) {
		p.skipLines()
	}
	return p.accept(text)
}

func (p *parser) accept(text string) bool {
	found := p.is(text)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) require(text string) { p.requireAs(text, strconv.Quote(text)) }

// requireAs takes text, or fails with what it expected.
func (p *parser) requireAs(text, what string) {
	if !p.accept(text) {
		p.expected(what)
	}
}

func (p *parser) expected(what string) { fail(p.at, "expected %s, found %s", what, p.token) }

func (p *parser) skipLines() {
	for p.class == endOfLine {
		p.advance()
	}
}

// since returns the text from a token up to the one at hand.
func (p *parser) since(first token) string { return p.source.text[first.start:p.previous] }

// nest counts one more level, until its result is called.
func (p *parser) nest(at Position) func() {
	p.depth++
	if p.depth > maxNesting {
		fail(at, "the model is nested more than %d deep", maxNesting)
	}
	return func() { p.depth-- }
}

func (p *parser) number() int {
	if p.class != number {
		p.expected("a number")
	}
	n, err := strconv.Atoi(p.text)
	if err != nil || n > maxNumber {
		p.expected("a number up to " + strconv.Itoa(maxNumber))
	}
	p.advance()
	return n
}

// count reads N, or two numbers around separator, of which the second may be left out.
func (p *parser) count(separator string) Count {
	at := p.at
	least := p.number()
	switch {
	case !p.accept(separator):
		return Count{least, least}
	case p.class != number:
		return Count{least, Many}
	}
	c := Count{least, p.number()}
	if c.Max < c.Min {
		fail(at, "expected the lesser number first, found %d and then %d", c.Min, c.Max)
	}
	return c
}

func isIdentifier(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return isLetter(first) && strings.TrimLeftFunc(text, isLetterOrDigit) == ""
}

// identifier reads a name that the model gives to something.
func (p *parser) identifier(noun string) string {
	if p.class != word || !isIdentifier(p.text) {
		p.expected("a name for the " + noun)
	}
	if _, isKind := Kinds[p.text]; isKind || slices.Contains(keywords, p.text) || IsOwnAttribute(p.text) {
		fail(p.at, "%q is a word of the language; expected another name for the %s, such as %s", p.text, noun, strings.ToUpper(p.text[:1])+p.text[1:])
	}
	return p.advance().text
}

// declare reads a name that the file may declare only once.
func (p *parser) declare(noun string) string {
	at := p.at
	name := p.identifier(noun)
	if first, ok := p.declared[name]; ok {
		fail(at, "%s is already declared on line %d", name, first.Line)
	}
	p.declared[name] = at
	return name
}

func (p *parser) declaration() {
	at := p.at
	switch {
	case p.accept("model"):
		m := &Model{Root: &Statement{At: at, Form: Event, Name: p.declare("model")}}
		if p.accept("in") {
			m.Process = p.name("a process")
		}
		m.Root.Body = p.block(m)
		p.file.Models = append(p.file.Models, m)
	case p.accept("event"):
		name := p.declare("event")
		p.events[name] = &Statement{At: at, Form: Event, Name: name, Body: p.block(nil)}
	case p.accept("behavior"), p.accept("behaviour"):
		name := p.declare("behavior")
		p.require("=")
		p.behaviors[name] = p.pattern()
	case p.accept("set"):
		name := p.declare("set")
		p.require("=")
		p.sets[name] = p.set()
	case p.accept("let"):
		subject, name, _ := strings.Cut(p.text, ".")
		if p.class != word || !isIdentifier(subject) || !isIdentifier(name) {
			p.expected("an event and an attribute, as in: let Round.size = len(Job)")
		}
		at = p.advance().at
		p.file.Attributes = append(p.file.Attributes, &Query{at, subject, name, p.expressionAfter("=")})
	case p.accept("assert"):
		p.file.Assertions = append(p.file.Assertions, p.query(":"))
	case p.accept("partition"):
		p.file.Partitions = append(p.file.Partitions, p.query("by"))
	case p.class == word:
		hint := suggestOr(p.text, strings.Fields("model event behavior set let assert partition"), "parts and loops belong within model Name { … }")
		fail(at, "expected model, event, behavior, set, let, assert or partition, found %s; %s", p.token, hint)
	default:
		p.expected("model, event, behavior, set, let, assert or partition")
	}
}

// suggestOr offers the names that are near word, or returns advice if none is.
func suggestOr(word string, names []string, advice string) string {
	if hint := filter.Suggest(word, names); strings.HasPrefix(hint, "did you") {
		return hint
	}
	return advice
}

// list reads items with commas between them. A line may end after a comma.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		p.skipLines()
		items = append(items, item())
	}
	return items
}

func (p *parser) query(separator string) *Query {
	if p.class != word || !isIdentifier(p.text) {
		p.expected("the name of an event, a behavior or a mark")
	}
	subject := p.advance()
	return &Query{At: subject.at, Subject: subject.text, Expression: p.expressionAfter(separator)}
}

// expressionAfter reads opening, and then an expression, whose tokens are not the model's.
func (p *parser) expressionAfter(opening string) *Expression {
	if !p.is(opening) {
		p.expected(strconv.Quote(opening))
	}
	text, at := p.source.expression()
	p.advance()
	if text == "" {
		p.expected("an expression")
	}
	return compile(text, at)
}

// AddPartition adds to f a partition that was written elsewhere, as "Round by len(Job)".
func (f *File) AddPartition(name, text string) (err error) {
	defer catch(&err)
	p := newParser(name, text)
	q := p.query("by")
	if p.class != endOfFile {
		p.expected("the end")
	}
	f.checkQuery(q, len(f.Attributes))
	f.Partitions = append(f.Partitions, q)
	return nil
}
