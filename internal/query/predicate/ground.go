package predicate

import (
	"errors"
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
)

// A grounder turns a predicate into a term of one world.
type grounder struct {
	*Predicate
	evaluator
	size
	world      world
	directory  directory
	answers    map[inquiry]*term
	lookups    map[*eval.Node]*lookup
	chains     map[linkage]*term
	operations map[*eval.Node][]*term // what each operator became, up to the first that is sure to have a value
	fits       map[*eval.Node]*fit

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
		answers: map[inquiry]*term{}, lookups: map[*eval.Node]*lookup{}, chains: map[linkage]*term{},
		operations: map[*eval.Node][]*term{}, fits: map[*eval.Node]*fit{},
	}
	g.states, g.steps = make([]uint32, s.goroutines), 50_000_000+200*s.events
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
func (g *grounder) fail(at *eval.Node, format string, args ...any) *term {
	if g.err == nil {
		g.err = g.errorAt(at, format, args...)
	}
	return constantOf(absent{})
}

// A failure is an error that is no fault of the predicate's.
type failure struct{ error }

func (g *grounder) blame(at *eval.Node, err error) *term {
	if f, ok := errors.AsType[failure](err); ok && g.err == nil {
		g.err = f.error
	}
	return g.fail(at, "%v", err)
}

// sentence grounds a condition. If it has bare names, they are those of any one goroutine.
func (g *grounder) sentence(node *eval.Node, in scope) *term {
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

func (g *grounder) ground(node *eval.Node, in scope) *term {
	g.steps--
	if g.steps < 0 {
		g.fail(g.root, "%s", tooCostly.why)
	}
	if g.err != nil {
		return constantOf(absent{})
	}
	if v, ok := node.Literal(); ok {
		return constantOf(v)
	}
	switch node.Form {
	case eval.Name:
		return g.identifier(node, in)
	case eval.Element:
		return in.pointer
	case eval.Let:
		in.lets = &binding{node.Text, g.ground(node.Args[0], in), in.lets}
		return g.ground(node.Args[1], in)
	case eval.Field, eval.Index:
		return g.member(node, in)
	case eval.Method:
		return g.call(node, in)
	case eval.Call:
		if !eval.IsFunction(node.Text) {
			return g.call(node, in)
		}
	case eval.Quantifier:
		var body *eval.Node
		if len(node.Args) > 1 {
			body = node.Args[1]
		}
		return g.quantify(node, node.Text, g.ground(node.Args[0], in), body, in)
	}
	return g.combine(node, g.each(in, node.Args...), in)
}

// combine grounds a node that is a function of its arguments.
func (g *grounder) combine(node *eval.Node, args []*term, in scope) *term {
	for i := 1; i < len(args) && (node.Form == eval.Choice || node.Form == eval.Fallback); i++ {
		if args[i].form == constant {
			args[i] = constantOf(eval.Chosen(args[i].value))
		}
	}
	switch isBinary := node.Form == eval.Binary; {
	case node.Is("!"):
		return g.make(not, node, args...)
	case node.Is("&&"):
		return g.join(and, node, args...)
	case node.Is("||"):
		return g.join(or, node, args...)
	case node.Form == eval.Fallback:
		return g.make(fallback, node, args...)
	case node.Form == eval.Choice:
		return g.make(choice, node, args...)
	case node.Form == eval.List:
		return g.apply(node, listOf, args...)
	case node.Form == eval.Call && node.Text == "len" && args[0].form == crowd:
		return g.quantify(node, "count", args[0], nil, in)
	case isBinary && (node.Text == "==" || node.Text == "!=") && isGoroutines(args[0]) && isGoroutines(args[1]):
		return constantOf(g.one(node.Args[0], args[0]) == g.one(node.Args[1], args[1]) == (node.Text == "=="))
	case isBinary && slices.ContainsFunc(args, isGoroutines):
		return g.fail(node, "expected values on both sides of %s, found a goroutine; name one of its variables, or its id()", node.Text)
	}
	return g.operate(node, args...)
}

func listOf(items []any) any {
	if gap := missing(items); gap != nil {
		return gap
	}
	return append([]any{}, items...)
}

func (g *grounder) each(in scope, nodes ...*eval.Node) (terms []*term) {
	for _, node := range nodes {
		terms = append(terms, g.ground(node, in))
	}
	return terms
}
