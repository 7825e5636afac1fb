package rerun

import (
	"fmt"
	"path"
	"slices"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// A call is where a stalled goroutine is that has not come to its next event.
type call struct {
	caller stacks.Frame   // the innermost of instrumented code
	callee string         // the function that it called, or "" if it is running itself
	frames []stacks.Frame // from the innermost to the callee
}

// callIn reads a goroutine's stack. sites are the recording's, and tell which packages are instrumented.
func callIn(stack string, sites []*trace.Site) (c call, found bool) {
	dump := stacks.Parse(stack)
	if len(dump.Goroutines) == 0 {
		return c, false
	}
	frames := dump.Goroutines[0].Frames
	i := slices.IndexFunc(frames, func(frame stacks.Frame) bool {
		pkg := packageOf(frame.Function)
		return pkg == "main" || pkg != "" && slices.ContainsFunc(sites, func(site *trace.Site) bool { return site.Package == pkg })
	})
	if i < 0 {
		return c, false
	}
	c.caller, c.frames = frames[i], frames[:i]
	if i > 0 {
		c.callee = display.Clean(frames[i-1].Function)
	}
	return c, true
}

func (c call) String() string {
	position := fmt.Sprintf("%s:%d", display.Clean(path.Base(c.caller.File)), c.caller.Line)
	if c.callee == "" {
		return "is running at " + position
	}
	return "is in " + c.callee + ", called at " + position
}

// stuckIn reports whether a stalled goroutine is within a function whose name has one of the prefixes.
func (a *Attempt) stuckIn(prefixes ...string) bool {
	named := func(frame stacks.Frame) bool { return frame.In(prefixes...) }
	return slices.ContainsFunc(a.stuck, func(c call) bool { return slices.ContainsFunc(c.frames, named) })
}
