package model

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/history/filter"
)

const maxExpression = 2000 // bytes

// The relations between abstract events. Each is a function of two.
const (
	Precedes   = "precedes"
	Concurrent = "concurrent"
	Overlaps   = "overlaps"
)

var relations = []string{Precedes, Concurrent, Overlaps}

// An Expression is a condition or a value, as package expression parses it.
type Expression struct {
	Text      string
	Variables []Variable // each once

	at   Position
	root *eval.Node
	uses map[*eval.Node]int // the index in Variables
}

// A Variable is a name that an expression uses, or a name and a field, as in Merge.goroutines.
type Variable struct {
	At          Position
	Name, Field string
}

// Key returns the variable as it is written.
func (v Variable) Key() string { return strings.TrimSuffix(v.Name+"."+v.Field, ".") }

// Evaluate returns the value of e. values has one for each of its Variables, or an error that counts only if
// that one is used. relate carries out the relations, and spend is told of the work.
func (e *Expression) Evaluate(values []any, relate func(name string, args []any) (any, error), spend func(int)) (any, *Error) {
	env := &environment{uses: e.uses, values: values, relate: relate, spend: spend}
	env.evaluator.Env = env
	result, err := env.evaluator.Evaluate(e.root)
	if err != nil {
		return nil, &Error{At: e.position(eval.FaultOf(err).At), Message: err.Error()}
	}
	return result, nil
}

// An environment is the [eval.Env] of one call of Evaluate.
type environment struct {
	evaluator eval.Evaluator
	uses      map[*eval.Node]int
	values    []any
	relate    func(name string, args []any) (any, error)
	spend     func(int)
}

func (env *environment) Resolve(n *eval.Node) (value any, ok bool, err error) {
	i, ok := env.uses[n]
	if !ok {
		return nil, false, nil
	} else if err, failed := env.values[i].(error); failed {
		return nil, true, err
	}
	return env.values[i], true, nil
}

func (env *environment) Apply(n *eval.Node, args []any) (any, error) {
	if n.Form == eval.Call && slices.Contains(relations, n.Text) {
		return env.relate(n.Text, args)
	}
	return expression.Apply(n, args)
}

func (env *environment) Spend(work int) { env.spend(work) }

// Errorf returns an error at the beginning of e.
func (e *Expression) Errorf(format string, arguments ...any) error {
	return e.at.Errorf(format, arguments...)
}

func (e *Expression) position(offset int) Position {
	s := scanner{text: e.Text, at: e.at}
	s.skip(offset)
	return s.at
}

func compile(text string, at Position) *Expression {
	if len(text) > maxExpression {
		fail(at, "expected an expression of at most %d bytes", maxExpression)
	}
	e := &Expression{Text: text, at: at, uses: map[*eval.Node]int{}}
	var err error
	e.root, err = expression.Parse(text)
	if err != nil {
		fail(e.position(eval.FaultOf(err).At), "%v", err)
	}
	e.check(e.root)
	return e
}

// check lists the variables, and refuses what a model has no meaning for.
func (e *Expression) check(n *eval.Node) {
	isRelation := n.Form == eval.Call && slices.Contains(relations, n.Text)
	_, isLiteral := n.Literal()
	switch {
	case isLiteral:
	case n.Form == eval.Name:
		e.use(n, Variable{At: e.position(n.At), Name: n.Text})
	case n.Form == eval.Field && n.Args[0].Form == eval.Name:
		e.use(n, Variable{e.position(n.Args[0].At), n.Args[0].Text, n.Text})
		return
	case n.Form == eval.Let:
		fail(e.position(n.At), "expected one expression; declare an attribute on a line of its own")
	case isRelation && len(n.Args) != 2:
		fail(e.position(n.At), "expected two events, as in %s(Scatter, Gather)", n.Text)
	case n.Form == eval.Method, n.Form == eval.Call && !isRelation && !eval.IsFunction(n.Text):
		fail(e.position(n.At), "unknown function %s; %s", n.Text, filter.Suggest(n.Text, append(eval.Functions(), relations...)))
	}
	for _, arg := range n.Args {
		e.check(arg)
	}
}

func (e *Expression) use(n *eval.Node, v Variable) {
	i := slices.IndexFunc(e.Variables, func(other Variable) bool { return other.Key() == v.Key() })
	if i < 0 {
		i, e.Variables = len(e.Variables), append(e.Variables, v)
	}
	e.uses[n] = i
}
