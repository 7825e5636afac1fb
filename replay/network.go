package replay

import "github.com/ddgen/ddgen/logging/trace"

// A position is a place among a goroutine's records: after seq events.
type position struct{ goroutine, seq uint64 }

// readNetwork notes what a replay must know of r before it comes to it.
func (s *Script) readNetwork(r *trace.Record, g *summary) {
	kind, object := r.Kind, r.Object
	if kind == trace.Block && len(r.Waits) == 1 {
		kind, object = r.Waits[0].Kind, r.Waits[0].Object
	}
	switch kind {
	case trace.NetWritten:
		if s.unfinished == nil {
			s.unfinished = map[position]bool{}
		}
		s.unfinished[position{r.Goroutine, r.Seq}] = true
	case trace.NetAccept, trace.NetRead, trace.NetWrite, trace.NetClose:
		if r.Seq == 1 && g.arrival.Creator != "" && g.arrival.Socket == 0 {
			g.arrival.Socket = object
		}
	}
}

// Unfinished reports whether the write or close that brought a goroutine to that many events went on to wait or to fail.
func (s *Script) Unfinished(goroutine, events uint64) bool {
	return s.unfinished[position{goroutine, events}]
}

// IsNetworkInput reports whether an event of that kind brings something from the network.
// Each begins an era, so that a replay serves them in the order in which they came.
func IsNetworkInput(kind trace.Kind) bool {
	return kind == trace.NetConnect || kind == trace.NetAccept || kind == trace.NetRead || kind == trace.NetError
}
