package predicate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/ddgen/ddgen/internal/filter"
)

// An inquiry is a question to a goroutine. With no method, it asks for the variable that first names.
type inquiry struct {
	actor
	question
}

// A lookup follows a name of the predicate, to tell a misspelling from what is only absent at times.
type lookup struct {
	name       string
	noun       string
	found      bool
	candidates map[string]bool
}

func (g *grounder) lookupAt(at ast.Node, noun, name string) *lookup {
	if g.lookups[at] == nil {
		g.lookups[at] = &lookup{name: name, noun: noun}
	}
	return g.lookups[at]
}

// checkLookups fails if a name was looked for and never found.
func (g *grounder) checkLookups() {
	for _, at := range slices.SortedFunc(maps.Keys(g.lookups), func(a, b ast.Node) int { return cmp.Compare(offsetOf(a), offsetOf(b)) }) {
		l := g.lookups[at]
		if l.found {
			continue
		}
		names := slices.Collect(maps.Keys(l.candidates))
		if l.noun == "field" && len(names) == 0 {
			g.fail(at, "unknown field %q; what stands before it is never a struct or a map with any", l.name)
		} else if l.noun == "field" {
			g.fail(at, "unknown field %q; %s", l.name, filter.Suggest(l.name, names))
		} else if names = g.world.variableNames(); slices.Contains(names, l.name) {
			g.fail(at, "other goroutines show a variable %s, but these never do; a variable shows only at the recorded operations of its own function", l.name)
		} else if l.noun == "variable" {
			g.fail(at, "unknown variable %q; %s", l.name, filter.Suggest(l.name, names))
		} else {
			names = slices.Concat(names, g.directory.names(true), []string{allGoroutines, inTransit})
			g.fail(at, "unknown variable or goroutine %q; %s", l.name, filter.Suggest(l.name, names))
		}
	}
	if g.err == nil && g.spoiled != nil {
		g.err = g.spoiled
	}
}

// spoilSum notes that a sum can have no value. That is reported only if no name is misspelt.
func (g *grounder) spoilSum(at ast.Node, a actor) {
	if id, function, _ := a.identity(); g.spoiled == nil {
		g.spoiled = g.errorAt(at, "this never has a value in %s (%s), and so the sum has none; leave that goroutine out, or count it as nothing with ?? 0", function, id)
	}
}

func crowdOf(actors []actor) *term {
	t := &term{form: crowd, lane: severalLanes}
	for _, a := range actors {
		t.members = append(t.members, member{guard: always, item: constantOf(a)})
	}
	return t
}

func isGoroutines(t *term) bool {
	_, isActor := t.value.(actor)
	return isActor || t.form == crowd && len(t.members) > 0 && t.members[0].message == nil
}

// one returns the goroutine that t stands for, or nil.
func (g *grounder) one(at ast.Node, t *term) actor {
	if a, ok := t.value.(actor); ok || same(absent{}, t.value) || t.form == crowd && len(t.members) == 0 {
		return a
	}
	switch {
	case !isGoroutines(t):
		g.fail(at, "expected a goroutine before the dot")
	case len(t.members) > 1:
		g.fail(at, "expected one goroutine, found %d; write any(%s, …) or all(%[2]s, …), or pick one as in %[2]s[0]", len(t.members), at)
	case t.members[0].guard != always:
		g.fail(at, "expected a goroutine that is the same in every state; write any(%s, …)", at)
	default:
		return t.members[0].item.value.(actor)
	}
	return nil
}

func (g *grounder) identifier(node *ast.IdentifierNode, in scope) *term {
	if t := in.lets.lookUp(node.Value); t != nil {
		return t
	}
	switch {
	case node.Value == allGoroutines:
		return crowdOf(g.world.actors())
	case node.Value == inTransit:
		return g.transit(node, "")
	case g.directory[node.Value] != nil:
		return crowdOf(g.directory[node.Value])
	case in.subject == nil:
		g.wantsSubject = true
	}
	return g.variable(node, "name", in.subject, node.Value)
}

func (g *grounder) transit(at ast.Node, channel string) *term {
	messages, err := g.world.messages(channel)
	if err != nil {
		return g.blame(at, err)
	}
	t := &term{form: crowd, lane: severalLanes, members: make([]member, len(messages))}
	for i, m := range messages {
		t.members[i] = member{always, constantOf(m.send), m}
	}
	return t
}

func (g *grounder) variable(at ast.Node, noun string, a actor, name string) *term {
	if a == nil {
		return constantOf(absent{})
	}
	t, l := g.inquire(at, inquiry{a, question{first: name}}), g.lookupAt(at, noun, name)
	l.found = l.found || !same(absent{}, t.value)
	return t
}

func (g *grounder) inquire(at ast.Node, q inquiry) *term {
	t, known := g.answers[q]
	if known {
		return t
	}
	var err error
	if q.method == "" {
		t, err = q.variable(q.first)
	} else {
		t, err = q.ask(q.question)
	}
	if err != nil {
		return g.blame(at, err)
	}
	g.answers[q] = t
	return t
}

func (g *grounder) member(node *ast.MemberNode, in scope) *term {
	if name, first := dotted(node); g.directory[name] != nil && in.lets.lookUp(first) == nil {
		return crowdOf(g.directory[name])
	}
	of, key := g.ground(node.Node, in), g.ground(node.Property, in)
	if of.form == crowd && len(of.members) == 0 {
		return constantOf(absent{})
	} else if !isGoroutines(of) {
		return g.apply(node, func(args []any) any { return g.field(node, args[0], args[1]) }, of, key)
	}
	if name, named := node.Property.(*ast.StringNode); named {
		return g.variable(node, "variable", g.one(node.Node, of), name.Value)
	}
	index, ok := key.value.(int)
	switch {
	case !ok || of.form != crowd || slices.ContainsFunc(of.members, func(m member) bool { return m.guard != always }):
		return g.fail(node, "expected a variable's name after a goroutine, or a fixed number in brackets after several")
	case 0 <= index && index < len(of.members):
		return of.members[index].item
	case g.world.isWhole():
		return g.fail(node, "expected a number from 0 to %d, one for each of these goroutines", len(of.members)-1)
	}
	return constantOf(absent{})
}

// field returns an element of a value. What is not there is absent.
func (g *grounder) field(node *ast.MemberNode, of, key any) any {
	var lacking any = absent{}
	if some, ok := of.(partial); ok {
		of, lacking = some.known, some.rest
	}
	if gap := missing([]any{of, key}); gap != nil {
		return gap
	}
	name, named := key.(string)
	_, literal := node.Property.(*ast.StringNode)
	// After a dot the name is meant to exist. In brackets, or after ?., it may be a key that never does.
	l := &lookup{}
	if at := node.Location().From; literal && !node.Optional && of != nil && at < len(g.text) && g.text[at] != '[' {
		l = g.lookupAt(node, "field", name)
	}
	var v any = absent{}
	switch of := of.(type) {
	case event:
		if l.found = true; !slices.Contains(eventFields, name) {
			return faultAt(node, "events and messages have no field %q; %s", name, filter.Suggest(name, eventFields))
		}
		return of.field(name)
	case actor:
		l.found = true
		return faultAt(node, "expected a goroutine that is the same in every state; use a quantifier such as any")
	case variables:
		if !literal {
			return faultAt(node, "expected a dot and a variable's name after vars")
		}
		l.noun, v = "variable", of.variable(name)
	case map[string]any:
		if !named {
			name = keyText(key)
		}
		var ok bool
		if v, ok = of[name]; !ok {
			v = lacking
			l.offer(of)
		}
	case []any:
		i, ok := key.(int)
		if i < 0 && doubtOf(lacking) == nil {
			i += len(of)
		}
		if ok && 0 <= i && i < len(of) {
			v = of[i]
		} else if ok {
			v = lacking
		}
	}
	l.found = l.found || !same(absent{}, v)
	return v
}

func (l *lookup) offer(fields map[string]any) {
	const enough = 1000
	for name := range fields {
		if l.found || l.noun == "" || len(l.candidates) == enough {
			return
		}
		if l.candidates == nil {
			l.candidates = map[string]bool{}
		}
		l.candidates[name] = true
	}
}

func (g *grounder) call(node *ast.CallNode, in scope) *term {
	name, receiver := callee(node)
	if name == linked {
		return g.before(node, in)
	}
	var words [2]string
	for i, arg := range g.each(in, node.Arguments...) {
		if words[i], _ = arg.value.(string); words[i] == "" {
			return g.fail(node.Arguments[i], `expected a name in quotes, such as "jobs", that is the same in every state`)
		}
	}
	a := in.subject
	switch {
	case name == inTransit:
		return g.transit(node.Arguments[0], words[0])
	case name == allGoroutines && g.directory[words[0]] == nil && g.world.isWhole():
		return g.fail(node.Arguments[0], "unknown goroutine %q; %s", words[0], filter.Suggest(words[0], g.directory.names(false)))
	case name == allGoroutines:
		return crowdOf(g.directory[words[0]])
	case receiver != nil:
		a = g.one(receiver, g.ground(receiver, in))
	case a == nil:
		g.wantsSubject = true
	}
	if a == nil {
		return constantOf(absent{})
	}
	switch id, function, process := a.identity(); name {
	case "id":
		return constantOf(id)
	case "func":
		return constantOf(function)
	case "process":
		return constantOf(process)
	}
	return g.inquire(node, inquiry{a, question{name, words[0], words[1]}})
}
