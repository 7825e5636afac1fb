package console

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/match"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
)

var movingCommands = []*command{
	{
		name: "continue", aliases: []string{"c"}, summary: "run to the next breakpoint",
		run: func(c *Console, ctx context.Context, _ string) error { return c.session.Continue(ctx) },
		details: `Ctrl-C halts the program where it is. A live program also halts at a panic and at a deadlock.
A recording stops at an event's reset line: all that must happen before the event has, and no more.
It stops once more at its end, and the next continue lets the process exit.`,
	},
	{
		name: "step", aliases: []string{"s"}, arguments: "[GOROUTINE] [COUNT]", summary: "move each goroutine, or one, to its next interaction",
		details: `Each goroutine does the operation that it stands at, sends first, and runs up to its next one.
A call into a library is one step. If all of them wait, the step lasts until the next timer.
In a recording, a step of one goroutine also moves those that it waits for.`,
		run: (*Console).step, complete: (*Console).goroutineNames,
	},
	{
		name: "back", aliases: []string{"b"}, arguments: "[COUNT | breakpoint]", summary: "undo a step, or return to the previous breakpoint",
		details: `A step back undoes the interactions that are latest in Lamport time. A live program stays
halted meanwhile, and step and continue lead back to it. To show values in the past, the
console replays the program, which writes its files and opens its connections again.`,
		run: (*Console).back, complete: func(*Console, []string) []string { return []string{"breakpoint"} },
	},
	{
		name: "goto", arguments: "CUT", summary: "go to a cut of what is recorded", details: cutHelp,
		run: (*Console).goTo, complete: (*Console).cutNames,
	},
	{
		name: "save", arguments: "NAME", summary: "give this cut a name in the run", run: (*Console).save,
		details: "goto and break take the name, and so does every ddgen command that takes a cut.",
	},
}

// parseCount reads a number from 1 up. No text stands for 1.
func parseCount(text string) (int, error) {
	if text == "" {
		return 1, nil
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("%s is no whole number from 1 up", display.Clip(text, 40))
	}
	return count, nil
}

// goroutineAndNumber reads [GOROUTINE] [NUMBER]. What is left out is "".
func goroutineAndNumber(args string) (goroutine, number string, err error) {
	goroutine, number = cutWord(args)
	if len(strings.Fields(args)) > 2 {
		return "", "", errUsage
	} else if goroutine == "" || strings.ContainsAny(goroutine[:1], "+-0123456789") {
		return "", args, nil
	}
	return goroutine, number, nil
}

func (c *Console) step(ctx context.Context, args string) error {
	name, number, err := goroutineAndNumber(args)
	only := new(protocol.Goroutine)
	if name != "" {
		only, err = c.session.Goroutine(ctx, name)
	}
	count, badCount := parseCount(number)
	if err := cmp.Or(err, badCount); err != nil {
		return err
	}
	return c.session.Step(ctx, only.Number, count)
}

func (c *Console) back(ctx context.Context, args string) error {
	if len(args) > 1 && strings.HasPrefix("breakpoint", args) {
		return c.session.ReverseContinue(ctx)
	}
	count, err := parseCount(args)
	if err != nil {
		return errUsage
	}
	return c.session.Back(ctx, count)
}

func (c *Console) goTo(ctx context.Context, args string) error {
	name, err := c.parseCut(args)
	if err != nil {
		return err
	}
	return c.session.GoTo(ctx, name)
}

func (c *Console) save(_ context.Context, name string) error {
	events, err := c.session.SaveCut(name)
	if err == nil {
		c.say("saved %s, after %s", name, display.Count(events, "event"))
	}
	return err
}

const cutHelp = `A cut is one of:

  before|after PATH       an abstract event of the --model, such as Round[3].Merge
  mismatch                where the run first differs from that model
  before|after EVENT      an event, by the id that 'ddgen events' gives it
  before|after group EVENT, before|after molecule EVENT
` + cuts.Forms

// sides has the words of package cuts for before and after an event, its group and its molecule.
var sides = map[string]map[string]string{
	"before": {"": cuts.Reset, "group": cuts.GroupStart, "molecule": cuts.MoleculeStart},
	"after":  {"": cuts.After, "group": cuts.GroupEnd, "molecule": cuts.MoleculeEnd},
}

func (c *Console) parseCut(text string) (debugengine.CutName, error) {
	side, subject := cutWord(text)
	unit, event := cutWord(subject)
	name := debugengine.CutName{Text: text, Inclusive: side == "after" || strings.HasPrefix(text, cuts.After+":")}
	switch words := sides[side]; {
	case text == "" || words != nil && subject == "":
		return name, errUsage
	case words == nil:
		name.InModel = text == match.MismatchCut && c.hasModel
	case event != "" && words[unit] != "":
		name.Text = words[unit] + ":" + event
	case strings.Contains(subject, "@"):
		name.Text = words[""] + ":" + subject
	case c.hasModel:
		name.InModel = true
	default:
		return name, fmt.Errorf("%s is no event's id, and abstract events need a model; start the console with --model FILE", subject)
	}
	return name, nil
}

func (c *Console) cutNames(before []string) []string {
	if n := len(before); n > 0 && sides[before[n-1]] != nil {
		return []string{"group", "molecule"}
	}
	names := append(c.session.SavedCuts(), "start", "end", "before", "after", cuts.Snapshot+":last")
	if c.hasModel {
		names = append(names, match.MismatchCut)
	}
	return names
}
