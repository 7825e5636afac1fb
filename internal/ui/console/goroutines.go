package console

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
)

var goroutineCommands = []*command{
	{
		name: "goroutines", aliases: []string{"gs"}, arguments: "[TEXT | all]", summary: "list the goroutines, and what each is at",
		details: "TEXT keeps the lines that contain it. The star marks the selected goroutine.", run: (*Console).showGoroutines,
	},
	{
		name: "goroutine", aliases: []string{"g"}, arguments: "[GOROUTINE]", summary: "select a goroutine, and show it",
		details: "A goroutine goes by its id, such as main.2, or by its function if no other runs that.",
		run:     (*Console).showGoroutine, complete: (*Console).goroutineNames,
	},
	{
		name: "stack", aliases: []string{"bt"}, arguments: "[GOROUTINE]", summary: "show a goroutine's calls",
		run: (*Console).showStack, complete: (*Console).goroutineNames,
	},
	{
		name: "variables", aliases: []string{"vars", "locals"}, summary: "show the selected goroutine's variables",
		details: "They are those of the function in which its operation stands. Delve sees its callers'.", run: (*Console).showVariables,
	},
	{
		name: "print", aliases: []string{"p"}, arguments: "EXPR", summary: "work out a Go expression for the selected goroutine",
		details: `It may name the goroutine's variables, channels, and msg, the message at hand. It may select, index,
slice, compare, convert and assert, and call len and cap. It cannot call the program's functions.`,
		run: (*Console).print, complete: (*Console).variableNames,
	},
}

func (c *Console) goroutineRows(goroutines []protocol.Goroutine, selected uint64) [][]string {
	return mapped(goroutines, func(g protocol.Goroutine) []string {
		marker := "  "
		if g.Number == selected {
			marker = "* "
		}
		return []string{marker + g.ID, g.Function, debugengine.FormatPosition(g.Site), c.activity(g)}
	})
}

func (c *Console) showGoroutines(ctx context.Context, text string) error {
	all, omitted, err := c.session.Goroutines(ctx)
	if err == nil {
		shown, folded := c.foldGoroutines(all, c.session.Selected())
		c.list(c.goroutineRows(shown, c.session.Selected()), omitted, text, "no goroutines")
		c.sayFolded(folded, "goroutine")
	}
	return err
}

func (c *Console) showGoroutine(ctx context.Context, name string) error {
	g, err := c.session.Goroutine(ctx, name)
	if err != nil {
		return err
	}
	c.session.Select(g.Number)
	c.say("%s (%s), after %s: %s", g.ID, g.Function, display.Count(c.events(*g), "event"), c.activity(*g))
	c.saySource(g.Site)
	return nil
}

func (c *Console) showStack(ctx context.Context, name string) error {
	g, err := c.session.Goroutine(ctx, name)
	if err != nil {
		return err
	}
	frames, err := c.session.Stack(ctx, g.Number)
	if err == nil && len(frames) == 0 {
		c.say("%s is in none of the program's functions: it is %s", g.ID, c.activity(*g))
	}
	c.table(mapped(frames, func(f stacks.Frame) []string { return []string{path.Base(f.Function), shortPosition(f)} }), 0)
	return err
}

// shortPosition returns a frame's, relative to the working directory if it lies within that.
func shortPosition(f stacks.Frame) string {
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, f.File); err == nil && filepath.IsLocal(relative) {
			f.File = relative
		}
	}
	return f.File + ":" + strconv.Itoa(f.Line)
}

func (c *Console) showVariables(ctx context.Context, _ string) error {
	variables, err := c.session.Variables(ctx, c.session.Selected())
	if err == nil && len(variables) == 0 {
		c.say("no variables can be seen here")
	}
	c.table(mapped(variables, func(v protocol.Variable) []string { return []string{v.Name, v.Type, v.Value} }), 0)
	return err
}

func (c *Console) print(ctx context.Context, text string) error {
	e, err := parseExpr(text)
	if err != nil {
		return err
	}
	value, err := c.session.Evaluate(ctx, c.session.Selected(), e)
	c.sayLines(value)
	return err
}
