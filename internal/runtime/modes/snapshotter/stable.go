package snapshotter

import (
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// stableProperties judges a snapshot. Both properties say that no goroutine can
// go on by itself, other than one that asked for the snapshot and those that wait in package testing.
// It has terminated if all that are left wait to receive and nothing is in transit, and is deadlocked if any are left.
//
//go:norace
func (s *system) stableProperties(snapshot *Snapshot) (terminated, deadlocked bool) {
	if s.callbacks > 0 || s.callbacksChanged {
		return false, false
	}
	waiters := map[trace.Want]int{}
	var waits [][]trace.Want
	for _, g := range snapshot.Goroutines {
		wants := decodeWants(g.wants)
		if g.ignored || g.Blocked && len(wants) > 0 && (wants[0].Kind == trace.Join || wants[0].Kind == trace.Resume) {
			continue
		} else if !g.Blocked {
			return false, false
		}
		for _, want := range wants {
			waiters[want]++
		}
		waits = append(waits, wants)
	}
	terminated = len(snapshot.Transit) == 0
	for _, wants := range waits {
		for _, want := range wants {
			waiters[want]-- // a select does not meet itself
		}
		for _, want := range wants {
			if s.canGoOn(want, waiters) {
				return false, false
			}
			terminated = terminated && (want.Kind == trace.Recv || want.Object == 0)
		}
		for _, want := range wants {
			waiters[want]++
		}
	}
	return terminated, len(waits) > 0 && s.trigger == byCall // at a comment they may only be waiting for its goroutine
}

// decodeWants leaves out the sites.
func decodeWants(payload []byte) (wants []trace.Want) {
	for s := (wire.Scanner{Data: payload}); len(s.Data) > 0; {
		kind, _, object := s.Byte(), s.Number(), s.Number()
		wants = append(wants, trace.Want{Kind: trace.Kind(kind), Object: object})
	}
	return wants
}

// canGoOn errs towards yes.
//
//go:norace
func (s *system) canGoOn(want trace.Want, others map[trace.Want]int) bool {
	if want.Object == 0 {
		return want.Kind == trace.Sleep
	}
	om := s.objects.Get(want.Object)
	if om == nil || om.foreign { // such as a timer's or a context's channel
		return true
	}
	s.colorObject(om, s.current)
	wanted := func(kind trace.Kind) bool { return others[trace.Want{Kind: kind, Object: want.Object}] > 0 }
	switch at := om.cut; want.Kind {
	case trace.Recv:
		return at.closed || at.Count > 0 || wanted(trace.Send)
	case trace.Send:
		return at.closed || at.Count < uint64(om.object.Capacity) || wanted(trace.Recv)
	case trace.Lock:
		return at.held == 0 && at.readers <= 0
	case trace.RLock:
		return at.held == 0 && (at.readers <= 0 || !wanted(trace.Lock))
	case trace.Wait, trace.Once:
		return at.held <= 0
	case trace.CondWake:
		return at.woken > 0
	}
	return true
}
