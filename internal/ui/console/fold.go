package console

import (
	"context"
	"slices"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
)

// This file keeps libraries' own goroutines and objects out of the listings.

var unfoldCommand = &command{
	name: "unfold", arguments: "[on | off]", summary: "show, and step through, what happens inside libraries",
	details: `Otherwise a call into a library is one step, a goroutine in a library is shown at your call, and the
goroutines and objects that libraries have for themselves are only counted. 'ddgen debug --unfold' begins with it on.`,
	run: (*Console).unfold, complete: func(*Console, []string) []string { return []string{"on", "off"} },
}

func (c *Console) unfold(_ context.Context, args string) error {
	if args != "" && args != "on" && args != "off" {
		return errUsage
	}
	c.unfolded = args != "off"
	c.session.SetUnfold(c.unfolded)
	return nil
}

// folds reports whether something is left out, given whether it is a library's own.
func (c *Console) folds(library bool) bool { return library && !c.unfolded }

// foldGoroutines returns those to list, and how many others there are. The selected one is always listed.
func (c *Console) foldGoroutines(all []protocol.Goroutine, selected uint64) (shown []protocol.Goroutine, folded int) {
	shown = slices.DeleteFunc(slices.Clone(all), func(g protocol.Goroutine) bool { return c.folds(g.Library) && g.Number != selected })
	return shown, len(all) - len(shown)
}

func (c *Console) foldObjects(all []debugengine.Object) (shown []debugengine.Object, folded int) {
	shown = slices.DeleteFunc(slices.Clone(all), func(o debugengine.Object) bool { return c.folds(o.IsLibrary()) })
	return shown, len(all) - len(shown)
}

func (c *Console) sayFolded(count int, noun string) {
	if count > 0 {
		c.say("  and %s of libraries; 'unfold' shows those", display.Count(count, noun))
	}
}

// events returns how many a goroutine has had.
func (c *Console) events(g protocol.Goroutine) uint64 {
	if c.unfolded {
		return g.Events
	}
	return g.Events - g.Folded
}
