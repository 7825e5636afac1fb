package expression

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/ddgen/ddgen/internal/history/display"
)

// Limits on an expression's form.
const maxNesting, maxNodes = 200, 100_000

// The levels of the binary operators. Go's five keep their order.
const (
	orLevel = 1 + iota
	andLevel
	comparisonLevel
	rangeLevel
	sumLevel
	productLevel
)

var levels = map[string]int{
	"||": orLevel, "or": orLevel, "&&": andLevel, "and": andLevel,
	"==": comparisonLevel, "!=": comparisonLevel, "<": comparisonLevel, "<=": comparisonLevel, ">": comparisonLevel, ">=": comparisonLevel,
	"in": comparisonLevel, "matches": comparisonLevel, "contains": comparisonLevel, "startsWith": comparisonLevel, "endsWith": comparisonLevel,
	"..": rangeLevel, "+": sumLevel, "-": sumLevel, "|": sumLevel, "^": sumLevel,
	"*": productLevel, "/": productLevel, "%": productLevel, "<<": productLevel, ">>": productLevel, "&": productLevel, "&^": productLevel,
}

// A parser panics with a [*Fault]. Words such as in and not are operators only
// where a name could not stand in Go, so a variable may be called by any of them.
type parser struct {
	text        string
	lexemes     []lexeme // the first is the next
	end         int      // of the latest that was taken
	depth       int
	quantifiers int // around the place
}

// Parse reads an expression.
func Parse(text string) (root *Node, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Fault:
			root, err = nil, failure
		default:
			panic(failure)
		}
	}()
	p := &parser{text: text, lexemes: scan(text)}
	root = p.expression()
	if p.accept(";") && !p.is("") {
		fail(p.peek(0).at, "expected one condition, found another after ';'; join them with && or ||")
	} else if !p.is("") {
		p.expected("an operator or the end")
	}
	return root, nil
}

func fail(at int, format string, args ...any) {
	panic(&Fault{At: at, Message: fmt.Sprintf(format, args...)})
}

func (p *parser) peek(ahead int) lexeme { return p.lexemes[min(ahead, len(p.lexemes)-1)] }

func (p *parser) is(text string) bool { return p.peek(0).text == text }

func (p *parser) take() lexeme {
	taken := p.peek(0)
	if taken.text != "" {
		p.lexemes, p.end = p.lexemes[1:], taken.at+len(taken.text)
	}
	return taken
}

func (p *parser) accept(text string) bool {
	if !p.is(text) {
		return false
	}
	p.take()
	return true
}

// closeWith takes the symbol that must follow an operand.
func (p *parser) closeWith(symbol string) {
	if !p.accept(symbol) {
		p.expected("an operator or '" + symbol + "'")
	}
}

const straightQuotes = `; write strings in straight quotes, as in "jobs"`

var hints = map[string]string{
	"=": "; write == to compare", "“": straightQuotes, "”": straightQuotes, "‘": straightQuotes, "’": straightQuotes,
	".": "; a leading dot goes only within a quantifier, so write the name alone",
	"#": "; # goes only within a quantifier, and a comment begins with //",
	"{": "; composite literals are not available, so compare the fields",
	"&": "; addresses are not available",
}

func (p *parser) expected(what string) {
	found := p.peek(0)
	if found.text == "" {
		fail(found.at, "expected %s, found the end", what)
	}
	hint := hints[found.text]
	if found.kind == token.FLOAT && found.text[0] == '.' {
		hint = `; write a goroutine's id as goroutines("main.1")`
	}
	fail(found.at, "expected %s, found '%s'%s", what, display.Clip(found.text, 30), hint)
}

// node makes one that begins at start, has head for its name or operator, and ends with the latest lexeme.
func (p *parser) node(form Form, start int, head lexeme, args ...*Node) *Node {
	n := &Node{Form: form, Text: head.text, Args: args, At: head.at, Source: p.text[start:p.end], size: 1}
	for _, arg := range args {
		n.size, n.height = n.size+arg.size, max(n.height, arg.height+1)
	}
	if n.height > maxNesting || n.size > maxNodes {
		p.tooLarge(n.At)
	}
	return n
}

func (p *parser) tooLarge(at int) {
	fail(at, "the expression is nested more than %d deep, or has more than %d parts", maxNesting, maxNodes)
}

// descend bounds the parser's own recursion, which parentheses cause without making nodes.
func (p *parser) descend(parse func() *Node) *Node {
	if p.depth > maxNesting {
		p.tooLarge(p.peek(0).at)
	}
	p.depth++
	n := parse()
	p.depth--
	return n
}

func (p *parser) expression() *Node {
	return p.descend(func() *Node {
		switch {
		case p.is("let") && p.peek(1).kind == token.IDENT && p.peek(2).text == "=":
			return p.let()
		case p.is("if"):
			return p.conditional()
		}
		first := lexeme{at: p.peek(0).at}
		condition := p.binary(orLevel)
		if !p.accept("?") {
			return condition
		}
		then := condition
		if !p.is(":") {
			then = p.expression()
		}
		p.closeWith(":")
		return p.node(Choice, first.at, first, condition, then, p.expression())
	})
}

func (p *parser) let() *Node {
	start, name := p.take().at, p.take()
	p.take()
	value := p.expression()
	p.closeWith(";")
	return p.node(Let, start, name, value, p.expression())
}

func (p *parser) conditional() *Node {
	keyword := p.take()
	condition, then := p.expression(), p.block()
	if !p.accept("else") {
		p.expected("'else'")
	}
	if p.is("if") {
		return p.node(Choice, keyword.at, keyword, condition, then, p.expression())
	}
	return p.node(Choice, keyword.at, keyword, condition, then, p.block())
}

func (p *parser) block() *Node {
	p.closeWith("{")
	inner := p.expression()
	p.closeWith("}")
	return inner
}

func isOrdering(operator string) bool {
	return operator == "<" || operator == "<=" || operator == ">" || operator == ">="
}

// binary reads operands and the operators between them, of a level or above.
func (p *parser) binary(least int) *Node {
	start, left := p.peek(0).at, p.unary()
	var middle *Node // of a < b < c, which Go would refuse
	for {
		operator := p.peek(0)
		negated := operator.text == "not" && p.peek(1).kind == token.IDENT && levels[p.peek(1).text] == comparisonLevel
		if negated {
			operator = p.peek(1)
		}
		level := levels[operator.text]
		if level < least {
			return left
		}
		p.accept("not")
		p.take()
		right := p.binary(level + 1)
		switch {
		case level == orLevel:
			left = p.node(Or, start, operator, left, right)
		case level == andLevel:
			left = p.node(And, start, operator, left, right)
		case middle != nil && isOrdering(operator.text):
			left = p.node(And, start, operator, left, p.node(Binary, start, operator, middle, right))
		case negated:
			left = p.node(Not, start, operator, p.node(Binary, start, operator, left, right))
		default:
			left = p.node(Binary, start, operator, left, right)
		}
		middle = nil
		if isOrdering(operator.text) {
			middle = right
		}
	}
}

func (p *parser) unary() *Node {
	operator, next := p.peek(0), p.peek(1)
	beginsOperand := next.kind != token.ILLEGAL && (levels[next.text] == 0 || p.peek(2).kind == token.ILLEGAL && p.peek(2).text != "[" && p.peek(2).text != "(") ||
		slices.Contains([]string{"(", "!", "#"}, next.text) || (next.text == "." || next.text == "[") && next.at > operator.at+len(operator.text)
	switch {
	case operator.text == "!", operator.text == "not" && beginsOperand:
		p.take()
		return p.node(Not, operator.at, operator, p.descend(p.unary))
	case slices.Contains([]string{"-", "+", "^", "*"}, operator.text):
		p.take()
		return p.node(Unary, operator.at, operator, p.descend(p.unary))
	case operator.text == "**":
		p.take()
		operator.text = "*"
		return p.node(Unary, operator.at, operator, p.node(Unary, operator.at, operator, p.descend(p.unary)))
	case operator.text == "<" && next.text == "-":
		fail(operator.at, "an expression cannot receive")
	}
	base := p.fallbacks()
	if p.is("**") {
		return p.node(Binary, operator.at, p.take(), base, p.descend(p.unary))
	}
	return base
}

func (p *parser) fallbacks() *Node {
	start, left := p.peek(0).at, p.postfix()
	if !p.is("??") {
		return left
	}
	for part := left; slices.Contains([]Form{Field, Index, Slice, Assert}, part.Form); part = part.Args[0] {
		part.Lenient = true
	}
	return p.node(Fallback, start, p.take(), left, p.descend(p.unary))
}
