package predicate

import (
	"maps"
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/history/filter"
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

func (g *grounder) lookupAt(at *eval.Node, noun, name string) *lookup {
	if g.lookups[at] == nil {
		g.lookups[at] = &lookup{name: name, noun: noun}
	}
	return g.lookups[at]
}

// checkLookups fails if a name was looked for and never found.
func (g *grounder) checkLookups() {
	for _, at := range inOrder(g.lookups) {
		l := g.lookups[at]
		if l.found {
			continue
		}
		names := slices.Collect(maps.Keys(l.candidates))
		if l.noun == "field" && len(names) == 0 {
			g.fail(at, "unknown field %q; what stands before it is never a struct or a map with any", l.name)
		} else if l.noun == "field" {
			g.fail(at, "unknown field %q; %s", l.name, filter.Suggest(l.name, names))
		} else {
			names = g.world.variableNames()
			if slices.Contains(names, l.name) {
				g.fail(at, "other goroutines show a variable %s, but these never do; a variable shows only at the recorded operations of its own function", l.name)
			} else if l.noun == "variable" {
				g.fail(at, "unknown variable %q; %s", l.name, filter.Suggest(l.name, names))
			} else {
				names = slices.Concat(names, g.directory.names(true), []string{allGoroutines, inTransit})
				g.fail(at, "unknown variable or goroutine %q; %s", l.name, filter.Suggest(l.name, names))
			}
		}
	}
	if g.err == nil && g.spoiled != nil {
		g.err = g.spoiled
	}
}

// spoilSum notes that a sum can have no value. That is reported only if no name is misspelt.
func (g *grounder) spoilSum(at *eval.Node, a actor) {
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
func (g *grounder) one(at *eval.Node, t *term) actor {
	if a, ok := t.value.(actor); ok || same(absent{}, t.value) || t.form == crowd && len(t.members) == 0 {
		return a
	}
	switch {
	case !isGoroutines(t):
		g.fail(at, "expected a goroutine before the dot")
	case len(t.members) > 1:
		g.fail(at, "expected one goroutine, found %d; write any(%s, …) or all(%[2]s, …), or pick one as in %[2]s[0]", len(t.members), at.Source)
	case t.members[0].guard != always:
		g.fail(at, "expected a goroutine that is the same in every state; write any(%s, …)", at.Source)
	default:
		return t.members[0].item.value.(actor)
	}
	return nil
}

func (g *grounder) identifier(node *eval.Node, in scope) *term {
	if t := in.lets.lookUp(node.Text); t != nil {
		return t
	}
	switch {
	case node.Text == allGoroutines:
		return crowdOf(g.world.actors())
	case node.Text == inTransit:
		return g.transit(node, "")
	case g.directory[node.Text] != nil:
		return crowdOf(g.directory[node.Text])
	case in.subject == nil:
		g.wantsSubject = true
	}
	return g.variable(node, "name", in.subject, node.Text)
}

func (g *grounder) transit(at *eval.Node, channel string) *term {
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

func (g *grounder) variable(at *eval.Node, noun string, a actor, name string) *term {
	if a == nil {
		return constantOf(absent{})
	}
	t, l := g.inquire(at, inquiry{a, question{first: name}}), g.lookupAt(at, noun, name)
	l.found = l.found || !same(absent{}, t.value)
	return t
}

func (g *grounder) inquire(at *eval.Node, q inquiry) *term {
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

func (g *grounder) member(node *eval.Node, in scope) *term {
	if name, first := dotted(node); g.directory[name] != nil && in.lets.lookUp(first) == nil {
		return crowdOf(g.directory[name])
	}
	args := g.each(in, node.Args...)
	of := args[0]
	if of.form == crowd && len(of.members) == 0 {
		return constantOf(absent{})
	} else if !isGoroutines(of) {
		element := g.operation(node)
		return g.apply(node, func(args []any) any { return g.field(node, args, element) }, args...)
	}
	if name, named := node.Selected(); named {
		return g.variable(node, "variable", g.one(node.Args[0], of), name)
	}
	index, ok := eval.Whole(args[1].value)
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

// field returns a part of an event, or else what element makes of the arguments.
func (g *grounder) field(node *eval.Node, args []any, element func([]any) any) any {
	if gap := missing(args); gap != nil {
		return gap
	}
	name, named := node.Selected()
	// After a dot the name is meant to exist. In brackets, or after ?., it may be a key that never does.
	l := &lookup{}
	if node.Form == eval.Field && !node.Optional && args[0] != nil {
		l = g.lookupAt(node, "field", name)
	}
	var v any
	switch of := args[0].(type) {
	case event:
		l.found = true
		if !slices.Contains(eventFields, name) {
			return faultAt(node, "events and messages have no field %q; %s", name, filter.Suggest(name, eventFields))
		}
		return of.field(name)
	case actor:
		l.found = true
		return faultAt(node, "expected a goroutine that is the same in every state; use a quantifier such as any")
	case variables:
		if !named {
			return faultAt(node, "expected a dot and a variable's name after vars")
		}
		l.noun, v = "variable", of.variable(name)
	default:
		v = element(args)
		if same(absent{}, v) && !l.found && l.noun != "" {
			l.offer(eval.FieldNames(of))
		}
	}
	l.found = l.found || !same(absent{}, v)
	return v
}

func (l *lookup) offer(fields []string) {
	const enough = 1000
	for _, name := range fields {
		if len(l.candidates) == enough {
			return
		}
		if l.candidates == nil {
			l.candidates = map[string]bool{}
		}
		l.candidates[name] = true
	}
}

func (g *grounder) call(node *eval.Node, in scope) *term {
	name, receiver, args := callee(node)
	if name == linked {
		return g.before(node, in)
	}
	var words [2]string
	for i, arg := range g.each(in, args...) {
		words[i], _ = arg.value.(string)
		if words[i] == "" {
			return g.fail(args[i], `expected a name in quotes, such as "jobs", that is the same in every state`)
		}
	}
	a := in.subject
	switch {
	case name == inTransit:
		return g.transit(args[0], words[0])
	case name == allGoroutines && g.directory[words[0]] == nil && g.world.isWhole():
		return g.fail(args[0], "unknown goroutine %q; %s", words[0], filter.Suggest(words[0], g.directory.names(false)))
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
