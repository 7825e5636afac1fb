package expression

import (
	"go/token"
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
)

// This file is the part of the parser that reads operands.

// postfix reads an operand with the selectors, indexes and calls that follow it.
func (p *parser) postfix() *eval.Node {
	start, n := p.peek(0).at, p.primary()
	for lenient := false; p.is(".") || p.is("?.") || p.is("["); {
		opening := p.take()
		optional := opening.text == "?."
		switch {
		case opening.text == "[", optional && p.accept("["):
			n = p.brackets(start, opening, n)
		case p.accept("("):
			name := p.typeName()
			p.closeWith(")")
			n = p.node(eval.Assert, start, name, n)
		case p.peek(0).kind != token.IDENT:
			fail(p.end, "expected a name after the dot")
		case p.peek(1).text == "(":
			name := p.take()
			p.take()
			n = p.node(eval.Method, start, name, append([]*eval.Node{n}, p.items(")", p.expression)...)...)
		default:
			n = p.node(eval.Field, start, p.take(), n)
		}
		lenient = lenient || optional
		n.Optional, n.Lenient = optional, lenient
	}
	return n
}

func (p *parser) brackets(start int, opening lexeme, container *eval.Node) *eval.Node {
	low := p.node(eval.IntLit, opening.at, opening.spelled("0"))
	if !p.is(":") {
		low = p.expression()
	}
	if !p.accept(":") {
		p.closeWith("]")
		return p.node(eval.Index, start, opening, container, low)
	}
	args := []*eval.Node{container, low}
	if !p.is("]") {
		args = append(args, p.expression())
	}
	p.closeWith("]")
	return p.node(eval.Slice, start, opening, args...)
}

// items reads some with commas between them, and the symbol that ends them.
func (p *parser) items(closing string, item func() *eval.Node) (items []*eval.Node) {
	for !p.accept(closing) {
		items = append(items, item())
		if !p.accept(",") && !p.is(closing) {
			p.expected("an operator, ',' or '" + closing + "'")
		}
	}
	return items
}

func (p *parser) primary() *eval.Node {
	if n := p.typed(); n != nil {
		return n
	}
	first := p.peek(0)
	switch {
	case first.kind == token.IDENT:
		return p.named()
	case first.kind == token.STRING:
		return p.node(eval.StringLit, first.at, p.take().spelled(first.content))
	case first.number != nil:
		return p.number(p.take(), first.number)
	case p.accept("("):
		inner := p.expression()
		p.closeWith(")")
		return inner
	case p.accept("["):
		list := p.node(eval.List, first.at, first, p.items("]", p.expression)...)
		if p.peek(0).kind == token.IDENT && p.peek(1).text == "{" && levels[p.peek(0).text] == 0 {
			fail(first.at, "composite literals are not available; write a list as [1, 2]")
		}
		return list
	case p.quantifiers > 0 && p.accept("#"):
		return p.node(eval.Element, first.at, first)
	case p.quantifiers > 0 && p.is("."):
		implied := p.node(eval.Element, first.at, first.spelled("#"))
		implied.Source = "#"
		return implied
	}
	p.expected("a value")
	return nil
}

func (p *parser) number(first lexeme, value *exact) *eval.Node {
	n := p.node(eval.IntLit, first.at, first)
	value.replace(n)
	p.nodes[n].constant = value
	return n
}

func (p *parser) named() *eval.Node {
	name := p.take()
	if value := libraryConstant(name.text + p.peek(0).text + p.peek(1).text); value != nil && p.accept(".") {
		p.take()
		return p.number(name, value)
	}
	switch {
	case !p.is("("):
		return p.node(eval.Name, name.at, name)
	case slices.Contains(eval.Quantifiers, name.text):
		return p.quantifier(name)
	case name.text == "make" && p.forProcess:
		return p.makeCall(name)
	}
	return p.call(name)
}

func (p *parser) call(name lexeme) *eval.Node {
	p.take()
	args := p.items(")", p.expression)
	if err := eval.CheckArity(name.text, len(args)); err != nil {
		fail(name.at, "%v", err)
	}
	return p.node(eval.Call, name.at, name, args...)
}

func (p *parser) quantifier(name lexeme) *eval.Node {
	p.take()
	var args []*eval.Node
	if !p.is(")") {
		args = append(args, p.expression())
	}
	if p.accept(",") && !p.is(")") {
		p.quantifiers++
		if p.is("{") {
			args = append(args, p.block())
		} else {
			args = append(args, p.expression())
		}
		p.quantifiers--
		p.accept(",")
	}
	form := eval.Quantifier
	switch {
	case len(args) == 2, len(args) == 1 && (name.text == "count" || name.text == "sum"):
	case len(args) == 1 && p.forProcess: // a conversion, as in any(3)
		form = eval.Call
	default:
		fail(p.peek(0).at, "expected a list and a condition, as in %s(worker, .busy)", name.text)
	}
	p.closeWith(")")
	return p.node(form, name.at, name, args...)
}
