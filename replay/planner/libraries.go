package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// No checkpoint holds a library's own state, and skipped rounds leave its locks, counters, caches and pools as they were.
// Where nobody vouches for the library, its events have the needs of any others. Where somebody does, they
// need no earlier ones. A cold cache makes other events than a warm one, so if the library
// only guards its memory, the replay does not follow those events at all.

// libraries is what a goal lets a closure assume of them.
type libraries struct {
	vouched    map[*trace.Site]bool
	unfollowed []string // import paths, in order
}

// judgeLibraries finds the sites that are vouched for: those in logging, in a pure package, or below a call into one.
func (c *closure) judgeLibraries() {
	c.vouched = map[*trace.Site]bool{}
	callees, followed := c.pureCallees(), map[string]bool{}
	for _, label := range c.libraryLabels {
		at := label.Site
		path := at.Actual().Package
		called := at.HasUserFrame() && slices.ContainsFunc(callees, func(prefix string) bool { return strings.HasPrefix(at.Callee, prefix) })
		c.vouched[at] = at.InLogging() || c.isPure(path) || called
		// With no call, the event is of the package's initialisation. Logging is followed so that its lines keep their order.
		followed[path] = followed[path] || label.Kind.Communicates() || at.InLogging() || !c.vouched[at] && at.Inner != nil
	}
	if c.goal.Cut != nil { // the console counts every event
		return
	}
	candidates := map[string]bool{}
	for at, vouched := range c.vouched {
		if path := at.Actual().Package; vouched && !followed[path] {
			candidates[path] = true
		}
	}
	if len(candidates) > 0 {
		c.dropSharing(candidates)
	}
	c.unfollowed = slices.Sorted(maps.Keys(candidates))
}

// pureCallees returns how [trace.Site.Callee] begins for the pure packages that loops call.
func (c *closure) pureCallees() (prefixes []string) {
	for i := range c.goroutines {
		for _, loop := range c.loopsOf(&c.goroutines[i]) {
			for _, name := range loop.Doubts {
				if path := checkpoint.PackageOf(name); c.isPure(path) && !slices.Contains(prefixes, site.Qualify(path, "")) {
					prefixes = append(prefixes, site.Qualify(path, ""))
				}
			}
		}
	}
	return prefixes
}

// dropSharing takes out the packages that share an object with other code, since a replay follows all of an object's events or none.
func (p *Planner) dropSharing(packages map[string]bool) {
	for object := range p.graph.Objects {
		events := p.graph.On(object)
		if slices.ContainsFunc(events, func(n node) bool { return p.libraryOf(n) != p.libraryOf(events[0]) }) {
			for _, n := range events {
				delete(packages, p.libraryOf(n))
			}
		}
	}
}

// libraryOf returns the import path of the library that n is in, or "".
func (p *Planner) libraryOf(n node) string {
	if at := p.graph.Label(n).Site; at.Library {
		return at.Actual().Package
	}
	return ""
}

func (p *Planner) isInLibrary(n node) bool { return exists(n) && p.graph.Label(n).Site.Library }

// isVouchedFor reports whether n only guards the memory of a library that changes nothing but its arguments.
func (c *closure) isVouchedFor(n node) bool {
	label := c.graph.Label(n)
	return label.Site.Library && label.Kind.GuardsMemory() && c.vouched[label.Site]
}

func (c *closure) isUnfollowed(n node) bool {
	return len(c.unfollowed) > 0 && c.kind(n).GuardsMemory() && slices.Contains(c.unfollowed, c.libraryOf(n))
}

// followVouched adds what an event that is vouched for needs to come out as it did. A pool may always be empty.
func (c *closure) followVouched(n node, class trace.Class) {
	switch class {
	case trace.ClassPool:
	case trace.ClassAtomic, trace.ClassMap:
		// A count goes back to its beginning this way, and the replay compares what is read.
		if c.links[n] != dropped && (!c.graph.Label(n).Site.InLogging() || !c.whole()) {
			c.needFor(c.links[n], "it shares a variable with", n)
		}
	default:
		c.need(c.links[n])
	}
}

// isCutOff reports whether g is a library's own, and the trace has dropped some of its events. It took no
// checkpoint to go on from, so a replay is possible only without it.
func (g *goroutine) isCutOff() bool {
	return g.library && slices.ContainsFunc(g.borders, func(b border) bool { return b.role == beforeHole })
}
