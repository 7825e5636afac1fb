package predicate

import (
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"github.com/ddgen/ddgen/internal/filter"
)

// Needs are what a predicate may ask of a state.
type Needs struct {
	Variables []string // sorted; some may be no variable's name
	Fields    []string // sorted; the names that follow a dot
	Transit   bool     // the messages in transit
	Messages  bool     // the values of messages
	Past      bool     // it uses before or times, which only a recorded run can answer
}

// Needs returns what the predicate may ask of a state.
func (p *Predicate) Needs() Needs { return p.needs }

// Limits on a predicate's form.
const maxNesting, maxVisits = 200, 100_000

// A sort says what an expression, or each of its elements, may be.
type sort uint8

const (
	hasVariables sort = 1 << iota // a goroutine, or an event's vars
	isEvent
)

// A signature is the arguments of a method of goroutines, which are strings.
type signature struct {
	least, most int
	example     string
	result      sort
}

var methods = map[string]signature{
	"id": {}, "func": {}, "process": {}, "events": {}, "started": {}, "ended": {},
	"latest": {result: isEvent}, "next": {result: isEvent},
	"at":     {1, 1, `"main.go:12"`, 0},
	"holds":  {1, 1, `"mu"`, 0},
	"within": {1, 1, `"write"`, 0},
	"call":   {1, 1, `"write"`, isEvent},
	"did":    {1, 2, `"send", "jobs"`, 0},
	"will":   {1, 2, `"recv", "jobs"`, 0},
	"times":  {1, 2, `"send", "jobs"`, 0},
}

// The language's own names.
const (
	allGoroutines = "goroutines"
	inTransit     = "transit"
	linked        = "before"
)

var (
	quantifiers = []string{"all", "any", "count", "filter", "map", "none", "one", "sum"}
	// These of expr's functions take a condition in a way of their own, or depend on more than the state.
	unavailable = []string{"find", "findIndex", "findLast", "findLastIndex", "groupBy", "sortBy", "reduce", "now", "date", "timezone", "duration"}
)

// A surveyor checks what can be checked without a state, and learns the needs.
type surveyor struct {
	*Predicate
	isGoroutine func(name string) bool // nil if that is not known
	needs       Needs
	visits      int
	err         *Error
}

// A setting is what the names mean at a place.
type setting struct {
	depth   int
	pointer sort
	lets    map[string]sort
}

func (p *Predicate) survey(isGoroutine func(string) bool) (Needs, error) {
	s := &surveyor{Predicate: p, isGoroutine: isGoroutine}
	if s.visit(p.root, setting{}); s.err != nil {
		return Needs{}, s.err
	}
	slices.Sort(s.needs.Variables)
	s.needs.Variables = slices.Compact(s.needs.Variables)
	s.needs.Fields = slices.Compact(slices.Sorted(slices.Values(s.needs.Fields)))
	return s.needs, nil
}

func (s *surveyor) fail(at ast.Node, format string, args ...any) sort {
	if s.err == nil {
		s.err = s.errorAt(at, format, args...)
	}
	return 0
}

func (s *surveyor) visit(node ast.Node, in setting) sort {
	if s.err != nil || node == nil {
		return 0
	}
	if s.visits++; in.depth == maxNesting || s.visits > maxVisits {
		return s.fail(node, "the predicate is nested more than %d deep, or has more than %d parts", maxNesting, maxVisits)
	}
	in.depth++
	switch node := node.(type) {
	case *ast.NilNode, *ast.BoolNode, *ast.IntegerNode, *ast.FloatNode, *ast.StringNode:
		return 0
	case *ast.IdentifierNode:
		return s.identifier(node.Value, in)
	case *ast.PointerNode:
		if node.Name != "" {
			return s.fail(node, "expected # alone, or # and a dot; #%s is not available", node.Name)
		}
		return in.pointer
	case *ast.MemberNode:
		return s.member(node, in)
	case *ast.CallNode:
		return s.call(node, in)
	case *ast.BuiltinNode:
		return s.builtin(node, in)
	case *ast.VariableDeclaratorNode:
		lets := map[string]sort{}
		maps.Copy(lets, in.lets)
		lets[node.Name], in.lets = s.visit(node.Value, in), lets
		return s.visit(node.Expr, in)
	case *ast.UnaryNode:
		return s.each(in, node.Node)
	case *ast.ChainNode:
		return s.each(in, node.Node)
	case *ast.PredicateNode:
		return s.each(in, node.Node)
	case *ast.BinaryNode:
		return s.each(in, node.Left, node.Right)
	case *ast.SliceNode:
		return s.each(in, node.Node, node.From, node.To)
	case *ast.ConditionalNode:
		return s.each(in, node.Cond, node.Exp1, node.Exp2)
	case *ast.ArrayNode:
		return s.each(in, node.Nodes...)
	case *ast.SequenceNode:
		return s.fail(node.Nodes[1], "expected one condition, found another after ';'; join them with && or ||")
	}
	return s.fail(node, "expected a number, a string, a list or a name; literals of maps and bytes are not available")
}

func (s *surveyor) each(in setting, nodes ...ast.Node) (union sort) {
	for _, node := range nodes {
		union |= s.visit(node, in)
	}
	return union
}

func (s *surveyor) identifier(name string, in setting) sort {
	switch bound, isLet := in.lets[name]; {
	case isLet:
		return bound
	case name == inTransit:
		s.needs.Transit = true
		return isEvent
	case name == allGoroutines || s.isGoroutine != nil && s.isGoroutine(name):
		return hasVariables
	}
	if s.needs.Variables = append(s.needs.Variables, name); s.isGoroutine == nil {
		return hasVariables
	}
	return 0
}

// dotted returns the text of names joined by dots, such as pool.run, which may be a goroutine's function, and the first of them.
// For any other expression both are "".
func dotted(node ast.Node) (text, first string) {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		return node.Value, node.Value
	case *ast.MemberNode:
		if name, named := node.Property.(*ast.StringNode); named {
			if text, first = dotted(node.Node); text != "" {
				return text + "." + name.Value, first
			}
		}
	}
	return "", ""
}

func (s *surveyor) member(node *ast.MemberNode, in setting) sort {
	text, first := dotted(node)
	_, isLet := in.lets[first]
	if text != "" && !isLet && s.isGoroutine != nil && s.isGoroutine(text) {
		return hasVariables
	}
	of := s.visit(node.Node, in)
	name, named := node.Property.(*ast.StringNode)
	if !named {
		s.visit(node.Property, in)
		return of
	}
	if s.needs.Fields = append(s.needs.Fields, name.Value); of&hasVariables != 0 {
		s.needs.Variables = append(s.needs.Variables, name.Value)
	}
	if s.needs.Messages = s.needs.Messages || of&isEvent != 0 && name.Value == "value"; of&isEvent != 0 && name.Value == "vars" {
		return hasVariables
	} else if text != "" && !isLet && s.isGoroutine == nil {
		return hasVariables
	}
	return 0
}

// callee returns the name that a call has, and the goroutine that it is a method of, if that is written.
func callee(node *ast.CallNode) (name string, receiver ast.Node) {
	if member, ok := node.Callee.(*ast.MemberNode); ok {
		return member.Property.(*ast.StringNode).Value, member.Node
	}
	return node.Callee.(*ast.IdentifierNode).Value, nil
}

func (s *surveyor) call(node *ast.CallNode, in setting) sort {
	name, receiver := callee(node)
	s.each(in, receiver)
	s.each(in, node.Arguments...)
	wanted, known := methods[name]
	switch {
	case receiver != nil && !known:
		return s.fail(node, "unknown method %q; %s", name, filter.Suggest(name, slices.Collect(maps.Keys(methods))))
	case name == linked && len(node.Arguments) < 2:
		return s.fail(node, `expected two or more conditions, as in before(did("send", "jobs"), did("close", "jobs"))`)
	case name == linked:
		s.needs.Past = true
		return 0
	case name == allGoroutines:
		wanted = signature{1, 1, `"main.2"`, hasVariables}
	case name == inTransit:
		wanted, s.needs.Transit = signature{1, 1, `"jobs"`, isEvent}, true
	case !known:
		names := slices.DeleteFunc(slices.Clone(builtin.Names), func(name string) bool { return slices.Contains(unavailable, name) })
		names = slices.AppendSeq(append(names, linked, allGoroutines, inTransit), maps.Keys(methods))
		return s.fail(node, "unknown function %q; %s", name, filter.Suggest(name, names))
	}
	if s.needs.Past = s.needs.Past || name == "times"; len(node.Arguments) < wanted.least || len(node.Arguments) > wanted.most {
		return s.fail(node, "expected arguments as in %s(%s)", name, wanted.example)
	}
	return wanted.result
}

func (s *surveyor) builtin(node *ast.BuiltinNode, in setting) sort {
	switch {
	case slices.Contains(unavailable, node.Name):
		return s.fail(node, "%s is not available; the quantifiers are all, any, none, one, count, sum, filter and map", node.Name)
	case !slices.Contains(quantifiers, node.Name):
		return s.each(in, node.Arguments...)
	}
	in.pointer = s.visit(node.Arguments[0], in)
	if body := s.each(in, node.Arguments[1:]...); node.Name == "map" {
		return body
	} else if node.Name == "filter" {
		return in.pointer
	}
	return 0
}
