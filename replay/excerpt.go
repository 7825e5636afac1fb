package replay

import (
	"math"
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// NewExcerpt is [NewScript] for the records that a route executes. It also
// returns for each goroutine, in order, the moments that others may wait for it to come to.
func NewExcerpt(file *trace.File, route *checkpoint.Route) (s *Script, arrivals map[uint64][]checkpoint.Moment, err error) {
	arrivals = map[uint64][]checkpoint.Moment{}
	goroutines := func(yield func(uint64, source) bool) {
		for i := range route.Parts {
			part := &route.Parts[i]
			e := &excerpt{Cursor: file.Kept(part.Goroutine), part: part, jumps: part.Jumps}
			if !yield(part.Goroutine, e) {
				return
			}
			e.passJumps(checkpoint.Never)
			arrivals[part.Goroutine] = e.arrivals
		}
	}
	s, err = newScript(file, goroutines)
	if err != nil {
		return nil, nil, err
	}
	if kept := file.KeptGoroutines(); len(kept) > 0 {
		s.Goroutines = max(s.Goroutines, slices.Max(kept)+1)
	}
	if route.Partial {
		s.Ending = Killed
	}
	return s, arrivals, nil
}

// MomentOf returns the moment of an event.
func MomentOf(r *trace.Record) checkpoint.Moment {
	return checkpoint.Moment{Era: r.Era & math.MaxUint32, Epoch: r.Epoch & math.MaxUint32, Tick: 2 * uint64(r.Lamport)}
}

// An excerpt is a cursor over what one goroutine executes.
type excerpt struct {
	*trace.Cursor
	part     *checkpoint.Part
	jumps    []checkpoint.Jump // to come
	arrivals []checkpoint.Moment
}

// passJumps takes those that have ended by an event.
func (e *excerpt) passJumps(seq uint64) {
	for ; len(e.jumps) > 0 && seq >= e.jumps[0].Resume; e.jumps = e.jumps[1:] {
		e.arrivals = append(e.arrivals, e.jumps[0].Leave, e.jumps[0].Arrive)
	}
}

func (e *excerpt) Next() *trace.Record {
	for {
		r := e.Cursor.Next()
		if r == nil {
			return nil
		}
		seq := r.Seq
		if r.Kind == trace.Expiry { // it belongs to the event before it
			seq--
		}
		e.passJumps(seq)
		switch {
		case seq >= e.part.Limit:
			return nil
		case len(e.jumps) > 0 && seq >= e.jumps[0].Seq:
			e.SkipTo(e.jumps[0].Resume)
		default:
			if r.Kind.IsEvent() && seq < e.part.Cut {
				e.arrivals = append(e.arrivals, MomentOf(r))
			}
			return r
		}
	}
}
