package restore

import (
	"math"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/internal/runtime/ops/loops"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A scribe escorts one execution of a loop in an index replay, and captures its state at its checkpoints.
type scribe struct {
	*indexer
	*member
	subject
	loop  checkpoint.Point
	stops []stop // to come
	last  uint64 // the goroutine's count of events at the latest head
	// doubts are those of all its checkpoints so far, since a jump passes over the rounds before too.
	doubts []string
	blind  bool // it may reach memory that the index does not know of
	spent  bool // no more can be captured
}

// maxHoldings bounds the memory that the indexer takes, and that it keeps alive.
const maxHoldings = 8 << 20

func (x *indexer) escort(g *goroutine.G, at site.Text, loop uint64) loops.Escort {
	m := x.memberOf(g)
	if m.checkpoints[loop] == nil {
		return nil
	}
	return &scribe{indexer: x, member: m, subject: subjectAt(at), stops: m.checkpoints[loop], loop: checkpoint.Point{Goroutine: g.Number, Head: checkpoint.Head{Loop: loop}}}
}

// Assigned implements [loops.Escort].
func (*scribe) Assigned() {}

// Reach implements [loops.Escort].
func (s *scribe) Reach(g *goroutine.G, l *loops.Loop, values []any) bool {
	s.rest(s.member)
	defer s.proceed(s.member)
	s.desk.Lock()
	defer s.leaveDesk()
	first := s.image == nil && !s.spent
	s.passHead(first || s.blind)
	s.last = g.Seq
	switch {
	case s.finished, s.spent:
	case first:
		s.scribes = append(s.scribes, s)
		s.read(s.loop, func() string { return s.takeImage(values) })
		s.spent = s.blind
	case len(s.stops) > 0 && s.stops[0].round == l.Round:
		at := checkpoint.Point{Goroutine: g.Number, Head: l.Head}
		s.read(at, func() string { return s.capture(at, values) })
		s.stops = s.stops[1:]
	}
	return false
}

// read calls reading while nothing else runs, and refuses the point if that returns a reason.
func (s *scribe) read(at checkpoint.Point, reading func() string) {
	name := "loop " + strconv.FormatUint(at.Goroutine, 10) + " " + strconv.FormatUint(at.Loop, 10)
	var reason string
	switch {
	case !s.facts.Deep:
		reason = s.pinned(reading)
	case !s.risk(name):
		reason = "reading its state crashed the program"
	case len(s.holdings) > maxHoldings:
		reason = "the index has no room for more state"
	case !s.takeFloor(true):
		reason = neverStill
	default:
		reason = s.pinned(reading)
	}
	s.risk("")
	if reason != "" {
		s.blind = s.facts.Deep
		s.write(checkpoint.Refusal{Reason: reason}.Append(s.record[:0], at))
	}
}

func (s *scribe) pinned(reading func() string) string {
	heapcodec.Pin()
	defer heapcodec.Unpin()
	return reading()
}

func (s *scribe) takeImage(values []any) (refusal string) {
	s.image = s.codec.Image(&s.facts, s.home, values)
	s.hold(s.image.Extents(), &tenure{sort: imaged, at: s.loop})
	return s.image.Problem()
}

func (s *scribe) capture(at checkpoint.Point, values []any) (refusal string) {
	captured, here := s.codec.Capture(s.image, values), s.stops[0]
	until := uint64(math.MaxUint64)
	if len(s.stops) > 1 {
		until = s.stops[1].epoch
	}
	s.clock++
	s.hold(captured.Changed, &tenure{sort: changed, at: s.loop})
	s.hold(captured.Fresh, &tenure{sort: fresh, at: at, time: s.clock, from: here.epoch, until: until})
	if captured.Problem == "" && captured.Static {
		captured.Problem = "it has come to point to a package's variable that it does not name"
	}
	s.doubts = s.image.Doubts(s.doubts, slices.Concat(captured.Callees, s.calleesSince(here.entered))...)
	entry := checkpoint.Capture{
		State: captured.Data, Doubts: s.doubts,
		Exposed: len(captured.Changed) > 0, Fresh: len(captured.Fresh) > 0, Brood: s.facts.Deep && s.broodsSince(here.entered),
	}
	if captured.Problem != "" {
		entry.State = nil
	}
	s.write(entry.Append(s.record[:0], at))
	return captured.Problem
}
