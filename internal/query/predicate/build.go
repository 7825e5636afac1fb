package predicate

import "github.com/ddgen/ddgen/internal/base/eval"

// build returns a term that means what t does. If t depends on at most one goroutine, that is a constant or a local.
func (c *compiler) build(t *term) *term {
	if c.terms > c.maxTerms || c.steps < 0 {
		return c.fail(c.root, "%s", tooCostly.why)
	}
	t.owner = noGoroutine
	for _, arg := range t.args {
		if arg.form == collection {
			return c.fail(t.at, "expected a value, found several goroutines or messages; give them to any, all, none, count, sum, filter or map")
		}
		t.slots |= arg.slots
		if t.owner == noGoroutine {
			t.owner = arg.owner
		} else if arg.owner != noGoroutine && arg.owner != t.owner {
			t.owner = severalGoroutines
		}
	}
	if t.form == loop {
		t.slots = t.args[0].slots | t.args[1].slots&^(1<<t.slot)
	}
	switch {
	case t.slots != 0 || t.owner == severalGoroutines:
		c.terms += 1 + len(t.args)
		return t
	case t.owner == noGoroutine:
		return constantOf(c.value(t))
	}
	merged := &series{countsMessages: true}
	t.locals(map[*term]bool{}, func(l *term) { merged.countsMessages = merged.countsMessages && l.series.countsMessages })
	for _, state := range changesOf(t)[0].States {
		c.states[t.owner] = state
		merged.set(state, c.value(t))
	}
	c.terms++
	return localOf(t.owner, merged)
}

func (c *compiler) make(f form, at *eval.Node, args ...*term) *term {
	if f == choice && args[0].value == true {
		return args[1]
	} else if f == choice && args[0].value == false {
		return args[2]
	}
	return c.build(&term{form: f, at: at, args: args})
}

func (c *compiler) apply(at *eval.Node, function func([]any) any, args ...*term) *term {
	return c.build(&term{form: applied, at: at, function: function, args: args})
}

// join makes an and, an or or a total, in which the locals of each goroutine are one.
func (c *compiler) join(f form, at *eval.Node, args ...*term) *term {
	var flat []*term
	for _, arg := range args {
		switch {
		case arg.form == f:
			flat = append(flat, arg.args...)
		case f != total && arg.value == (f == or): // it settles the matter
			return arg
		case f == total || arg.value != (f == and):
			flat = append(flat, arg)
		}
	}
	var groups [][]*term
	places := map[int]int{}
	for _, arg := range flat {
		place, known := places[arg.owner]
		if mergeable := arg.form == local || arg.form == constant; !mergeable || !known {
			place, groups = len(groups), append(groups, nil)
			if mergeable {
				places[arg.owner] = place
			}
		}
		groups[place] = append(groups[place], arg)
	}
	flat = flat[:0]
	for _, group := range groups {
		flat = append(flat, c.merge(f, at, group))
	}
	return c.make(f, at, flat...)
}

// merge joins by halves, since each of a great many may change in a state of its own.
func (c *compiler) merge(f form, at *eval.Node, group []*term) *term {
	if len(group) == 1 {
		return group[0]
	}
	half := len(group) / 2
	return c.make(f, at, c.merge(f, at, group[:half]), c.merge(f, at, group[half:]))
}
