package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/remote/cluster"
)

// This file is what a session has more when it is attached to running processes.

func init() {
	register(looking,
		&command{name: "processes", arguments: "[TEXT | all]", summary: "list the attached processes", run: (*Session).showProcesses},
		&command{
			name: "connections", arguments: "[TEXT | all]", summary: "show the bytes in flight between attached processes", run: (*Session).showConnections,
			details: `A row is one direction of a connection, in a program that was built with --net. In flight is
what was written and not read, with its first bytes. (other) is an end that no attached process has open.`,
		},
		&command{
			name: "deadlocks", summary: "look for deadlocks among the attached processes", run: (*Session).showDeadlocks,
			details: "This reads their traces, which agents copy through NATS's object store.",
		})
}

// Attach halts running processes, whose connections the session then owns.
func Attach(group *cluster.Group, options Options) (*Session, error) {
	s, names := newSession(options), group.Names()
	name := names[0]
	if len(names) > 1 {
		name = "the group of " + few(names)
	}
	s.live, s.group = s.newProcess(name, group), group
	group.Note = func(line string) { s.note("%s", line) }
	if doubt := group.Doubt(); doubt != "" {
		s.note("warning: %s", doubt)
	}
	_, err := s.live.call(protocol.Request{Op: protocol.Halt})
	if err == nil {
		s.note("%s is halted", s.live.name)
		err = s.overview(context.Background())
	}
	if err != nil {
		if missing := group.Missing(); len(missing) > 0 {
			err = errors.New("cannot halt " + few(missing))
		}
		s.Close()
		return nil, err
	}
	s.sayMissing(nil)
	return s, nil
}

// sayMissing follows each command that shows the processes' state, and the first halt, for which c is nil.
func (s *Session) sayMissing(c *command) {
	if s.group == nil || c != nil && !slices.Contains(commands[looking], c) && !slices.Contains(commands[moving], c) {
		return
	}
	missing, limit := s.group.Missing(), fewRows
	if c != nil && c.name == "processes" {
		limit = 0
	}
	table(s, missing, limit, func(line string) []string { return []string{"missing: " + line} })
}

func (s *Session) checkAttached() error {
	if s.group == nil {
		return errors.New("that is for running processes; see 'ddgen debug attach'")
	} else if s.live == nil {
		return errEnded
	}
	return nil
}

func (s *Session) showRows(rows [][]string, text string, heading []string) {
	cells := func(row []string) []string { return slices.Clone(row) }
	rows, limit := limited(rows, text, cells)
	if heading != nil {
		rows = append([][]string{heading}, rows...)
		if limit > 0 {
			limit++
		}
	}
	table(s, rows, limit, cells)
}

func (s *Session) showProcesses(_ context.Context, text string) error {
	err := s.checkAttached()
	if err == nil {
		_, err = s.live.call(protocol.Request{Op: protocol.Ping}) // which finds those that are lost
		s.showRows(s.group.Processes(), text, nil)
	}
	return err
}

func (s *Session) showConnections(_ context.Context, text string) error {
	if err := s.checkAttached(); err != nil {
		return err
	}
	rows, omitted, err := s.group.Connections()
	switch {
	case err != nil:
		return err
	case len(rows) == 0:
		s.say("no connection is open; only a program that was built with --net shows them")
		return nil
	}
	s.showRows(rows, text, cluster.ConnectionHeading)
	if omitted > 0 {
		s.say("the list lacks %s, whose peers it shows as (other)", display.Count(omitted, "socket"))
	}
	return nil
}

func (s *Session) showDeadlocks(ctx context.Context, _ string) error {
	if err := s.checkAttached(); err != nil {
		return err
	}
	text, err := s.group.Deadlocks(ctx)
	s.sayLines(text)
	if text == "" && err == nil {
		s.say("the traces show no deadlock")
	}
	return err
}

// cutProcess takes from a breakpoint the process that it begins with, as in: in kv~2 net-write, or kv~2/node.go:31.
func (s *Session) cutProcess(args string) (process, rest string, err error) {
	word, rest := cutWord(args)
	if word == "in" {
		process, rest = cutWord(rest)
		if rest == "" {
			return "", "", errUsage
		} else if s.group == nil {
			return "", "", s.checkAttached()
		}
		return process, rest, s.checkProcess(process)
	}
	if process, _, found := strings.Cut(word, "/"); found && s.group != nil && slices.Contains(s.group.Names(), process) {
		return process, args, nil
	}
	return "", args, nil
}

// checkProcess refuses a name, perhaps with a slash after it, that no attached process has.
func (s *Session) checkProcess(name string) error {
	name = strings.TrimSuffix(name, "/")
	if name == "" || s.group == nil || slices.Contains(s.group.Names(), name) {
		return nil
	}
	return fmt.Errorf("no process %s is attached; %s", display.Clip(name, 60), filter.Suggest(name, s.group.Names()))
}
