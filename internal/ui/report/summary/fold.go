package summary

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// A place is a site, the same in every process.
type place struct {
	file         string
	line, column int
}

func placeOf(site *trace.Site) place { return place{site.File, site.Line, site.Column} }

// A goroutineGroup is the goroutines that one statement started with one function.
type goroutineGroup struct {
	first  *history.Goroutine
	size   int
	events uint64
	states [history.Released + 1]int
	idle   int // apart from states
}

func (s *Summary) foldGoroutines() (groups []*goroutineGroup) {
	type likeness struct {
		place
		function, starter string
		origin            history.Origin
	}
	byLikeness := map[likeness]*goroutineGroup{}
	for _, g := range s.run.Goroutines {
		if s.folds && g.IsLibrary() {
			continue
		}
		key := likeness{placeOf(g.Site), g.Function(), g.Starter(), g.Origin}
		switch g.Origin {
		case history.Test: // a suite has too many to list
			key = likeness{origin: history.Test}
		case history.Adopted:
			key.place = place{}
		}
		group := byLikeness[key]
		if group == nil {
			group = &goroutineGroup{first: g}
			byLikeness[key], groups = group, append(groups, group)
		}
		group.size++
		if s.folds {
			group.events += s.shown[g.Index]
		} else {
			group.events += g.Events
		}
		if s.folds && g.IsIdle() {
			group.idle++
		} else {
			group.states[s.walk.EndState(g)]++
		}
	}
	return groups
}

// A waiterGroup is alike goroutines that waited in one place at the end.
type waiterGroup = []*history.Goroutine

func (s *Summary) foldWaits() []waiterGroup {
	type likeness struct {
		place
		inner    place
		function string
		state    history.EndState
		wants    [4]place // where the objects of the first few come from
	}
	waiters := slices.DeleteFunc(slices.Clone(s.run.Goroutines), func(g *history.Goroutine) bool { return g.Block == nil || s.folds && g.IsIdle() })
	return display.Fold(waiters, func(g *history.Goroutine) likeness {
		key := likeness{place: placeOf(g.Block.Site), inner: placeOf(g.Block.Site.Actual()), function: g.FunctionAt(g.Events), state: s.walk.EndState(g)}
		for i, want := range g.Block.Wants[:min(len(g.Block.Wants), len(key.wants))] {
			if want.Object.Exists() {
				key.wants[i] = placeOf(want.Object.Site())
			}
		}
		return key
	})
}

// An objectGroup is the objects of one name that come from one place.
type objectGroup struct {
	counts
	first             history.Object
	size              int
	received, closed  uint64
	smallest, largest uint64 // capacity
	peak              uint64 // the most values that one buffer held
	inexact           bool
}

func (g *objectGroup) add(e *history.Event) {
	g.counts.add(e)
	if e.IsDelivery() {
		g.received++
	} else if e.Kind == trace.Close && !e.Has(trace.Panicked) {
		g.closed++
	}
	g.peak, g.inexact = max(g.peak, e.State.Buffered()), g.inexact || e.State.Inexact
}

type objectLikeness struct {
	name  string
	class trace.Class
	made  bool
}

type placedLikeness struct {
	place
	objectLikeness
}

// An objectFolder finds an object's group, which must be quick: it does so for every event.
type objectFolder struct {
	groups     []*objectGroup
	byLikeness map[placedLikeness]*objectGroup
	recent     [256]struct {
		site     *trace.Site
		likeness objectLikeness
		group    *objectGroup
	}
}

func (f *objectFolder) groupOf(o history.Object) *objectGroup {
	site, key := o.Site(), objectLikeness{o.Name(), o.Class(), o.Made()}
	recent := &f.recent[uint8(site.Line)]
	if recent.site != site || recent.likeness != key {
		placed := placedLikeness{placeOf(site), key}
		group := f.byLikeness[placed]
		if group == nil {
			group = &objectGroup{first: o, smallest: o.Capacity()}
			f.byLikeness[placed], f.groups = group, append(f.groups, group)
		}
		recent.site, recent.likeness, recent.group = site, key, group
	}
	group, capacity := recent.group, o.Capacity()
	group.smallest, group.largest = min(group.smallest, capacity), max(group.largest, capacity)
	return group
}
