package expression

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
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

// A parser panics with a [*eval.Fault]. Words such as in and not are operators only
// where a name could not stand in Go, so a variable may be called by any of them.
type parser struct {
	text        string
	forProcess  bool     // see ParseForProcess
	lexemes     []lexeme // the first is the next
	end         int      // of the latest that was taken
	depth       int
	quantifiers int // around the place
	nodes       map[*eval.Node]*nodeInfo
}

// A nodeInfo is what only the parser needs to know of a node.
type nodeInfo struct {
	size, height int
	constant     *exact // or nil
}

// Parse reads an expression for the tool to evaluate. Its error is an [*eval.Fault].
func Parse(text string) (root *eval.Node, err error) {
	defer catch(&err)
	return parse(text, false), nil
}

func parse(text string, forProcess bool) *eval.Node {
	p := &parser{text: text, forProcess: forProcess, lexemes: scan(text), nodes: map[*eval.Node]*nodeInfo{}}
	root := p.expression()
	if p.accept(";") && !p.is("") {
		fail(p.peek(0).at, "expected one condition, found another after ';'; join them with && or ||")
	} else if !p.is("") {
		p.expected("an operator or the end")
	}
	return root
}

// catch turns the panic of [fail] into an error.
func catch(err *error) {
	switch failure := recover().(type) {
	case nil:
	case *eval.Fault:
		*err = failure
	default:
		panic(failure)
	}
}

func fail(at int, format string, args ...any) {
	panic(&eval.Fault{At: at, Message: fmt.Sprintf(format, args...)})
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
	next, found := p.peek(0), "the end"
	if next.text != "" {
		found = "'" + display.Clip(next.text, 30) + "'"
	}
	switch {
	case p.forProcess && (next.text == "{" || next.text == "&" || next.kind == token.FLOAT): // the hints for those are about predicates
	case next.kind == token.FLOAT && next.text[0] == '.':
		found += `; write a goroutine's id as goroutines("main.1")`
	default:
		found += hints[next.text]
	}
	panic(&eval.Fault{Class: eval.Syntax, At: next.at, Message: "expected " + what + ", found " + found})
}

// node makes one that begins at start, has head for its name or operator, and ends with the latest lexeme.
func (p *parser) node(form eval.Form, start int, head lexeme, args ...*eval.Node) *eval.Node {
	n := &eval.Node{Form: form, Text: head.text, Args: args, At: head.at, Source: p.text[start:max(start, p.end)]}
	info := &nodeInfo{size: 1}
	for _, arg := range args {
		info.size, info.height = info.size+p.nodes[arg].size, max(info.height, p.nodes[arg].height+1)
	}
	if info.height > maxNesting || info.size > maxNodes {
		p.tooLarge(n.At)
	}
	p.nodes[n] = info
	p.fold(n)
	return n
}

func (p *parser) tooLarge(at int) {
	fail(at, "the expression is nested more than %d deep, or has more than %d parts", maxNesting, maxNodes)
}

// descend bounds the parser's own recursion, which parentheses cause without making nodes.
func (p *parser) descend(parse func() *eval.Node) *eval.Node {
	if p.depth > maxNesting {
		p.tooLarge(p.peek(0).at)
	}
	p.depth++
	n := parse()
	p.depth--
	return n
}

func (p *parser) expression() *eval.Node {
	return p.descend(func() *eval.Node {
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
		return p.node(eval.Choice, first.at, first, condition, then, p.expression())
	})
}

func (p *parser) let() *eval.Node {
	start, name := p.take().at, p.take()
	p.take()
	value := p.expression()
	p.closeWith(";")
	return p.node(eval.Let, start, name, value, p.expression())
}

func (p *parser) conditional() *eval.Node {
	keyword := p.take()
	condition, then := p.expression(), p.block()
	if !p.accept("else") {
		p.expected("'else'")
	}
	if p.is("if") {
		return p.node(eval.Choice, keyword.at, keyword, condition, then, p.expression())
	}
	return p.node(eval.Choice, keyword.at, keyword, condition, then, p.block())
}

func (p *parser) block() *eval.Node {
	p.closeWith("{")
	inner := p.expression()
	p.closeWith("}")
	return inner
}

// binary reads operands and the operators between them, of a level or above.
func (p *parser) binary(least int) *eval.Node {
	start, left := p.peek(0).at, p.unary()
	var middle *eval.Node // of a < b < c, which Go would refuse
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
			left = p.node(eval.Binary, start, operator.spelled("||"), left, right)
		case level == andLevel:
			left = p.node(eval.Binary, start, operator.spelled("&&"), left, right)
		case middle != nil && eval.IsOrdering(operator.text):
			left = p.node(eval.Binary, start, operator.spelled("&&"), left, p.node(eval.Binary, start, operator, middle, right))
		case negated:
			left = p.node(eval.Unary, start, operator.spelled("!"), p.node(eval.Binary, start, operator, left, right))
		default:
			left = p.node(eval.Binary, start, operator, left, right)
		}
		middle = nil
		if eval.IsOrdering(operator.text) {
			middle = right
		}
	}
}

func (p *parser) unary() *eval.Node {
	operator, next := p.peek(0), p.peek(1)
	beginsOperand := next.kind != token.ILLEGAL && (levels[next.text] == 0 || p.peek(2).kind == token.ILLEGAL && p.peek(2).text != "[" && p.peek(2).text != "(") ||
		slices.Contains([]string{"(", "!", "#"}, next.text) || (next.text == "." || next.text == "[") && next.at > operator.at+len(operator.text)
	switch {
	case operator.text == "!", operator.text == "not" && beginsOperand:
		p.take()
		return p.node(eval.Unary, operator.at, operator.spelled("!"), p.descend(p.unary))
	case slices.Contains([]string{"-", "+", "^", "*"}, operator.text), operator.text == "&" && p.forProcess:
		p.take()
		return p.node(eval.Unary, operator.at, operator, p.descend(p.unary))
	case operator.text == "**":
		p.take()
		operator.text = "*"
		return p.node(eval.Unary, operator.at, operator, p.node(eval.Unary, operator.at, operator, p.descend(p.unary)))
	case operator.text == "<" && next.text == "-" && p.forProcess:
		fail(operator.at, "an expression cannot receive; 'read' shows a channel's messages, and 'extract' takes one")
	case operator.text == "<" && next.text == "-":
		fail(operator.at, "an expression cannot receive")
	}
	base := p.fallbacks()
	if p.is("**") {
		return p.node(eval.Binary, operator.at, p.take(), base, p.descend(p.unary))
	}
	return base
}

func (p *parser) fallbacks() *eval.Node {
	start, left := p.peek(0).at, p.postfix()
	if !p.is("??") {
		return left
	}
	for part := left; slices.Contains([]eval.Form{eval.Field, eval.Index, eval.Slice, eval.Assert}, part.Form); part = part.Args[0] {
		part.Lenient = true
	}
	return p.node(eval.Fallback, start, p.take(), left, p.descend(p.unary))
}
