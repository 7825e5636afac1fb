package predicate

import "github.com/ddgen/ddgen/internal/base/eval"

// build returns a term that means what t does. If t depends on at most one goroutine, that is a constant or a local.
func (g *grounder) build(t *term) *term {
	if g.terms > g.maxTerms || g.steps < 0 {
		return g.fail(g.root, "%s", tooCostly.why)
	}
	t.lane = noLane
	for _, arg := range t.args {
		if arg.form == crowd {
			return g.fail(t.at, "expected a value, found several goroutines or messages; give them to any, all, none, count, sum, filter or map")
		}
		t.slots |= arg.slots
		if t.lane == noLane {
			t.lane = arg.lane
		} else if arg.lane != noLane && arg.lane != t.lane {
			t.lane = severalLanes
		}
	}
	if t.form == loop {
		t.slots = t.args[0].slots | t.args[1].slots&^(1<<t.slot)
	}
	switch {
	case t.slots != 0 || t.lane == severalLanes:
		g.terms += 1 + len(t.args)
		return t
	case t.lane == noLane:
		return constantOf(g.value(t))
	}
	merged := &track{tallies: true}
	t.locals(map[*term]bool{}, func(l *term) { merged.tallies = merged.tallies && l.track.tallies })
	for _, state := range changesOf(t)[0].States {
		g.states[t.lane] = state
		merged.set(state, g.value(t))
	}
	g.terms++
	return localOf(t.lane, merged)
}

func (g *grounder) make(f form, at *eval.Node, args ...*term) *term {
	if f == choice && args[0].form == constant && args[0].value == true {
		return args[1]
	} else if f == choice && args[0].form == constant && args[0].value == false {
		return args[2]
	}
	return g.build(&term{form: f, at: at, args: args})
}

func (g *grounder) apply(at *eval.Node, function func([]any) any, args ...*term) *term {
	return g.build(&term{form: applied, at: at, function: function, args: args})
}

// join makes an and, an or or a total, in which the locals of each goroutine are one.
func (g *grounder) join(f form, at *eval.Node, args ...*term) *term {
	var flat []*term
	for _, arg := range args {
		switch {
		case arg.form == f:
			flat = append(flat, arg.args...)
		case arg.form != constant || f == total:
			flat = append(flat, arg)
		case arg.value == (f == or):
			return arg
		case arg.value != (f == and):
			flat = append(flat, arg)
		}
	}
	var groups [][]*term
	places := map[int]int{}
	for _, arg := range flat {
		place, known := places[arg.lane]
		if mergeable := arg.form == local || arg.form == constant; !mergeable || !known {
			place, groups = len(groups), append(groups, nil)
			if mergeable {
				places[arg.lane] = place
			}
		}
		groups[place] = append(groups[place], arg)
	}
	flat = flat[:0]
	for _, group := range groups {
		flat = append(flat, g.merge(f, at, group))
	}
	return g.make(f, at, flat...)
}

// merge joins by halves, since each of a great many may change in a state of its own.
func (g *grounder) merge(f form, at *eval.Node, group []*term) *term {
	if len(group) == 1 {
		return group[0]
	}
	half := len(group) / 2
	return g.make(f, at, g.merge(f, at, group[:half]), g.merge(f, at, group[half:]))
}
