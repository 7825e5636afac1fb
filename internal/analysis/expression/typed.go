package expression

import (
	"cmp"
	"go/token"
	"strings"

	"github.com/ddgen/ddgen/internal/base/eval"
)

// This file is the part of the parser that reads types, and the operands that begin with one.
// A type is kept as its text, since only a running program can say what that names.

// typeEnd returns how far ahead the type ends that begins i lexemes ahead, or 0 if none begins there.
func (p *parser) typeEnd(i int) int {
	for first := i; ; {
		switch word, next := p.peek(i).text, p.peek(i+1).text; {
		case word == "*" || word == "**" || word == "chan":
			i++
		case word == "<" && next == "-":
			i += 2
		case word == "[" && (next == "]" || p.peek(i+1).kind == token.INT && p.peek(i+2).text == "]"):
			i = p.groupEnd(i)
		case word == "map" && next == "[":
			i = p.groupEnd(i + 1)
		case word == "(":
			return p.groupEnd(i)
		case (word == "struct" || word == "interface") && next == "{":
			return p.groupEnd(i + 1)
		case word == "func" && next == "(":
			end := p.groupEnd(i + 1)
			return cmp.Or(p.typeEnd(end), end)
		case p.peek(i).kind != token.IDENT, i > first && levels[word] != 0: // as in [1] in (x)
			return 0
		default:
			return p.typeNameEnd(i)
		}
	}
}

// typeNameEnd is typeEnd for a name such as Job, pool.Job or Queue[int].
func (p *parser) typeNameEnd(i int) int {
	if p.peek(i+1).text == "." && p.peek(i+2).kind == token.IDENT {
		i += 2
	}
	if p.peek(i+1).text == "[" {
		return p.groupEnd(i + 1)
	}
	return i + 1
}

var closers = map[string]string{"(": ")", "[": "]", "{": "}"}

// groupEnd returns how far ahead the brackets end that open i lexemes ahead.
func (p *parser) groupEnd(i int) int {
	opening := p.peek(i).text
	for depth := 0; p.peek(i).text != ""; i++ {
		switch p.peek(i).text {
		case opening:
			depth++
		case closers[opening]:
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return i
}

// textAhead returns the text of the next count lexemes.
func (p *parser) textAhead(count int) string {
	last := p.peek(count - 1)
	return p.text[p.peek(0).at : last.at+len(last.text)]
}

// typeName takes a type as a single lexeme.
func (p *parser) typeName() lexeme {
	count := p.typeEnd(0)
	if count == 0 {
		p.expected("a type")
	}
	name := lexeme{at: p.peek(0).at, text: p.textAhead(count)}
	for range count {
		p.take()
	}
	for strings.HasPrefix(name.text, "(") && strings.HasSuffix(name.text, ")") {
		name.text = strings.TrimSpace(name.text[1 : len(name.text)-1])
	}
	return name
}

// typed reads a composite literal, or a call of what is spelled like a type, such as []byte(s) or strings.Contains(s, t).
// It returns nil if neither comes next.
func (p *parser) typed() *eval.Node {
	end := p.typeEnd(0)
	switch next := p.peek(end).text; {
	case end > 1 && next == "(" && (p.forProcess || eval.IsFunction(p.textAhead(end))):
		return p.call(p.typeName())
	case !p.forProcess || next != "{" || p.peek(p.groupEnd(end)).text == "else": // those braces are an if's
		return nil
	case p.is("func"):
		fail(p.peek(0).at, "function literals are not available")
	case end > 0:
		return p.composite(p.typeName())
	}
	return p.composite(lexeme{at: p.peek(0).at})
}

func (p *parser) composite(name lexeme) *eval.Node {
	p.take()
	return p.node(eval.Composite, name.at, name, p.items("}", func() *eval.Node {
		start, element := p.peek(0).at, p.expression()
		if !p.accept(":") {
			return element
		}
		return p.node(eval.Keyed, start, lexeme{at: start}, element, p.expression())
	})...)
}

// makeCall reads the arguments of make. The first, a type, becomes a Name.
func (p *parser) makeCall(name lexeme) *eval.Node {
	p.take()
	kind := p.typeName()
	args := []*eval.Node{p.node(eval.Name, kind.at, kind)}
	if !p.accept(",") && !p.is(")") {
		p.expected("',' or ')'")
	}
	return p.node(eval.Call, name.at, name, append(args, p.items(")", p.expression)...)...)
}
