package snapshotter

import (
	"slices"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// stableProperties judges a snapshot. Both properties say that no goroutine of the user's can
// go on by itself, other than one that asked for the snapshot and those that wait in package testing.
// It has terminated if all that are left wait to receive and nothing is in transit, and is deadlocked if any are left.
//
// Libraries' goroutines must be idle too. They count for nothing then, except that one which a timer or the network may wake may in turn wake others.
//
//go:norace
func (s *system) stableProperties(snapshot *Snapshot) (terminated, deadlocked bool) {
	if s.callbacks > 0 || s.callbacksChanged {
		return false, false
	}
	waiters := map[trace.Want]int{}
	var users, idle []waiter
	var wakeable []string // the packages that started such goroutines
	if s.libraryCallbacks > 0 {
		wakeable = append(wakeable, "")
	}
	for _, g := range snapshot.Goroutines {
		w := waiter{g, decodeWants(g.wants)}
		switch {
		case g.ignored, g.Blocked && len(w.wants) > 0 && (w.wants[0].Kind == trace.Join || w.wants[0].Kind == trace.Resume):
			continue
		case !g.Blocked && g.Library && packageAt(g.Start) == "os/signal": // it waits in Go's runtime, for good
			wakeable = append(wakeable, "os/signal")
			continue
		case !g.Blocked:
			return false, false
		case g.Library:
			idle = append(idle, w)
		default:
			users = append(users, w)
		}
		w.count(waiters, 1)
	}
	for _, w := range idle {
		inside := slices.DeleteFunc(slices.Clone(w.wants), s.endsFromOutside)
		if len(inside) < len(w.wants) {
			wakeable = append(wakeable, packageAt(w.Start))
		}
		if s.canDoAny(w, inside, waiters) {
			return false, false
		}
	}
	terminated = !slices.ContainsFunc(snapshot.Transit, func(m Message) bool { return !m.Library })
	for _, w := range users {
		if s.canDoAny(w, w.wants, waiters) {
			return false, false
		}
		for _, want := range w.wants {
			if s.libraryMayEnd(want, wakeable) {
				return false, false
			}
			terminated = terminated && (want.Kind == trace.Recv || want.Object == 0) && !goroutine.Origin(w.Site).Library
		}
	}
	return terminated, len(users) > 0 && s.trigger == byCall // at a comment they may only be waiting for its goroutine
}

// A waiter is a goroutine that is blocked at the cut.
type waiter struct {
	Goroutine
	wants []trace.Want
}

func (w waiter) count(waiters map[trace.Want]int, change int) {
	for _, want := range w.wants {
		waiters[want] += change
	}
}

// canDoAny reports whether w can go on by one of wants. waiters counts its own too, and a select does not meet itself.
func (s *system) canDoAny(w waiter, wants []trace.Want, waiters map[trace.Want]int) bool {
	w.count(waiters, -1)
	defer w.count(waiters, 1)
	return slices.ContainsFunc(wants, func(want trace.Want) bool { return s.canGoOn(want, waiters) })
}

func packageAt(site uint32) string {
	decoded, _ := goroutine.SiteText(site).Decode() // the rewriter made it
	return decoded.Package
}

// endsFromOutside reports whether what ends a wait is not in the model, as with a sleep, a timer, a context or a connection.
//
//go:norace
func (s *system) endsFromOutside(want trace.Want) bool {
	if want.Object == 0 {
		return want.Kind == trace.Sleep
	}
	om := s.objects.Get(want.Object)
	return om == nil || om.foreign
}

// libraryMayEnd reports whether a library's goroutine may end a wait, if those that the packages have started are woken.
// A library's wait group, such as that of an errgroup, is taken to count only goroutines of its own package.
//
//go:norace
func (s *system) libraryMayEnd(want trace.Want, packages []string) bool {
	if want.Object == 0 || len(packages) == 0 {
		return false
	}
	switch om := s.objects.Get(want.Object); {
	case om.object.Class == trace.ClassChannel, om.object.Class == trace.ClassCond:
		return om.byLibrary
	case om.object.Class == trace.ClassWaitGroup && !om.byUser:
		return slices.Contains(packages, packageAt(om.made))
	default:
		return om.byLibraryGoroutine
	}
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
	if outside := s.endsFromOutside(want); outside || want.Object == 0 {
		return outside
	}
	om := s.objects.Get(want.Object)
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
