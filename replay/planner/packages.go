package planner

import (
	"slices"

	"github.com/ddgen/ddgen/replay/checkpoint"
)

// Two loops may share the state of a package, such as the environment or a logger's level, with no event between them.
// A replay of the whole program executes every loop that may change such state. One of a single goroutine must be told to.

// needPackageState adds, for [Goal.Only], what other goroutines' loops may have done to the packages that its loops use.
func (c *closure) needPackageState() {
	only := slices.IndexFunc(c.lanes, func(l *lane) bool { return l.number == c.goal.Only })
	if only < 0 || len(c.lanes[only].events) == 0 {
		return
	}
	last := ref{int32(only), int32(len(c.lanes[only].events) - 1)}
	var used []string
	for _, loop := range c.loopsOf(c.lanes[only]) {
		used = slices.Concat(used, loop.Reads, loop.Changes())
	}
	used = slices.DeleteFunc(used, func(path string) bool { return c.goal.Pure != nil && c.goal.Pure(path) })
	for i, l := range c.lanes {
		var changed []string
		for _, loop := range c.loopsOf(l) {
			changed = append(changed, loop.Changes()...)
		}
		shared := slices.IndexFunc(changed, func(path string) bool { return slices.Contains(used, path) })
		if shared < 0 || i == only {
			continue
		}
		earlier, _ := slices.BinarySearchFunc(l.events, c.event(last).moment(), func(e event, m checkpoint.Moment) int { return e.moment().Compare(m) })
		if earlier > 0 {
			c.needFor(ref{int32(i), int32(earlier - 1)}, "it may change what package "+changed[shared]+" keeps for", last)
		}
	}
}

// loopsOf returns the loops of a lane in which an epoch has ended.
func (c *closure) loopsOf(l *lane) (loops []checkpoint.Loop) {
	sites := slices.Clone(l.refused)
	for _, b := range l.borders {
		if b.role == checkpointed && !slices.Contains(sites, b.site) {
			sites = append(sites, b.site)
		}
	}
	for _, site := range sites {
		loops = append(loops, c.loopAt(site))
	}
	return loops
}
