package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
)

// A command is one of the console's. Each file registers its own.
type command struct {
	name      string
	aliases   []string
	arguments string // as the help shows them; "" if it takes none
	summary   string
	details   string
	run       func(s *Session, ctx context.Context, args string) error
	// complete, if it is not nil, returns what may follow some arguments.
	complete func(s *Session, before []string) []string
}

// A topic is a heading of the help.
type topic int

const (
	moving topic = iota
	breaking
	looking
	changing
	others
)

var topics = [...]string{"Moving", "Breakpoints", "Looking", "Changing", "Others"}

var commands [len(topics)][]*command

// errUsage is the error of a command whose arguments do not have its form.
var errUsage = errors.New("usage")

func register(t topic, added ...*command) { commands[t] = append(commands[t], added...) }

func init() {
	register(others,
		&command{
			name: "help", aliases: []string{"h", "?"}, arguments: "[COMMAND]", summary: "list the commands, or explain one",
			run: (*Session).help, complete: func(*Session, []string) []string { return commandNames() },
		},
		&command{
			name: "quit", aliases: []string{"q", "exit", "detach"}, summary: "end the console",
			details: "A program that the console started ends too. An attached one runs on.",
			run:     func(*Session, context.Context, string) error { return ErrQuit },
		})
}

func (c *command) usage() string { return strings.TrimSpace(c.name + " " + c.arguments) }

func commandNames() (names []string) {
	for _, c := range slices.Concat(commands[:]...) {
		names = append(names, c.name)
	}
	return names
}

func commandNamed(name string) (*command, error) {
	for _, c := range slices.Concat(commands[:]...) {
		if c.name == name || slices.Contains(c.aliases, name) {
			return c, nil
		}
	}
	return nil, fmt.Errorf("%s is no command; %s", display.Clip(name, 40), filter.Suggest(name, commandNames()))
}

func (s *Session) help(_ context.Context, name string) error {
	if name == "" {
		for t, heading := range topics {
			s.say("%s", heading)
			for _, c := range commands[t] {
				s.say("  %-30s %s", c.usage(), c.summary)
			}
		}
		return nil
	}
	c, err := commandNamed(name)
	if err != nil {
		return err
	}
	s.say("%s: %s", c.usage(), c.summary)
	if len(c.aliases) > 0 {
		s.say("Also: %s", strings.Join(c.aliases, ", "))
	}
	if c.details != "" {
		fmt.Fprintf(s.Out, "\n%s\n", c.details)
	}
	return nil
}

// Complete returns the words that could stand for the last one of line, and where that begins. It runs no replay.
func (s *Session) Complete(line string) (start int, words []string) {
	start = strings.LastIndexAny(line, " \t") + 1
	if before := strings.Fields(line[:start]); len(before) == 0 {
		words = commandNames()
	} else if c, err := commandNamed(before[0]); err == nil && c.complete != nil {
		words = c.complete(s, before[1:])
	}
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return word == "" || !strings.HasPrefix(word, line[start:]) || word != display.Clean(word) || strings.Contains(word, " ")
	})
	slices.Sort(words)
	return start, slices.Compact(words)
}
