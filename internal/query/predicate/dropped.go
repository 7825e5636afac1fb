package predicate

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A trace that was kept within a size begins in the middle of its goroutines. What
// depends on their dropped events is worked out from the kept ones, or is unknown.

func (r *recording) isLimited() bool {
	return slices.ContainsFunc(r.Run.Processes, func(p *history.Process) bool { return p.Trace.Horizon != 0 })
}

// unsearched says what part of the run a "no" would leave out, or returns "".
func (b *Bound) unsearched() string {
	switch {
	case len(b.recording.Run.Damage) > 0:
		return "a part of the run is unreadable, and in the rest the answer is no"
	case b.From == nil && b.recording.isLimited():
		return "the answer is no in the epochs that were kept; --since start asks about those alone"
	}
	return ""
}

func (l recordedGoroutine) dropped() *unknownValue {
	return &unknownValue{why: "it depends on events of " + l.g.Function() + " that the trace has dropped"}
}

// correctForDropped corrects t, which answers q as if the goroutine's first kept event were its first.
func (l recordedGoroutine) correctForDropped(q methodCall, t *term) *term {
	nodes := l.Events(l.g.Index)
	switch {
	case q.method == "times" || l.g.Dropped():
		return constantOf(l.dropped())
	case q.method == "started":
		return always
	case q.method == "events" && len(nodes) > 0:
		return l.beginWith(int(l.Seq(nodes[0])), t)
	case q.method == "events" || q.method == "latest" || q.method == "did":
		return l.beginWith(l.dropped(), t)
	}
	return t
}

// beginWith returns t with another value before the goroutine's first kept event.
func (l recordedGoroutine) beginWith(first any, t *term) *term {
	old := t.series
	if t.form == constant {
		old = &series{starts: []uint32{0}, values: []any{t.value}}
	}
	amended := new(series)
	amended.set(0, first)
	for i, start := range old.starts {
		if state := max(start, 1); int(state) <= len(l.Events(l.g.Index)) && (i+1 == len(old.starts) || old.starts[i+1] > state) {
			amended.set(state, old.values[i])
		}
	}
	return localOf(l.g.Index, amended)
}

// inherited returns how many locks or calls of s the goroutine was in where its kept events begin,
// going by the ends that have no beginning. If it has neither, it may be in one throughout.
func (l recordedGoroutine) inherited(s *selection, begins, ends func(trace.Kind) bool) (count int, unsure *unknownValue) {
	if !l.g.Midway() {
		return 0, nil
	}
	open := 0
	unsure = l.dropped()
	for _, n := range l.Events(l.g.Index) {
		switch kind := l.Label(n).Kind; {
		case !begins(kind) && !ends(kind) || !s.fits(l.recording, n):
			continue
		case begins(kind):
			open++
		case open > 0:
			open--
		default:
			count++
		}
		unsure = nil
	}
	return count, unsure
}
