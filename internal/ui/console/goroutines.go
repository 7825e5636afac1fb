package console

import (
	"context"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history/display"
)

func init() {
	register(looking,
		&command{
			name: "goroutines", aliases: []string{"gs"}, arguments: "[TEXT | all]", summary: "list the goroutines, and what each is at",
			details: "TEXT keeps the lines that contain it. The star marks the selected goroutine.", run: (*Session).showGoroutines,
		},
		&command{
			name: "goroutine", aliases: []string{"g"}, arguments: "[GOROUTINE]", summary: "select a goroutine, and show it",
			details: "A goroutine goes by its id, such as main.2, or by its function if no other runs that.",
			run:     (*Session).showGoroutine, complete: (*Session).goroutineNames,
		},
		&command{
			name: "stack", aliases: []string{"bt"}, arguments: "[GOROUTINE]", summary: "show a goroutine's calls",
			run: (*Session).showStack, complete: (*Session).goroutineNames,
		},
		&command{
			name: "variables", aliases: []string{"vars", "locals"}, summary: "show the selected goroutine's variables",
			details: "They are those of the function in which its operation stands. Delve sees its callers'.", run: (*Session).showVariables,
		},
		&command{
			name: "print", aliases: []string{"p"}, arguments: "EXPR", summary: "work out a Go expression for the selected goroutine",
			details: `It may name the goroutine's variables, channels, and msg, the message at hand. It may select, index,
slice, compare, convert and assert, and call len and cap. It cannot call the program's functions.`,
			run: (*Session).print, complete: (*Session).variableNames,
		})
}

func (s *Session) isSelected(g protocol.Goroutine) bool { return g.Number == s.goroutine }

func (s *Session) goroutineRow(g protocol.Goroutine) []string {
	return []string{marker(s.isSelected(g)) + g.ID, g.Function, position(g.Site), activity(g)}
}

// overview shows the goroutines after a movement, and selects another if the selected one has ended.
func (s *Session) overview(ctx context.Context) error {
	reply, err := s.query(context.WithoutCancel(ctx), protocol.Request{Op: protocol.ListGoroutines})
	all := reply.Goroutines
	if i := slices.IndexFunc(all, s.isSelected); i < 0 && len(all) > 0 {
		s.goroutine = all[0].Number
	} else if i >= fewRows {
		all[fewRows-1], all[i] = all[i], all[fewRows-1]
	}
	table(s, all, fewRows, s.goroutineRow)
	return err
}

// limited returns the rows that contain text, and how many of them to show.
func limited[T any](items []T, text string, row func(T) []string) (kept []T, limit int) {
	if text == "all" {
		return items, 0
	}
	return keep(items, func(item T) bool { return strings.Contains(strings.Join(row(item), " "), text) }), manyRows
}

func (s *Session) showGoroutines(ctx context.Context, text string) error {
	reply, err := s.query(ctx, protocol.Request{Op: protocol.ListGoroutines})
	if err != nil {
		return err
	}
	all, limit := limited(reply.Goroutines, text, s.goroutineRow)
	if len(all) == 0 {
		s.say("no goroutines")
	}
	table(s, all, limit, s.goroutineRow)
	s.sayOmitted(reply.Omitted)
	return nil
}

// goroutineOr returns the goroutine with a name, or the selected one if there is no name.
func (s *Session) goroutineOr(ctx context.Context, name string) (*protocol.Goroutine, error) {
	if name != "" {
		return s.goroutineNamed(ctx, name)
	}
	reply, err := s.ask(ctx, protocol.Request{Op: protocol.ListGoroutines})
	if err != nil {
		return nil, err
	} else if len(reply.Goroutines) == 0 {
		return nil, errNoSelection
	}
	return &reply.Goroutines[0], nil
}

func (s *Session) showGoroutine(ctx context.Context, name string) error {
	g, err := s.goroutineOr(ctx, name)
	if err != nil {
		return err
	}
	s.goroutine = g.Number
	s.say("%s (%s), after %s: %s", g.ID, g.Function, display.Count(g.Events, "event"), activity(*g))
	s.saySource(g.Site)
	return nil
}

func (s *Session) showStack(ctx context.Context, name string) error {
	g, err := s.goroutineOr(ctx, name)
	if err != nil {
		return err
	}
	reply, err := s.query(ctx, protocol.Request{Op: protocol.Stack, Goroutine: g.Number})
	if err != nil {
		return err
	}
	var frames []stacks.Frame
	for _, stack := range stacks.Parse("goroutine 1 [halted]:\n" + reply.Text).Goroutines {
		frames = programFrames(stack.Frames)
	}
	if len(frames) == 0 {
		s.say("%s is in none of the program's functions: it is %s", g.ID, activity(*g))
	}
	table(s, frames, 0, func(f stacks.Frame) []string {
		return []string{f.Function[strings.LastIndexByte(f.Function, '/')+1:], shortPath(f.File, f.Line)}
	})
	return nil
}

func (s *Session) showVariables(ctx context.Context, _ string) error {
	reply, err := s.ask(ctx, protocol.Request{Op: protocol.Variables})
	if err == nil && len(reply.Variables) == 0 {
		s.say("no variables can be seen here")
	}
	table(s, reply.Variables, 0, func(v protocol.Variable) []string { return []string{v.Name, v.Type, v.Value} })
	return err
}

func (s *Session) print(ctx context.Context, text string) error {
	expression, err := parseExpr(text)
	if err != nil {
		return err
	}
	reply, err := s.ask(ctx, protocol.Request{Op: protocol.Print, Expr: expression})
	s.sayLines(reply.Text)
	return err
}
