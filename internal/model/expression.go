package model

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	exprparser "github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/ddgen/ddgen/internal/filter"
)

const (
	maxExpression = 2000 // bytes
	maxPredicates = 2    // within one another
)

// The relations between abstract events. Each is a function of two.
const (
	Precedes   = "precedes"
	Concurrent = "concurrent"
	Overlaps   = "overlaps"
)

// functions are those of expr that give the same answer every time, and cannot double a value over and over.
var functions = strings.Fields("len sum min max mean median abs floor ceil round int float string first last sort " +
	"all any none one count filter map hasPrefix hasSuffix")

// An Expression is in the language of github.com/expr-lang/expr.
type Expression struct {
	Text      string
	Variables []Variable // each once
	Loops     int        // how deep functions such as all and map are nested

	at      Position
	program *vm.Program
	machine vm.VM
}

// A Variable is a name that an expression uses, or a name and a field, as in Merge.goroutines.
type Variable struct {
	At          Position
	Name, Field string
}

// Key returns what [Expression.Evaluate] looks the variable up by.
func (v Variable) Key() string { return strings.TrimSuffix(v.Name+"."+v.Field, ".") }

// Evaluate works e out. values holds its variables by their keys, and the relations.
func (e *Expression) Evaluate(values map[string]any) (any, error) {
	result, err := e.machine.Run(e.program, values)
	if err != nil {
		return nil, e.locate(err)
	}
	return result, nil
}

// Errorf returns an error at the beginning of e.
func (e *Expression) Errorf(format string, arguments ...any) error {
	return e.at.Errorf(format, arguments...)
}

func (e *Expression) locate(err error) error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	if failure, ok := errors.AsType[*file.Error](err); ok {
		return e.position(failure.Location).Errorf("%s", failure.Message)
	}
	return e.Errorf("%v", err)
}

func (e *Expression) position(location file.Location) Position {
	characters := []rune(e.Text)
	s := scanner{text: string(characters[:min(max(location.From, 0), len(characters))]), at: e.at}
	s.skip(len(s.text))
	return s.at
}

func compile(text string, at Position) *Expression {
	if len(text) > maxExpression {
		fail(at, "expected an expression of at most %d bytes", maxExpression)
	}
	e := &Expression{Text: text, at: at}
	tree, err := exprparser.Parse(text)
	if err != nil {
		panic(e.locate(err))
	}
	check := &checker{Expression: e, inner: map[ast.Node]bool{}}
	ast.Walk(&tree.Node, check)
	for _, u := range check.uses {
		if !check.inner[u.node] && !slices.ContainsFunc(e.Variables, func(v Variable) bool { return v.Key() == u.Key() }) {
			e.Variables = append(e.Variables, u.Variable)
		}
	}
	if e.program, err = expr.Compile(text, expr.Patch(&joiner{map[ast.Node]bool{}}), expr.Optimize(false)); err != nil {
		panic(e.locate(err))
	}
	return e
}

// A checker lists the variables of an expression, and refuses what could take too long.
type checker struct {
	*Expression
	uses  []variableUse
	inner map[ast.Node]bool // the identifiers that are not variables by themselves
}

type variableUse struct {
	Variable
	node ast.Node
}

// Visit implements [ast.Visitor].
func (c *checker) Visit(visited *ast.Node) {
	at := c.position((*visited).Location())
	unknown := func(name string) {
		fail(at, "unknown function %s; %s", name, filter.Suggest(name, append([]string{Precedes, Concurrent, Overlaps}, functions...)))
	}
	switch node := (*visited).(type) {
	case *ast.IdentifierNode:
		c.uses = append(c.uses, variableUse{Variable{At: at, Name: node.Value}, node})
	case *ast.MemberNode:
		if name, field, ok := fieldOf(node); ok {
			c.inner[name] = true
			c.uses = append(c.uses, variableUse{Variable{c.position(name.Location()), name.Value, field}, node})
		}
	case *ast.CallNode:
		if name := node.Callee.String(); name != Precedes && name != Concurrent && name != Overlaps {
			unknown(name)
		} else if len(node.Arguments) != 2 {
			fail(at, "expected two events, as in %s(Scatter, Gather)", name)
		}
		c.inner[node.Callee] = true
	case *ast.BuiltinNode:
		if !slices.Contains(functions, node.Name) {
			unknown(node.Name)
		}
	case *ast.VariableDeclaratorNode, *ast.SequenceNode:
		fail(at, "expected one expression; declare an attribute on a line of its own")
	case *ast.PredicateNode:
		if c.Loops = max(c.Loops, predicateDepth(node)); c.Loops > maxPredicates {
			fail(c.at, "functions such as all and map are nested more than %d deep", maxPredicates)
		}
	}
}

func predicateDepth(outer *ast.PredicateNode) (depth int) {
	ast.Find(outer.Node, func(node ast.Node) bool {
		if inner, ok := node.(*ast.PredicateNode); ok {
			depth = max(depth, predicateDepth(inner))
		}
		return false
	})
	return depth + 1
}

func fieldOf(member *ast.MemberNode) (name *ast.IdentifierNode, field string, ok bool) {
	name, isName := member.Node.(*ast.IdentifierNode)
	property, isField := member.Property.(*ast.StringNode)
	if !isName || !isField || member.Optional || property.Value == "" {
		return nil, "", false
	}
	return name, property.Value, true
}

// A joiner makes one identifier of a name and its field.
type joiner struct{ joined map[ast.Node]bool }

// Visit implements [ast.Visitor].
func (j *joiner) Visit(visited *ast.Node) {
	if member, ok := (*visited).(*ast.MemberNode); ok && !j.joined[member.Node] {
		if name, field, ok := fieldOf(member); ok {
			ast.Patch(visited, &ast.IdentifierNode{Value: name.Value + "." + field})
			j.joined[*visited] = true
		}
	}
}
