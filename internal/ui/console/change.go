package console

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
)

const valueHelp = `A value is a Go expression or literal, such as 40, "text", 2*time.Second or &Job{ID: 7}. The type of
a composite literal may be left out. In a recording, a change branches into a new run.`

// levels has the name of each [protocol.Level].
var levels = []string{"pseudo-real-time", "full", "free"}

var changingCommands = []*command{
	{
		name: "set", arguments: "VARIABLE = EXPR", summary: "assign to a variable of the selected goroutine, or to a part of one",
		details: valueHelp, run: (*Console).set, complete: (*Console).variableNames,
	},
	{
		name: "insert", arguments: "CHANNEL VALUE", summary: "add a message at the tail of a channel",
		details: channelHelp + "\n" + valueHelp, run: (*Console).insert, complete: (*Console).channelNames,
	},
	{
		name: "extract", arguments: "CHANNEL [NUMBER]", summary: "take a message out of a channel",
		details: "NUMBER is as read shows it, and the head by default.", run: (*Console).extract, complete: (*Console).channelNames,
	},
	{
		name: "forward", arguments: "CHANNEL CHANNEL [NUMBER]", summary: "move a message to the tail of another channel",
		details: "NUMBER is as read shows it, and the head by default.", run: (*Console).forward, complete: (*Console).channelNames,
	},
	{
		name: "choose", arguments: "[GOROUTINE] [CASE]", summary: "let a case of a select win, or one of several senders or receivers",
		details: `CASE is the number that goroutines shows. If the operation cannot be done yet, the goroutine
gets the first place among those that wait. In a recording, a choice branches into a new run.`,
		run: (*Console).choose, complete: (*Console).goroutineNames,
	},
	{
		name: "branch", summary: "leave the recording here, and go on live in a new run",
		run: func(c *Console, ctx context.Context, _ string) error { return c.session.Branch(ctx) },
	},
	{
		name: "level", arguments: "[LEVEL]", summary: "show or set how far the console interferes",
		details: `  pseudo-real-time  each goroutine's clock stands still while it is halted, so no timeout fires for that
  full              the same control, but time goes on
  free              the program only traces: breakpoints report and do not halt, and nothing can be changed`,
		run: (*Console).setLevel, complete: func(*Console, []string) []string { return levels },
	},
}

func (c *Console) set(ctx context.Context, args string) error {
	left, right, ok := expression.CutAssignment(args)
	if !ok {
		return errUsage
	}
	variable, badVariable := parseExpr(left)
	value, badValue := parseExpr(right)
	if err := cmp.Or(badVariable, badValue); err != nil {
		return err
	}
	edit := protocol.Request{Op: protocol.Set, Text: "set " + args, Expr: variable, Value: value}
	return c.session.Edit(ctx, edit, nil, func(value string, _ []protocol.Object) {
		if value != "" {
			c.say("%s = %s", strings.TrimSpace(left), strings.Join(strings.Fields(value), " "))
		}
	})
}

func (c *Console) insert(ctx context.Context, args string) error {
	name, text := cutWord(args)
	value, err := parseExpr(text)
	if err != nil {
		return err
	}
	edit := protocol.Request{Op: protocol.Insert, Text: "insert " + args, Value: value}
	return c.session.Edit(ctx, edit, []debugengine.ChannelName{parseChannel(name)}, func(string, []protocol.Object) { c.say("inserted %s into %s", text, name) })
}

// take carries out a command that names some channels, and perhaps a message of the first.
func (c *Console) take(ctx context.Context, edit protocol.Request, args string, channels int, made func(string, []protocol.Object)) error {
	words := strings.Fields(args)
	if len(words) < channels || len(words) > channels+1 {
		return errUsage
	}
	number, err := parseCount(strings.Join(words[channels:], ""))
	if err != nil {
		return err
	}
	edit.Index = number - 1
	return c.session.Edit(ctx, edit, mapped(words[:channels], parseChannel), made)
}

func (c *Console) extract(ctx context.Context, args string) error {
	return c.take(ctx, protocol.Request{Op: protocol.Extract, Text: "extract " + args}, args, 1, func(message string, channels []protocol.Object) {
		c.say("extracted %s from %s", message, channels[0].Name())
	})
}

func (c *Console) forward(ctx context.Context, args string) error {
	return c.take(ctx, protocol.Request{Op: protocol.Forward, Text: "forward " + args}, args, 2, func(message string, channels []protocol.Object) {
		c.say("forwarded %s from %s to %s", message, channels[0].Name(), channels[1].Name())
	})
}

func (c *Console) choose(ctx context.Context, args string) error {
	name, text, err := goroutineAndNumber(args)
	number := 0
	if text != "" {
		number, err = parseCount(text)
	}
	if err != nil {
		return err
	}
	return c.session.Choose(ctx, name, number-1)
}

func (c *Console) setLevel(_ context.Context, name string) error {
	if name == "" {
		c.say("%s", levels[c.session.Level()])
		return nil
	}
	level := slices.Index(levels, name)
	if level < 0 {
		return fmt.Errorf("there is no such level; %s", filter.Suggest(name, levels))
	}
	return c.session.SetLevel(protocol.Level(level))
}
