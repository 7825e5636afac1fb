package predicate

import (
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// A recordedGoroutine is a goroutine of a recording.
type recordedGoroutine struct {
	*recording
	g *history.Goroutine
}

func (l recordedGoroutine) identity() (id, function, process string) {
	return l.g.ID(), l.g.Function(), l.g.Process.ID
}

// follow returns the local that has a value for each state, which value is given in order with the latest event and the next.
func (l recordedGoroutine) follow(value func(latest, next eventgraph.Node) any) *term {
	t, latest := new(series), eventgraph.None
	for state, next := range l.Events(l.g.Index) {
		t.set(uint32(state), value(latest, next))
		latest = next
	}
	t.set(uint32(len(l.Events(l.g.Index))), value(latest, eventgraph.None))
	return localOf(l.g.Index, t)
}

// followUnfolded is follow without the folded events. The states after those have the value of the state before.
func (l recordedGoroutine) followUnfolded(value func(latest, next eventgraph.Node) any) *term {
	t, latest, state := new(series), eventgraph.None, uint32(0)
	for rank, next := range l.Events(l.g.Index) {
		if !l.isFolded(next) {
			t.set(state, value(latest, next))
			latest, state = next, uint32(rank)+1
		}
	}
	t.set(state, value(latest, eventgraph.None))
	return localOf(l.g.Index, t)
}

func (l recordedGoroutine) variable(name string) (*term, error) {
	l.load(l.g.Process)
	if l.failure != nil {
		return nil, l.failure
	}
	t := new(series)
	var previous, before, after *captured.Value
	var in stretch
	for state := range uint32(len(l.Events(l.g.Index))) + 1 {
		seq := l.seqAt(l.g, state)
		var v *captured.Value
		if l.isInLibrary(state) {
			if state >= in.end {
				in = l.stretchAt(state)
				before, after = in.sides(func(seq uint64) *captured.Value { return l.values.Variable(l.g, seq, name) })
			}
			v, _ = in.choose(state, before, after)
			seq = l.seqAt(l.g, min(in.end, uint32(len(l.Events(l.g.Index)))))
		} else {
			v = l.values.Variable(l.g, seq, name)
		}
		if state == 0 || l.hasEnded(l.Events(l.g.Index)[state-1]) {
			v = nil
		}
		if state > 0 && v == previous {
			continue
		}
		// A function's results are passed by address, but are its own.
		if next := l.Node(l.g, seq); l.values.Shared(l.g, seq, name) && (next == eventgraph.None || l.Label(next).Kind != trace.Return) {
			l.shared[name] = true
		}
		t.set(state, convert(v))
		previous = v
	}
	return localOf(l.g.Index, t), nil
}

func (l recordedGoroutine) hasEnded(latest eventgraph.Node) bool {
	if latest == eventgraph.None || l.Next(latest) != eventgraph.None {
		return false
	}
	kind := l.Label(latest).Kind
	return kind == trace.End || kind == trace.Quit || kind == trace.TestEnd && l.g.Origin == history.Test
}

func (l recordedGoroutine) eventOrAbsent(n eventgraph.Node) any {
	if n == eventgraph.None {
		return absent{}
	}
	return recordedEvent{l.recording, n}
}

func (l recordedGoroutine) callMethod(q methodCall) (*term, error) {
	if q.method == "" {
		return l.variable(q.first)
	}
	t, err := l.answer(q)
	if err == nil && l.g.Midway() {
		t = l.correctForDropped(q, t)
	}
	return t, err
}

func (l recordedGoroutine) answer(q methodCall) (*term, error) {
	switch q.method {
	case "events":
		folded := 0
		return l.follow(func(latest, _ eventgraph.Node) any {
			if latest == eventgraph.None {
				return 0
			} else if l.isFolded(latest) {
				folded++
			}
			return int(l.Seq(latest)) + 1 - folded
		}), nil
	case "started":
		return l.follow(func(latest, _ eventgraph.Node) any { return latest != eventgraph.None }), nil
	case "ended":
		return l.follow(func(latest, _ eventgraph.Node) any { return l.hasEnded(latest) }), nil
	case "latest":
		return l.followUnfolded(func(latest, _ eventgraph.Node) any { return l.eventOrAbsent(latest) }), nil
	case "next":
		return l.followUnfolded(func(_, next eventgraph.Node) any { return l.eventOrAbsent(next) }), nil
	case "at":
		return l.at(q.first)
	case "holds":
		return l.holds(q.first)
	case "within", "call":
		return l.calls(q)
	}
	return l.countEvents(q)
}

// awaits reports whether the goroutine, after its last event, waits for an operation that s takes.
func (l recordedGoroutine) awaits(s *selection) bool {
	return l.g.Block != nil && slices.ContainsFunc(l.g.Block.Wants, func(w history.Want) bool {
		folded := w.Site.Library && (!w.Object.Exists() || w.Object.IsLibrary()) && !l.g.IsLibrary()
		return (!folded || s.unfolds || s.kind == 0) && s.takes(w.Kind, w.Site, w.Object)
	})
}

func (l recordedGoroutine) countEvents(q methodCall) (*term, error) {
	s, err := l.selectEvents(q.first, q.second)
	if err != nil {
		return nil, err
	}
	count, follow := 0, l.followUnfolded
	if s.unfolds {
		follow = l.follow
	}
	return follow(func(latest, next eventgraph.Node) any {
		did := latest != eventgraph.None && s.has(l.recording, latest)
		switch {
		case q.method == "did":
			return did
		case q.method == "will" && next == eventgraph.None:
			return !s.closed && l.awaits(s)
		case q.method == "will":
			return s.fits(l.recording, next)
		case did:
			count++
		}
		return count
	}), nil
}

func (l recordedGoroutine) at(position string) (*term, error) {
	s, err := l.selectSites(position)
	if err != nil {
		return nil, err
	}
	return l.follow(func(_, next eventgraph.Node) any {
		if next == eventgraph.None {
			return l.g.Block != nil && s.sites[l.g.Block.Site] || l.awaits(s)
		}
		// A goroutine's first and last events have the site of its go statement.
		label := l.Label(next)
		return label.Kind != trace.Start && label.Kind != trace.End && (s.sites[label.Site] || s.sites[l.selects[label.Site]])
	}), nil
}

func isLock(kind trace.Kind) bool   { return kind == trace.Lock || kind == trace.RLock }
func isUnlock(kind trace.Kind) bool { return kind == trace.Unlock || kind == trace.RUnlock }

func (l recordedGoroutine) holds(name string) (*term, error) {
	s, err := l.selectLocks(name)
	if err != nil {
		return nil, err
	}
	held, unsure := l.inherited(s, isLock, isUnlock)
	return l.follow(func(latest, _ eventgraph.Node) any {
		if latest != eventgraph.None && s.has(l.recording, latest) {
			switch kind := l.Label(latest).Kind; {
			case isLock(kind) && l.handed[l.Object(latest)]:
				unsure = &unknownValue{why: name + " is released by other goroutines than take it, so a goroutine's own events do not say whether it holds that"}
			case isLock(kind):
				held++
			case isUnlock(kind) && !l.handed[l.Object(latest)]:
				held = max(held-1, 0)
			}
		}
		if held == 0 && unsure != nil {
			return unsure
		}
		return held > 0
	}), nil
}

func (l recordedGoroutine) calls(q methodCall) (*term, error) {
	s, err := l.selectEvents(trace.Call.String(), q.first)
	if err != nil {
		return nil, err
	}
	earlier, unsure := l.inherited(&selection{sites: s.sites},
		func(kind trace.Kind) bool { return kind == trace.Call }, func(kind trace.Kind) bool { return kind == trace.Return })
	open := make([]eventgraph.Node, earlier) // None stands for a call that was dropped
	return l.follow(func(latest, _ eventgraph.Node) any {
		open = l.afterEvent(open, latest, s.sites)
		switch {
		case unsure != nil:
			return unsure
		case q.method == "within":
			return len(open) > 0
		case len(open) == 0:
			return absent{}
		case open[len(open)-1] == eventgraph.None:
			return l.dropped()
		}
		return recordedEvent{l.recording, open[len(open)-1]}
	}), nil
}

// afterEvent returns the calls that are under way after n, of the functions that have those sites, or of all.
func (r *recording) afterEvent(open []eventgraph.Node, n eventgraph.Node, sites map[*trace.Site]bool) []eventgraph.Node {
	if n == eventgraph.None {
		return open
	}
	switch label := r.Label(n); {
	case sites != nil && !sites[label.Site]:
	case label.Kind == trace.Call:
		return append(open, n)
	case label.Kind == trace.Return && len(open) > 0:
		return open[:len(open)-1]
	}
	return open
}
