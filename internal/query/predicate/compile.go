package predicate

import (
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
)

// A compiler turns a predicate into a term over all the global states of a recorded run, or over a single one.
type compiler struct {
	*Predicate
	evaluator
	recording      *recording // nil for a single state, in which a name that is missing may be yet to come
	goroutines     []goroutine
	messages       func(channel string) ([]*message, error) // that are ever in transit, on the channels of that name or on all
	goroutineIndex goroutineIndex
	libraries      []goroutine // their own, which only a name in quotes finds
	queries        map[query]*term
	lookups        map[*eval.Node]*lookup
	chains         map[chainKey]*term
	operations     map[*eval.Node][]*term // what each operator became, up to the first that is sure to have a value
	fits           map[*eval.Node]*typeCheck

	terms, maxTerms int
	wantsSubject    bool // a name has been met that needs a goroutine, and there was none
	emptySum        error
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

// newCompiler sets its limits by the number of events.
func (p *Predicate) newCompiler(goroutines []goroutine, messages func(string) ([]*message, error), events int) *compiler {
	c := &compiler{
		Predicate: p, goroutines: goroutines, messages: messages, goroutineIndex: newGoroutineIndex(goroutines), maxTerms: 5_000_000 + 10*events,
		queries: map[query]*term{}, lookups: map[*eval.Node]*lookup{}, chains: map[chainKey]*term{},
		operations: map[*eval.Node][]*term{}, fits: map[*eval.Node]*typeCheck{},
	}
	c.steps = 50_000_000 + 200*events
	return c
}

// compileRoot compiles the predicate.
func (c *compiler) compileRoot() (*term, error) {
	root := c.make(holds, c.root, c.compileCondition(c.root, scope{}))
	if c.steps < 0 {
		c.fail(c.root, "%s", tooCostly.why)
	}
	if c.err == nil && c.recording != nil {
		c.checkLookups()
	}
	return root, c.err
}

// fail keeps the first error. After that, compile returns at once.
func (c *compiler) fail(at *eval.Node, format string, args ...any) *term {
	if c.err == nil {
		c.err = c.errorAt(at, format, args...)
	}
	return constantOf(absent{})
}

// compileCondition compiles a condition. If it has bare names, they are those of any one goroutine.
func (c *compiler) compileCondition(node *eval.Node, in scope) *term {
	outer := c.wantsSubject
	defer func() { c.wantsSubject = outer }()
	c.wantsSubject = false
	if t := c.compile(node, in); !c.wantsSubject {
		return t
	}
	var each []*term
	in.implied = true
	for _, in.subject = range c.goroutines {
		each = append(each, c.make(holds, node, c.compile(node, in)))
	}
	return c.join(or, node, each...)
}

func (c *compiler) compile(node *eval.Node, in scope) *term {
	c.steps--
	if c.steps < 0 {
		c.fail(c.root, "%s", tooCostly.why)
	}
	if c.err != nil {
		return constantOf(absent{})
	}
	if v, ok := node.Literal(); ok {
		return constantOf(v)
	}
	switch node.Form {
	case eval.Name:
		return c.identifier(node, in)
	case eval.Element:
		return in.current
	case eval.Let:
		in.lets = &binding{node.Text, c.compile(node.Args[0], in), in.lets}
		return c.compile(node.Args[1], in)
	case eval.Field, eval.Index:
		return c.compileSelector(node, in)
	case eval.Method:
		return c.call(node, in)
	case eval.Call:
		if !eval.IsFunction(node.Text) {
			return c.call(node, in)
		}
	case eval.Quantifier:
		return c.quantify(node, node.Text, c.compile(node.Args[0], in), in)
	}
	return c.combine(node, c.each(in, node.Args...), in)
}

// combine compiles a node that is a function of its arguments.
func (c *compiler) combine(node *eval.Node, args []*term, in scope) *term {
	for i := 1; i < len(args) && (node.Form == eval.Choice || node.Form == eval.Fallback); i++ {
		if args[i].form == constant {
			args[i] = constantOf(eval.Chosen(args[i].value))
		}
	}
	switch isBinary := node.Form == eval.Binary; {
	case node.Is("!"):
		return c.make(not, node, args...)
	case node.Is("&&"):
		return c.join(and, node, args...)
	case node.Is("||"):
		return c.join(or, node, args...)
	case node.Form == eval.Fallback:
		return c.make(fallback, node, args...)
	case node.Form == eval.Choice:
		return c.make(choice, node, args...)
	case node.Form == eval.List:
		return c.apply(node, listOf, args...)
	case node.Form == eval.Call && node.Text == "len" && args[0].form == collection:
		return c.quantify(node, "count", args[0], in)
	case isBinary && (node.Text == "==" || node.Text == "!=") && isGoroutines(args[0]) && isGoroutines(args[1]):
		return constantOf(c.one(node.Args[0], args[0]) == c.one(node.Args[1], args[1]) == (node.Text == "=="))
	case isBinary && slices.ContainsFunc(args, isGoroutines):
		return c.fail(node, "expected values on both sides of %s, found a goroutine; name one of its variables, or its id()", node.Text)
	}
	return c.operate(node, args...)
}

func listOf(items []any) any {
	if gap := missing(items); gap != nil {
		return gap
	}
	return append([]any{}, items...)
}

func (c *compiler) each(in scope, nodes ...*eval.Node) (terms []*term) {
	for _, node := range nodes {
		terms = append(terms, c.compile(node, in))
	}
	return terms
}
