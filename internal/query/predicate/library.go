package predicate

import (
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// Variables show only at the user's own operations. This file gives them values in the states between two of those, in which a goroutine is in libraries.

// A stretch is the states of a goroutine, from begin up to end, whose next operations are all in libraries.
type stretch struct {
	recordedGoroutine
	begin, end uint32
	// From quiet on, no event of the stretch communicates. From resumed on, none does with the user's code off the stack.
	quiet, resumed uint32
	returned       uint32 // from here on, the user's code has left the stack at least once
	received       bool   // the operation before the stretch has a result, which the variables at it do not hold
}

// nextOperation returns what the goroutine does or waits for in a state. The site is nil if there is nothing.
func (l recordedGoroutine) nextOperation(state uint32) (trace.Kind, *trace.Site) {
	if nodes := l.Events(l.g.Index); int(state) < len(nodes) {
		return l.Label(nodes[state]).Kind, l.Label(nodes[state]).Site
	} else if int(state) == len(nodes) && l.g.Block != nil {
		return trace.Block, l.g.Block.Site
	}
	return 0, nil
}

// isInLibrary reports whether the next operation of a state is a library's. A goroutine's first and last events are no operations.
func (l recordedGoroutine) isInLibrary(state uint32) bool {
	kind, site := l.nextOperation(state)
	return site != nil && site.Library && kind != trace.Start && kind != trace.End
}

// stretchAt returns the stretch of a state that isInLibrary.
func (l recordedGoroutine) stretchAt(state uint32) stretch {
	for state > 0 && l.isInLibrary(state-1) {
		state--
	}
	s := stretch{recordedGoroutine: l, begin: state, end: state, quiet: state, resumed: state, returned: ^uint32(0)}
	if state > 0 {
		s.received = l.Label(l.Events(l.g.Index)[state-1]).IsDelivery()
	}
	for ; l.isInLibrary(s.end); s.end++ {
		kind, site := l.nextOperation(s.end)
		if !site.HasUserFrame() {
			s.returned = min(s.returned, s.end)
		}
		if kind.Communicates() {
			s.quiet = s.end + 1
		}
		if kind.Communicates() && !site.HasUserFrame() {
			s.resumed = s.end + 1
		}
	}
	return s
}

// sides returns what show gives at the operations before and after the stretch.
func (s stretch) sides(show func(seq uint64) *captured.Value) (before, after *captured.Value) {
	if s.begin > 0 {
		before = show(s.seqAt(s.g, s.begin-1))
	}
	if int(s.end) <= len(s.Events(s.g.Index)) {
		after = show(s.seqAt(s.g, s.end))
	}
	return before, after
}

// choose returns a variable's value in a state, given those on both sides. A call that only computes is part of the
// way to the next operation. In one that communicates, the goroutine has what it had at its latest.
// earlyOrLate says that the value may be of another moment than the state.
func (s stretch) choose(state uint32, before, after *captured.Value) (v *captured.Value, earlyOrLate bool) {
	if state >= s.returned || s.received {
		before = nil
	}
	if state < s.resumed {
		after = nil
	}
	switch waits := state < s.quiet; {
	case after != nil && (!waits || before == nil):
		return after, waits
	case before != nil:
		return before, after == nil || !before.Equal(after)
	}
	return nil, false
}

// variables returns a record of the wanted variables in a state, and the names of those that are early or late.
func (s stretch) variables(state uint32) (record *captured.Value, earlyOrLate []string) {
	var names []string
	before, after := s.sides(func(seq uint64) *captured.Value { return s.values.Variables(s.g, seq) })
	for _, side := range []*captured.Value{before, after} {
		for i := 0; side != nil && i < len(side.Keys); i++ {
			if !slices.Contains(names, side.Keys[i]) {
				names = append(names, side.Keys[i])
			}
		}
	}
	record = &captured.Value{Kind: captured.Record}
	for _, name := range names {
		before, after := s.sides(func(seq uint64) *captured.Value { return s.values.Variable(s.g, seq, name) })
		v, unsure := s.choose(state, before, after)
		if v != nil {
			record.Keys, record.Items = append(record.Keys, name), append(record.Items, v)
		}
		if unsure {
			earlyOrLate = append(earlyOrLate, name)
		}
	}
	return record, earlyOrLate
}

// isFolded reports whether a predicate passes over n, unless it names what n acts on.
func (l recordedGoroutine) isFolded(n eventgraph.Node) bool {
	return l.Label(n).Folded && !l.g.IsLibrary()
}
