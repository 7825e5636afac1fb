package planner

import (
	"slices"

	"github.com/ddgen/ddgen/replay/checkpoint"
)

// Two loops may share the state of a package, such as the environment or a logger's level, with no event between them.
// A replay of the whole program executes every loop that may change such state. One of a single goroutine must be told to.

// needPackageState adds, for [Goal.Only], what other goroutines' loops may have done to the packages that its loops use.
func (c *closure) needPackageState() {
	only := slices.IndexFunc(c.goroutines, func(g goroutine) bool { return g.number == c.goal.Only })
	if only < 0 || len(c.goroutines[only].events) == 0 {
		return
	}
	last := c.goroutines[only].events[len(c.goroutines[only].events)-1]
	var used []string
	for _, loop := range c.loopsOf(&c.goroutines[only]) {
		used = slices.Concat(used, loop.Reads, loop.Changes())
	}
	used = slices.DeleteFunc(used, c.isPure)
	for i := range c.goroutines {
		g := &c.goroutines[i]
		var changed []string
		for _, loop := range c.loopsOf(g) {
			changed = append(changed, loop.Changes()...)
		}
		shared := slices.IndexFunc(changed, func(path string) bool { return slices.Contains(used, path) })
		if shared < 0 || i == only {
			continue
		}
		earlier, _ := slices.BinarySearchFunc(g.events, c.moment(last), func(n node, m checkpoint.Moment) int { return c.moment(n).Compare(m) })
		if earlier > 0 {
			c.needFor(g.events[earlier-1], "it may change what package "+changed[shared]+" keeps for", last)
		}
	}
}

// loopsOf returns the loops of a goroutine in which an epoch has ended.
func (c *closure) loopsOf(g *goroutine) (loops []checkpoint.Loop) {
	sites := slices.Clone(g.refused)
	for _, b := range g.borders {
		if b.role == checkpointed && !slices.Contains(sites, b.site) {
			sites = append(sites, b.site)
		}
	}
	for _, site := range sites {
		loops = append(loops, c.loopAt(site))
	}
	return loops
}
