package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
)

// headlines has what the console says of a stop before it lists the goroutines.
var headlines = map[debugengine.Reason]string{
	debugengine.Interrupted:    "halted",
	debugengine.Deadlocked:     "deadlock: nothing is in sight that could wake a goroutine",
	debugengine.Unfed:          "the branch stops here: it waits for the network, and what would come now was never recorded",
	debugengine.InPresent:      "back in the present",
	debugengine.EndsInDeadlock: "the recording ends here, in a deadlock",
	debugengine.EndsBeforeExit: "the recording ends here: the program is about to exit",
	debugengine.EndsItself:     "the recording ends here",
	debugengine.EndsEarly:      "the recording ends here, and the program did not; 'branch' lets it go on",
}

// show prints an event of the session's.
func (c *Console) show(event debugengine.Event) {
	switch e := event.(type) {
	case debugengine.Note:
		c.note(string(e))
	case debugengine.Hit:
		c.showHit(e)
	case debugengine.Reached:
		if e.Overran {
			c.say("the program has run past a breakpoint, and a replay returns to it")
		}
		c.say("breakpoint %d: %s", e.Number, e.Label)
		if e.Caveat != "" {
			c.say("  %s", e.Caveat)
		}
	case debugengine.Stopped:
		if e.Reason == debugengine.EndsInPanic {
			c.say("the recording ends here: %s panics", e.Panicking)
		}
		c.sayLines(cmp.Or(e.Deadlock, headlines[e.Reason]))
		all, folded := c.foldGoroutines(e.Goroutines, e.Selected)
		if i := slices.IndexFunc(all, func(g protocol.Goroutine) bool { return g.Number == e.Selected }); i >= fewRows {
			all[fewRows-1], all[i] = all[i], all[fewRows-1]
		}
		c.table(c.goroutineRows(all, e.Selected), fewRows)
		c.sayFolded(folded, "goroutine")
	case debugengine.Jumped:
		if e.NoBreakpoint {
			c.say("no breakpoint applies before here")
		}
		c.sayPosition(e.Position)
		for _, label := range e.Undone {
			c.say("before the console's change '%s'", label)
		}
		moved, _ := c.foldGoroutines(e.Moved, e.Selected)
		c.table(c.goroutineRows(moved, e.Selected), fewRows)
	case debugengine.Ended:
		if e.Exit == nil {
			c.say("%s has ended, or its connection is lost", e.Name)
		} else {
			c.say("the program %s", debugengine.DescribeExit(*e.Exit))
		}
	}
}

func (c *Console) showHit(hit debugengine.Hit) {
	if hit.Breakpoint == 0 {
		c.say("%s panics; 'stack' shows where, and 'continue' lets it end the program", hit.Name)
		return
	}
	tense := "is about to"
	if hit.Done {
		tense = "just did"
	}
	switch o := hit.Operation; {
	case o.Begins && !hit.Done && !c.unfolded:
		c.say("breakpoint %d: %s is calling %s", hit.Breakpoint, hit.Name, callee(o.Site))
	case o.Inner != "":
		c.say("breakpoint %d: %s %s %s, in %s", hit.Breakpoint, hit.Name, tense, phrase(o), callee(o.Site))
	default:
		c.say("breakpoint %d: %s %s %s", hit.Breakpoint, hit.Name, tense, phrase(o))
	}
	if hit.Halts {
		c.saySource(hit.Operation.Site)
	}
	if hit.Error != "" {
		c.say("  its condition fails: %s", hit.Error)
	}
}

func (c *Console) saySource(text site.Text) {
	if at, ok := text.Decode(); ok && at.File != "" {
		c.say("  %s", strings.TrimSpace(debugengine.FormatPosition(text)+"  "+at.Source))
	}
}

func (c *Console) sayPosition(p debugengine.Position) {
	c.say("after %s of %s", display.Number(p.Done), display.Count(p.Total, "event"))
}
