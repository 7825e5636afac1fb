package predicate

import (
	"errors"
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
)

// A compiler turns a predicate into a term over the goroutines of one [stateSource].
type compiler struct {
	*Predicate
	evaluator
	size
	source         stateSource
	goroutineIndex goroutineIndex
	queries        map[query]*term
	lookups        map[*eval.Node]*lookup
	chains         map[chainKey]*term
	operations     map[*eval.Node][]*term // what each operator became, up to the first that is sure to have a value
	fits           map[*eval.Node]*typeCheck

	terms, maxTerms int
	wantsSubject    bool // a name has been met that needs a goroutine, and there was none
	emptySum        *Error
	err             error
}

// A scope is what the names mean at a place.
type scope struct {
	lets    *binding
	current *term     // #
	subject goroutine // whose variables the bare names are
	implied bool      // the subject is each goroutine in turn, since no quantifier gives one
	loops   int       // how many slots are in use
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

// A size is how large a stateSource is, and so what may be spent on it.
type size struct{ goroutines, events int }

func (p *Predicate) newCompiler(w stateSource, s size) *compiler {
	g := &compiler{
		Predicate: p, source: w, size: s, goroutineIndex: newGoroutineIndex(w.goroutines()), maxTerms: 5_000_000 + 10*s.events,
		queries: map[query]*term{}, lookups: map[*eval.Node]*lookup{}, chains: map[chainKey]*term{},
		operations: map[*eval.Node][]*term{}, fits: map[*eval.Node]*typeCheck{},
	}
	g.states, g.steps = make([]uint32, s.goroutines), 50_000_000+200*s.events
	return g
}

// compileRoot compiles the predicate.
func (g *compiler) compileRoot() (*term, error) {
	root := g.make(holds, g.root, g.compileCondition(g.root, scope{}))
	if g.steps < 0 {
		g.fail(g.root, "%s", tooCostly.why)
	}
	if g.err == nil && g.source.isComplete() {
		g.checkLookups()
	}
	return root, g.err
}

// fail keeps the first error. After that, compile returns at once.
func (g *compiler) fail(at *eval.Node, format string, args ...any) *term {
	if g.err == nil {
		g.err = g.errorAt(at, format, args...)
	}
	return constantOf(absent{})
}

// A failure is an error that is no fault of the predicate's.
type failure struct{ error }

func (g *compiler) failWith(at *eval.Node, err error) *term {
	if f, ok := errors.AsType[failure](err); ok && g.err == nil {
		g.err = f.error
	}
	return g.fail(at, "%v", err)
}

// compileCondition compiles a condition. If it has bare names, they are those of any one goroutine.
func (g *compiler) compileCondition(node *eval.Node, in scope) *term {
	outer := g.wantsSubject
	defer func() { g.wantsSubject = outer }()
	g.wantsSubject = false
	if t := g.compile(node, in); !g.wantsSubject {
		return t
	}
	var each []*term
	in.implied = true
	for _, in.subject = range g.source.goroutines() {
		each = append(each, g.make(holds, node, g.compile(node, in)))
	}
	return g.join(or, node, each...)
}

func (g *compiler) compile(node *eval.Node, in scope) *term {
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
		return in.current
	case eval.Let:
		in.lets = &binding{node.Text, g.compile(node.Args[0], in), in.lets}
		return g.compile(node.Args[1], in)
	case eval.Field, eval.Index:
		return g.compileSelector(node, in)
	case eval.Method:
		return g.call(node, in)
	case eval.Call:
		if !eval.IsFunction(node.Text) {
			return g.call(node, in)
		}
	case eval.Quantifier:
		return g.quantify(node, node.Text, g.compile(node.Args[0], in), in)
	}
	return g.combine(node, g.each(in, node.Args...), in)
}

// combine compiles a node that is a function of its arguments.
func (g *compiler) combine(node *eval.Node, args []*term, in scope) *term {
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
	case node.Form == eval.Call && node.Text == "len" && args[0].form == collection:
		return g.quantify(node, "count", args[0], in)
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

func (g *compiler) each(in scope, nodes ...*eval.Node) (terms []*term) {
	for _, node := range nodes {
		terms = append(terms, g.compile(node, in))
	}
	return terms
}
