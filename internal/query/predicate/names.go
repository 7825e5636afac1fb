package predicate

import (
	"cmp"
	"go/token"
	"maps"
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/history/filter"
)

// A query asks something of a goroutine.
type query struct {
	goroutine
	methodCall
}

// A lookup records whether a name in the predicate was ever found, to tell a misspelling from what is only absent at times.
type lookup struct {
	name       string
	noun       string
	found      bool
	candidates map[string]bool
}

func (c *compiler) lookupAt(at *eval.Node, noun, name string) *lookup {
	if c.lookups[at] == nil {
		c.lookups[at] = &lookup{name: name, noun: noun, candidates: map[string]bool{}}
	}
	return c.lookups[at]
}

// checkLookups fails if a name was looked for and never found.
func (c *compiler) checkLookups() {
	for _, at := range inOrder(c.lookups) {
		if l := c.lookups[at]; !l.found {
			c.failLookup(at, l)
		}
	}
	c.err = cmp.Or(c.err, c.emptySum)
}

func (c *compiler) failLookup(at *eval.Node, l *lookup) {
	switch names := c.recording.variableNames(); {
	case l.noun == "field" && len(l.candidates) == 0:
		c.fail(at, "unknown field %q; what stands before it is never a struct or a map with any", l.name)
	case l.noun == "field":
		c.fail(at, "unknown field %q; %s", l.name, filter.Suggest(l.name, slices.Collect(maps.Keys(l.candidates))))
	case slices.Contains(names, l.name):
		c.fail(at, "other goroutines show a variable %s, but these never do; a variable shows only at the recorded operations of its own function", l.name)
	case l.noun == "variable":
		c.fail(at, "unknown variable %q; %s", l.name, filter.Suggest(l.name, names))
	default:
		unquoted := slices.DeleteFunc(slices.Sorted(maps.Keys(c.goroutineIndex)), func(name string) bool { return !token.IsIdentifier(name) })
		c.fail(at, "unknown variable or goroutine %q; %s", l.name, filter.Suggest(l.name, slices.Concat(names, unquoted, []string{allGoroutines, inTransit})))
	}
}

// noteEmptySum notes that a sum can have no value. That is reported only if no name is misspelt.
func (c *compiler) noteEmptySum(at *eval.Node, g goroutine) {
	if id, function, _ := g.identity(); c.emptySum == nil {
		c.emptySum = c.errorAt(at, "this never has a value in %s (%s), and so the sum has none; leave that goroutine out, or count it as nothing with ?? 0", function, id)
	}
}

func collectionOf(goroutines []goroutine) *term {
	t := &term{form: collection, owner: severalGoroutines}
	for _, g := range goroutines {
		t.elements = append(t.elements, element{guard: always, item: constantOf(g)})
	}
	return t
}

func isGoroutines(t *term) bool {
	_, isGoroutine := t.value.(goroutine)
	return isGoroutine || t.form == collection && len(t.elements) > 0 && t.elements[0].message == nil
}

// one returns the goroutine that t stands for, or nil.
func (c *compiler) one(at *eval.Node, t *term) goroutine {
	if g, ok := t.value.(goroutine); ok || same(absent{}, t.value) || t.form == collection && len(t.elements) == 0 {
		return g
	}
	switch {
	case !isGoroutines(t):
		c.fail(at, "expected a goroutine before the dot")
	case len(t.elements) > 1:
		c.fail(at, "expected one goroutine, found %d; write any(%s, …) or all(%[2]s, …), or pick one as in %[2]s[0]", len(t.elements), at.Source)
	case t.elements[0].guard != always:
		c.fail(at, "expected a goroutine that is the same in every state; write any(%s, …)", at.Source)
	default:
		return t.elements[0].item.value.(goroutine)
	}
	return nil
}

func (c *compiler) identifier(node *eval.Node, in scope) *term {
	if t := in.lets.lookUp(node.Text); t != nil {
		return t
	}
	switch {
	case node.Text == allGoroutines:
		return collectionOf(c.goroutines)
	case node.Text == inTransit:
		return c.transit(node, "")
	case c.goroutineIndex[node.Text] != nil:
		return collectionOf(c.goroutineIndex[node.Text])
	case in.subject == nil:
		c.wantsSubject = true
	}
	return c.variable(node, "name", in.subject, node.Text)
}

func (c *compiler) transit(at *eval.Node, channel string) *term {
	messages, err := c.messages(channel)
	if err != nil {
		return c.fail(at, "%v", err)
	}
	t := &term{form: collection, owner: severalGoroutines, elements: make([]element, len(messages))}
	for i, m := range messages {
		t.elements[i] = element{always, constantOf(m.send), m}
	}
	return t
}

func (c *compiler) variable(at *eval.Node, noun string, g goroutine, name string) *term {
	if g == nil {
		return constantOf(absent{})
	}
	t, l := c.runQuery(at, query{g, methodCall{first: name}}), c.lookupAt(at, noun, name)
	l.found = l.found || isPresent(t.value)
	return t
}

func (c *compiler) runQuery(at *eval.Node, q query) *term {
	if t := c.queries[q]; t != nil {
		return t
	}
	t, err := q.callMethod(q.methodCall)
	if err != nil {
		return c.fail(at, "%v", err)
	}
	c.queries[q] = t
	return t
}

func (c *compiler) compileSelector(node *eval.Node, in scope) *term {
	if name, first := dotted(node); c.goroutineIndex[name] != nil && in.lets.lookUp(first) == nil {
		return collectionOf(c.goroutineIndex[name])
	}
	args := c.each(in, node.Args...)
	of := args[0]
	if of.form == collection && len(of.elements) == 0 {
		return constantOf(absent{})
	} else if !isGoroutines(of) {
		operation := c.operation(node)
		return c.apply(node, func(args []any) any { return c.field(node, args, operation) }, args...)
	}
	if name, named := node.Selected(); named {
		return c.variable(node, "variable", c.one(node.Args[0], of), name)
	}
	index, ok := eval.Whole(args[1].value)
	switch {
	case !ok || of.form != collection || slices.ContainsFunc(of.elements, func(m element) bool { return m.guard != always }):
		return c.fail(node, "expected a variable's name after a goroutine, or a fixed number in brackets after several")
	case 0 <= index && index < len(of.elements):
		return of.elements[index].item
	case c.recording != nil:
		return c.fail(node, "expected a number from 0 to %d, one for each of these goroutines", len(of.elements)-1)
	}
	return constantOf(absent{})
}

// field returns a part of an event, or else what operation makes of the arguments.
func (c *compiler) field(node *eval.Node, args []any, operation func([]any) any) any {
	if gap := missing(args); gap != nil {
		return gap
	}
	name, named := node.Selected()
	// After a dot the name is meant to exist. In brackets, or after ?., it may be a key that never does.
	l := &lookup{}
	if node.Form == eval.Field && !node.Optional && args[0] != nil {
		l = c.lookupAt(node, "field", name)
	}
	var v any
	switch of := args[0].(type) {
	case event:
		l.found = true
		if !slices.Contains(eventFields, name) {
			return faultAt(node, "events and messages have no field %q; %s", name, filter.Suggest(name, eventFields))
		}
		return of.field(name)
	case goroutine:
		l.found = true
		return faultAt(node, "expected a goroutine that is the same in every state; use a quantifier such as any")
	case variables:
		if !named {
			return faultAt(node, "expected a dot and a variable's name after vars")
		}
		l.noun, v = "variable", of.variable(name)
	default:
		v = operation(args)
		if same(absent{}, v) && !l.found && l.noun != "" {
			l.offer(eval.FieldNames(of))
		}
	}
	l.found = l.found || isPresent(v)
	return v
}

func (l *lookup) offer(fields []string) {
	const enough = 1000
	for _, name := range fields {
		if len(l.candidates) < enough {
			l.candidates[name] = true
		}
	}
}

func (c *compiler) call(node *eval.Node, in scope) *term {
	name, receiver, args := callee(node)
	if name == linked {
		return c.before(node, in)
	}
	var words [2]string
	for i, arg := range c.each(in, args...) {
		words[i], _ = arg.value.(string)
		if words[i] == "" {
			return c.fail(args[i], `expected a name in quotes, such as "jobs", that is the same in every state`)
		}
	}
	g := in.subject
	switch {
	case name == inTransit:
		return c.transit(args[0], words[0])
	case name == allGoroutines && c.goroutineIndex[words[0]] == nil && c.recording != nil:
		if named := newGoroutineIndex(c.libraries)[words[0]]; named != nil {
			return collectionOf(named)
		}
		return c.fail(args[0], "unknown goroutine %q; %s", words[0], filter.Suggest(words[0], slices.Sorted(maps.Keys(c.goroutineIndex))))
	case name == allGoroutines:
		return collectionOf(c.goroutineIndex[words[0]])
	case receiver != nil:
		g = c.one(receiver, c.compile(receiver, in))
	case g == nil:
		c.wantsSubject = true
	}
	if g == nil {
		return constantOf(absent{})
	}
	switch id, function, process := g.identity(); name {
	case "id":
		return constantOf(id)
	case "func":
		return constantOf(function)
	case "process":
		return constantOf(process)
	}
	return c.runQuery(node, query{g, methodCall{name, words[0], words[1]}})
}
