package snapshots

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

var errOutOfOrder = errors.New("its note is out of order")

// A sweep goes through a process from cut to cut.
type sweep struct {
	*Series
	initiators    map[uint64]*trace.Cursor
	trackers      map[*coloring]*tracker
	scouts        map[*coloring]*tracker // these go on from a cut, through what only computes in libraries
	visits        map[uint64]visit       // by initiator
	pendingColors []uint64               // the colors that have yet to be passed
	events        eventCount
	born          int         // of byBirth
	alive         []*coloring // in order of birth
	sent          int         // of bySend
	crossing      []*transfer
}

// A visit counts the snapshots that a goroutine has asked for since its latest event.
type visit struct {
	cut   uint64
	taken map[uint32]uint64 // by the site of the comment, or 0 for calls
}

// Snapshots yields in order the snapshots with these numbers, or all if there are none.
func (s *Series) Snapshots(numbers ...uint64) iter.Seq2[*Snapshot, error] {
	return func(yield func(*Snapshot, error) bool) {
		w := &sweep{
			Series: s, initiators: map[uint64]*trace.Cursor{}, trackers: map[*coloring]*tracker{}, scouts: map[*coloring]*tracker{}, visits: map[uint64]visit{},
			pendingColors: slices.Sorted(maps.Keys(s.colors)),
		}
		wanted := slices.Sorted(slices.Values(numbers))
		for _, e := range s.entries {
			if len(wanted) > 0 && e.number > wanted[len(wanted)-1] {
				return
			}
			_, found := slices.BinarySearch(wanted, e.number)
			snapshot, err := w.read(e, found || len(wanted) == 0)
			if err != nil {
				yield(nil, fmt.Errorf("%s: cannot read snapshot %d: %w", s.Process.Trace.Path, e.number, err))
				return
			}
			if snapshot != nil && !yield(snapshot, nil) {
				return
			}
		}
	}
}

func (w *sweep) read(e entry, wanted bool) (*Snapshot, error) {
	if w.initiators[e.initiator] == nil {
		w.initiators[e.initiator] = w.Process.Trace.Cursor(e.initiator)
	}
	r, err := readReport(w.initiators[e.initiator], e.number)
	if err != nil {
		return nil, err
	}
	w.countVisit(e.initiator, r)
	if !wanted {
		return nil, nil
	}
	w.advance(e.number)
	s := &Snapshot{
		Summary: r.Summary, Process: w.Process, Number: e.number,
		Taker: w.colorings[e.initiator].Goroutine, Events: w.events.all, born: w.byBirth[:w.born],
	}
	if !w.Unfold {
		s.Events -= w.events.folded
	}
	for _, edge := range w.backward {
		if edge.low < s.Number && s.Number <= edge.high {
			s.problem("%s is before the cut, and its cause %s is not", edge.effect.ID(), edge.cause.ID())
		}
	}
	return s, cmp.Or(w.addGoroutines(s, r), w.addTransit(s, r))
}

func (s *Snapshot) problem(format string, args ...any) {
	s.Problems = append(s.Problems, fmt.Sprintf(format, args...))
}

func (w *sweep) countVisit(initiator uint64, r *report) {
	i := slices.IndexFunc(r.Goroutines, func(g reportedGoroutine) bool { return g.Number == initiator })
	if r.Trigger == ByMessages || i < 0 {
		return
	}
	g, v := r.Goroutines[i], w.visits[initiator]
	if v.taken == nil || v.cut != g.Cut {
		v = visit{g.Cut, map[uint32]uint64{}}
		w.visits[initiator] = v
	}
	if r.Trigger == ByCall {
		g.Site = 0
	}
	v.taken[g.Site]++
}

// advance works out from the history who is alive at a cut, and what crosses it.
func (w *sweep) advance(number uint64) {
	for ; len(w.pendingColors) > 0 && w.pendingColors[0] < number; w.pendingColors = w.pendingColors[1:] {
		count := w.colors[w.pendingColors[0]]
		w.events = eventCount{w.events.all + count.all, w.events.folded + count.folded}
	}
	for ; w.born < len(w.byBirth) && w.byBirth[w.born].birth < number; w.born++ {
		w.alive = append(w.alive, w.byBirth[w.born])
	}
	w.alive = slices.DeleteFunc(w.alive, func(l *coloring) bool {
		// Nothing marks the end of a goroutine that uninstrumented code started.
		gone := l.cut(number) == l.Events && (l.ends() || l.Origin == history.Adopted && l.Block == nil)
		if gone {
			delete(w.trackers, l)
			delete(w.scouts, l)
		}
		return gone
	})
	for ; w.sent < len(w.bySend) && w.bySend[w.sent].sent < number; w.sent++ {
		w.crossing = append(w.crossing, w.bySend[w.sent])
	}
	w.crossing = slices.DeleteFunc(w.crossing, func(f *transfer) bool { return !f.crosses(number) })
}

func (l *coloring) ends() bool { return l.Last.Kind == trace.End || l.Last.Kind == trace.TestEnd }

func (w *sweep) addGoroutines(s *Snapshot, r *report) error {
	reported := make(map[*coloring]reportedGoroutine, len(r.Goroutines))
	for _, g := range r.Goroutines {
		l := w.colorings[g.Number]
		switch {
		case l == nil:
			s.problem("the protocol reports goroutine number %d, which the trace lacks", g.Number)
			continue
		case g.Cut != l.cut(s.Number):
			s.problem("the protocol cuts %s after %d events, and the history after %d", l.ID(), g.Cut, l.cut(s.Number))
			g = reportedGoroutine{} // its variables are of another moment
		case l.birth >= s.Number:
			s.problem("the protocol reports %s, which began after the cut", l.ID())
		}
		reported[l] = g
	}
	for _, l := range w.alive {
		if _, found := reported[l]; !found {
			reported[l] = reportedGoroutine{}
			if l.Origin == history.Spawned || l.Origin == history.Main {
				s.problem("the protocol leaves out %s, which is alive at the cut", l.ID())
			}
		}
	}
	for _, l := range slices.SortedFunc(maps.Keys(reported), func(a, b *coloring) int { return cmp.Compare(a.Index, b.Index) }) {
		cut := l.cut(s.Number)
		if l.birth >= s.Number || cut == l.Events && l.ends() {
			continue
		}
		g, err := w.describe(l, cut, reported[l])
		if err != nil {
			return err
		}
		if !w.Unfold && (g.IsLibrary() || g.State != Starting && g.State != Running && !g.At.HasUserFrame()) {
			s.Folded = append(s.Folded, g)
		} else {
			s.Goroutines = append(s.Goroutines, g)
		}
	}
	return nil
}

// describe adds what a goroutine's own records say to what the protocol reported of it.
func (w *sweep) describe(l *coloring, cut uint64, reported reportedGoroutine) (g *Goroutine, err error) {
	at, err := w.seek(w.trackers, l, cut)
	if err != nil {
		return nil, err
	}
	t := at.gap
	// Waiting for a logger's lock is part of logging, which only computes.
	if site := w.site(reported.Site); !l.IsLibrary() && (reported.Site == 0 || site.Library && (!reported.Blocked || site.InLogging())) {
		t, err = w.passComputing(l, t)
		if err != nil {
			return nil, err
		}
		if t.seq > cut {
			reported.Site, reported.Blocked = 0, false
		}
		if t.shown != nil {
			reported.Site, reported.Vars, reported.Shown = t.shown.Site, t.shown.Payload, t.seq
		}
	}
	g = &Goroutine{Goroutine: l.Goroutine, Cut: cut, Shown: max(cut, reported.Shown), State: Ready, InCondWait: t.waitsOnCond}
	if v := w.visits[l.Number()]; v.cut == cut {
		g.Visit = max(v.taken[reported.Site], 1) - 1
	}
	switch {
	case cut == 0:
		g.State, g.At = Starting, l.Site
	case reported.Site != 0:
		g.At = w.site(reported.Site)
	case t.block != nil:
		g.At = w.site(t.block.Site)
	case t.next.site != 0 && t.next.kind != trace.End && t.next.kind != trace.TestEnd:
		g.At = w.site(t.next.site)
	default:
		g.State, g.At = Running, w.site(at.before.site)
	}
	// One that is yet to return to the library that started it is still in the user's code.
	if before := w.site(at.before.site); g.State == Ready && !reported.Blocked && !g.At.HasUserFrame() && before.HasUserFrame() && !l.IsLibrary() {
		g.State, g.At = Running, before
	}
	if reported.Blocked {
		g.State = Blocked
		if t.block != nil {
			for _, want := range t.block.Waits {
				g.Waits = append(g.Waits, history.Want{Kind: want.Kind, Site: w.site(cmp.Or(want.Site, t.block.Site)), Object: w.object(want.Object)})
			}
		}
	}
	if g.At.Library && reported.Earlier.Vars != nil {
		g.EarlierAt = w.site(reported.Earlier.Site)
		g.Earlier, err = w.parseVariables(reported.Earlier.Vars)
		return g, err
	}
	g.Vars, err = w.parseVariables(reported.Vars)
	return g, err
}

func (w *sweep) parseVariables(text []byte) (*captured.Value, error) {
	vars, err := captured.Parse(text, w.object)
	if vars != nil && vars.Kind != captured.Record {
		return nil, err
	}
	return vars, err
}

// seek brings a goroutine's tracker among trackers to a cut, unless it is past that.
func (w *sweep) seek(trackers map[*coloring]*tracker, l *coloring, cut uint64) (*tracker, error) {
	if trackers[l] == nil {
		trackers[l] = newTracker(w.Process.Trace, l.Number())
	}
	return trackers[l], trackers[l].seek(cut)
}

// passComputing returns the first gap, from one on, that has variables or is not followed by a library's event that only computes.
// Nothing that the goroutine has then can stem from after the cut, just as if those events were not recorded.
func (w *sweep) passComputing(l *coloring, from gap) (gap, error) {
	computes := func(g *gap) bool { return g.shown == nil && w.site(g.next.site).Library && !g.next.kind.Communicates() }
	if !computes(&from) {
		return from, nil
	}
	scout, err := w.seek(w.scouts, l, from.seq)
	for err == nil && computes(&scout.gap) {
		err = scout.seek(scout.seq + 1)
	}
	return scout.gap, err
}

func (w *sweep) addTransit(s *Snapshot, r *report) error {
	reported := make(map[*transfer]bool, len(r.Transit))
	for _, m := range r.Transit {
		value, err := captured.Parse(m.Value, w.object)
		if err != nil {
			return err
		}
		message := &Message{Object: w.object(m.Object), Value: cmp.Or(value, &captured.Value{Kind: captured.Unread, Text: "message"})}
		folded := message.Object.Exists() && message.Object.IsLibrary()
		if folded {
			message.Value = &captured.Value{Kind: captured.Omitted, Text: "a library's message"}
		}
		if w.Unfold || !folded {
			s.Transit = append(s.Transit, message)
		}
		switch f, sender := w.transfers[sendKey{m.Goroutine, m.Seq}], w.colorings[m.Goroutine]; {
		case m.Goroutine == 0: // the history has no send to hold it against
		case sender == nil:
			s.problem("the protocol reports a message from goroutine number %d, which the trace lacks", m.Goroutine)
		case f == nil || !f.crosses(s.Number) || f.object != message.Object:
			message.From = history.Ref{Goroutine: sender.Goroutine, Seq: m.Seq, Kind: trace.Send, Site: noSite}
			s.problem("the protocol reports %s in transit, and the history does not", message.From.ID())
		case reported[f]:
			message.From = f.from
			s.problem("the protocol reports %s in transit twice", f.from.ID())
		default:
			message.From, reported[f] = f.from, true
		}
	}
	for _, f := range w.crossing {
		if !reported[f] {
			s.problem("the history has %s in transit on %s, and the protocol does not", f.from.ID(), f.object.ID())
		}
	}
	return nil
}
