package expression

import (
	"go/token"
	"slices"
)

// This file is the part of the parser that reads operands.

// postfix reads an operand with the selectors, indexes and calls that follow it.
func (p *parser) postfix() *Node {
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
			n = p.node(Assert, start, name, n)
		case p.peek(0).kind != token.IDENT:
			fail(p.end, "expected a name after the dot")
		case p.peek(1).text == "(":
			name := p.take()
			p.take()
			n = p.node(Method, start, name, append([]*Node{n}, p.items(")")...)...)
		default:
			n = p.node(Field, start, p.take(), n)
		}
		lenient = lenient || optional
		n.Optional, n.Lenient = optional, lenient
	}
	return n
}

func (p *parser) brackets(start int, opening lexeme, container *Node) *Node {
	low := &Node{Form: Literal, Value: 0, At: opening.at}
	if !p.is(":") {
		low = p.expression()
	}
	if !p.accept(":") {
		p.closeWith("]")
		return p.node(Index, start, opening, container, low)
	}
	args := []*Node{container, low}
	if !p.is("]") {
		args = append(args, p.expression())
	}
	p.closeWith("]")
	return p.node(Slice, start, opening, args...)
}

// typeName reads one such as *pool.Job or map[string]int, as a single lexeme.
func (p *parser) typeName() lexeme {
	name := lexeme{at: p.peek(0).at}
	for p.peek(0).kind != token.ILLEGAL || slices.Contains([]string{"*", ".", "[", "]", "{", "}"}, p.peek(0).text) {
		name.text += p.take().text
	}
	if name.text == "" {
		p.expected("a type")
	}
	return name
}

// items reads expressions with commas between them, and the symbol that ends them.
func (p *parser) items(closing string) (items []*Node) {
	for !p.accept(closing) {
		items = append(items, p.expression())
		if !p.accept(",") && !p.is(closing) {
			p.expected("an operator, ',' or '" + closing + "'")
		}
	}
	return items
}

func (p *parser) primary() *Node {
	first := p.peek(0)
	switch {
	case first.kind == token.IDENT:
		return p.named()
	case first.kind != token.ILLEGAL:
		return p.literal(p.take(), first.value)
	case p.accept("("):
		inner := p.expression()
		p.closeWith(")")
		return inner
	case p.is("[") && p.peek(1).text == "]" && p.peek(3).text == "(" && IsFunction("[]"+p.peek(2).text):
		first.text = p.take().text + p.take().text + p.take().text
		return p.call(first)
	case p.accept("["):
		list := p.node(List, first.at, first, p.items("]")...)
		if p.peek(0).kind == token.IDENT && p.peek(1).text == "{" && levels[p.peek(0).text] == 0 {
			fail(first.at, "composite literals are not available; write a list as [1, 2]")
		}
		return list
	case p.quantifiers > 0 && p.accept("#"):
		return p.node(Element, first.at, first)
	case p.quantifiers > 0 && p.is("."):
		return &Node{Form: Element, At: first.at, Source: "#"}
	}
	p.expected("a value")
	return nil
}

func (p *parser) literal(first lexeme, value any) *Node {
	n := p.node(Literal, first.at, first)
	n.Value = value
	return n
}

func (p *parser) named() *Node {
	name := p.take()
	if p.is(".") {
		qualified := name.text + "." + p.peek(1).text
		value, isConstant := LibraryConstant(qualified)
		if isConstant || IsFunction(qualified) && p.peek(2).text == "(" {
			name.text += p.take().text + p.take().text
		}
		if isConstant {
			return p.literal(name, value)
		}
	}
	switch {
	case p.is("(") && slices.Contains(Quantifiers, name.text):
		return p.quantifier(name)
	case p.is("("):
		return p.call(name)
	case name.text == "true" || name.text == "false":
		return p.literal(name, name.text == "true")
	case name.text == "nil":
		return p.literal(name, nil)
	}
	return p.node(Name, name.at, name)
}

func (p *parser) call(name lexeme) *Node {
	p.take()
	n := p.node(Call, name.at, name, p.items(")")...)
	if err := checkArity(name.text, len(n.Args)); err != nil {
		fail(name.at, "%v", err)
	}
	return n
}

func (p *parser) quantifier(name lexeme) *Node {
	p.take()
	var args []*Node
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
	if len(args) == 0 || len(args) == 1 && name.text != "count" && name.text != "sum" {
		fail(p.peek(0).at, "expected a list and a condition, as in %s(worker, .busy)", name.text)
	}
	p.closeWith(")")
	return p.node(Quantifier, name.at, name, args...)
}
