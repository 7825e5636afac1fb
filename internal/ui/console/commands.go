package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
)

// A command is one of the console's.
type command struct {
	name      string
	aliases   []string
	arguments string // as the help shows them, in brackets if they may be left out
	summary   string
	details   string
	run       func(c *Console, ctx context.Context, args string) error
	// complete, if it is not nil, returns what may follow some arguments.
	complete func(c *Console, before []string) []string
}

// A topic is a heading of the help.
type topic struct {
	heading  string
	commands []*command
}

var (
	topics   []topic
	commands []*command // those of all topics
)

// The help lists the commands and is one of them, so an initializer would be a cycle.
func init() {
	topics = []topic{
		{"Moving", movingCommands}, {"Breakpoints", breakpointCommands}, {"Looking", lookingCommands}, {"Changing", changingCommands},
		{"Others", []*command{
			{
				name: "help", aliases: []string{"h", "?"}, arguments: "[COMMAND]", summary: "list the commands, or explain one",
				run: (*Console).help, complete: func(*Console, []string) []string { return commandNames() },
			},
			{
				name: "quit", aliases: []string{"q", "exit", "detach"}, summary: "end the console",
				details: "A program that the console started ends too. An attached one runs on.",
				run:     func(*Console, context.Context, string) error { return errQuit },
			},
			delveCommand,
		}},
	}
	for _, t := range topics {
		commands = append(commands, t.commands...)
	}
}

var lookingCommands = slices.Concat(processCommands, goroutineCommands, objectCommands, []*command{unfoldCommand})

// errUsage is the error of a command whose arguments do not have its form.
var errUsage = errors.New("usage")

func (cmd *command) usage() string { return strings.TrimSpace(cmd.name + " " + cmd.arguments) }

func commandNames() []string { return mapped(commands, func(cmd *command) string { return cmd.name }) }

func commandNamed(name string) (*command, error) {
	for _, cmd := range commands {
		if cmd.name == name || slices.Contains(cmd.aliases, name) {
			return cmd, nil
		}
	}
	return nil, fmt.Errorf("%s is no command; %s", display.Clip(name, 40), filter.Suggest(name, commandNames()))
}

func (c *Console) help(_ context.Context, name string) error {
	if name == "" {
		for _, t := range topics {
			c.say("%s", t.heading)
			for _, cmd := range t.commands {
				c.say("  %-30s %s", cmd.usage(), cmd.summary)
			}
		}
		return nil
	}
	cmd, err := commandNamed(name)
	if err != nil {
		return err
	}
	c.say("%s: %s", cmd.usage(), cmd.summary)
	if len(cmd.aliases) > 0 {
		c.say("Also: %s", strings.Join(cmd.aliases, ", "))
	}
	if cmd.details != "" {
		fmt.Fprintf(c.out, "\n%s\n", cmd.details)
	}
	return nil
}

// complete returns the words that could stand for the last one of line, and where that begins.
// It runs no replay, and passes over failures.
func (c *Console) complete(line string) (start int, words []string) {
	start = strings.LastIndexAny(line, " \t") + 1
	if before := strings.Fields(line[:start]); len(before) == 0 {
		words = commandNames()
	} else if cmd, err := commandNamed(before[0]); err == nil && cmd.complete != nil {
		words = cmd.complete(c, before[1:])
	}
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return word == "" || !strings.HasPrefix(word, line[start:]) || word != display.Clean(word) || strings.Contains(word, " ")
	})
	slices.Sort(words)
	return start, slices.Compact(words)
}

func (c *Console) goroutineNames([]string) (names []string) {
	if c.session.Ready() {
		all, _, _ := c.session.Goroutines(context.Background())
		for _, g := range all {
			if !c.folds(g.Library) {
				names = append(names, g.ID, g.Function)
			}
		}
	}
	return names
}

func (c *Console) channelNames([]string) []string {
	if !c.session.Ready() {
		return nil
	}
	channels, _, _ := c.session.Channels(context.Background())
	channels, _ = c.foldObjects(channels)
	return mapped(channels, debugengine.Object.Name)
}

func (c *Console) variableNames([]string) []string {
	if !c.session.Ready() {
		return nil
	}
	variables, _ := c.session.Variables(context.Background(), c.session.Selected())
	return mapped(variables, func(v protocol.Variable) string { return v.Name })
}

// parseExpr reads a command's argument for a process to evaluate.
func parseExpr(text string) (*eval.Node, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, errUsage
	}
	root, err := expression.ParseForProcess(text)
	if err != nil && eval.ClassOf(err) == eval.Syntax {
		return nil, fmt.Errorf("%s is no Go expression: %w", display.Clip(text, 60), err)
	}
	return root, err
}
