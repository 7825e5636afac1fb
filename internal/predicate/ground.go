package predicate

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"

	"github.com/ddgen/ddgen/internal/lattice"
)

// A grounder turns a predicate into a term of one world.
type grounder struct {
	*Predicate
	evaluator
	size
	world       world
	directory   directory
	programs    map[string]*vm.Program
	machine     vm.VM
	answers     map[inquiry]*term
	lookups     map[ast.Node]*lookup
	chains      map[linkage]*term
	operations  map[ast.Node][]*term // what each operator became, up to the first that is sure to have a value
	comparisons map[ast.Node]*comparison

	terms, maxTerms int
	wantsSubject    bool // a name has been met that needs a goroutine, and there was none
	spoiled         *Error
	err             error
}

// A scope is what the names mean at a place.
type scope struct {
	lets    *binding
	pointer *term // #
	subject actor // of bare names
	implied bool  // no quantifier names the subject
	loops   int   // how many slots are in use
}

type binding struct {
	name  string
	term  *term
	outer *binding
}

func (b *binding) lookUp(name string) *term {
	for ; b != nil; b = b.outer {
		if b.name == name {
			return b.term
		}
	}
	return nil
}

// A size is how large a world is, and so what may be spent on it.
type size struct{ goroutines, events int }

func (p *Predicate) newGrounder(w world, s size) *grounder {
	g := &grounder{
		Predicate: p, world: w, size: s, directory: newDirectory(w.actors()), maxTerms: 5_000_000 + 10*s.events,
		programs: map[string]*vm.Program{}, answers: map[inquiry]*term{}, lookups: map[ast.Node]*lookup{}, chains: map[linkage]*term{},
		operations: map[ast.Node][]*term{}, comparisons: map[ast.Node]*comparison{},
	}
	g.cut, g.steps = make(lattice.Cut, s.goroutines), 50_000_000+200*s.events
	return g
}

// whole grounds the predicate.
func (g *grounder) whole() (*term, error) {
	root := g.make(holds, g.root, g.sentence(g.root, scope{}))
	if g.steps < 0 {
		g.fail(g.root, "%s", tooCostly.why)
	}
	if g.err == nil && g.world.isWhole() {
		g.checkLookups()
	}
	return root, g.err
}

// fail keeps the first error. Grounding then winds down.
func (g *grounder) fail(at ast.Node, format string, args ...any) *term {
	if g.err == nil {
		g.err = g.errorAt(at, format, args...)
	}
	return constantOf(absent{})
}

// A failure is an error that is no fault of the predicate's.
type failure struct{ error }

func (g *grounder) blame(at ast.Node, err error) *term {
	if f, ok := errors.AsType[failure](err); ok && g.err == nil {
		g.err = f.error
	}
	return g.fail(at, "%v", err)
}

// sentence grounds a condition. If it has bare names, they are those of any one goroutine.
func (g *grounder) sentence(node ast.Node, in scope) *term {
	outer := g.wantsSubject
	defer func() { g.wantsSubject = outer }()
	g.wantsSubject = false
	if t := g.ground(node, in); !g.wantsSubject {
		return t
	}
	var each []*term
	in.implied = true
	for _, in.subject = range g.world.actors() {
		each = append(each, g.make(holds, node, g.ground(node, in)))
	}
	return g.join(or, node, each...)
}

func (g *grounder) ground(node ast.Node, in scope) *term {
	if g.steps--; g.steps < 0 {
		g.fail(g.root, "%s", tooCostly.why)
	}
	if g.err != nil {
		return constantOf(absent{})
	}
	switch node := node.(type) {
	case *ast.BoolNode:
		return constantOf(node.Value)
	case *ast.IntegerNode:
		return constantOf(node.Value)
	case *ast.FloatNode:
		return constantOf(node.Value)
	case *ast.StringNode:
		return constantOf(node.Value)
	case *ast.IdentifierNode:
		return g.identifier(node, in)
	case *ast.PointerNode:
		return in.pointer
	case *ast.ChainNode:
		return g.ground(node.Node, in)
	case *ast.PredicateNode:
		return g.ground(node.Node, in)
	case *ast.VariableDeclaratorNode:
		in.lets = &binding{node.Name, g.ground(node.Value, in), in.lets}
		return g.ground(node.Expr, in)
	case *ast.MemberNode:
		return g.member(node, in)
	case *ast.CallNode:
		return g.call(node, in)
	case *ast.BuiltinNode:
		return g.builtin(node, in)
	case *ast.UnaryNode:
		if node.Operator == "!" || node.Operator == "not" {
			return g.make(not, node, g.ground(node.Node, in))
		}
		return g.operate(node, node.Operator, node.Operator+operand(0), g.ground(node.Node, in))
	case *ast.BinaryNode:
		return g.binary(node, g.ground(node.Left, in), g.ground(node.Right, in))
	case *ast.ConditionalNode:
		return g.make(choice, node, g.each(in, node.Cond, node.Exp1, node.Exp2)...)
	case *ast.ArrayNode:
		return g.apply(node, listOf, g.each(in, node.Nodes...)...)
	case *ast.SliceNode:
		return g.slice(node, in)
	}
	return constantOf(nil) // the survey has refused all else
}

func listOf(items []any) any {
	if gap := missing(items); gap != nil {
		return gap
	}
	return append([]any{}, items...)
}

func (g *grounder) each(in scope, nodes ...ast.Node) (terms []*term) {
	for _, node := range nodes {
		terms = append(terms, g.ground(node, in))
	}
	return terms
}

func (g *grounder) binary(node *ast.BinaryNode, left, right *term) *term {
	switch node.Operator {
	case "&&", "and":
		return g.join(and, node, left, right)
	case "||", "or":
		return g.join(or, node, left, right)
	case "??":
		return g.make(fallback, node, left, right)
	case "==", "!=":
		if isGoroutines(left) && isGoroutines(right) {
			return constantOf(g.one(node.Left, left) == g.one(node.Right, right) == (node.Operator == "=="))
		}
	}
	if isGoroutines(left) || isGoroutines(right) {
		return g.fail(node, "expected values on both sides of %s, found a goroutine; name one of its variables, or its id()", node.Operator)
	}
	return g.operate(node, node.Operator, operand(0)+" "+node.Operator+" "+operand(1), left, right)
}

func (g *grounder) slice(node *ast.SliceNode, in scope) *term {
	args, bounds := g.each(in, node.Node), [2]string{}
	for i, bound := range []ast.Node{node.From, node.To} {
		if bound != nil {
			bounds[i], args = operand(len(args)), append(args, g.ground(bound, in))
		}
	}
	return g.operate(node, "[:]", operand(0)+"["+bounds[0]+":"+bounds[1]+"]", args...)
}

func (g *grounder) builtin(node *ast.BuiltinNode, in scope) *term {
	if slices.Contains(quantifiers, node.Name) {
		var body ast.Node
		if len(node.Arguments) > 1 {
			body = node.Arguments[1]
		}
		return g.quantify(node, node.Name, g.ground(node.Arguments[0], in), body, in)
	}
	args := g.each(in, node.Arguments...)
	switch {
	case len(args) == 0:
		return g.fail(node, "expected an argument for %s", node.Name)
	case node.Name == "len" && len(args) == 1 && args[0].form == crowd:
		return g.quantify(node, "count", args[0], nil, in)
	}
	names := make([]string, len(args))
	for i := range args {
		names[i] = operand(i)
	}
	return g.operate(node, node.Name, node.Name+"("+strings.Join(names, ", ")+")", args...)
}
