package console

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote/cluster"
)

// This file has the commands of a console that is attached to running processes.

var processCommands = []*command{
	{name: "processes", arguments: "[TEXT | all]", summary: "list the attached processes", run: (*Console).showProcesses},
	{
		name: "connections", arguments: "[TEXT | all]", summary: "show the bytes in flight between attached processes", run: (*Console).showConnections,
		details: `A row is one direction of a connection. In flight is
what was written and not read, with its first bytes. (other) is an end that no attached process has open.`,
	},
	{
		name: "deadlocks", summary: "look for deadlocks among the attached processes", run: (*Console).showDeadlocks,
		details: "This reads their traces, which agents copy through NATS's object store.",
	},
}

// sayMissing names the agents and processes that an answer lacks.
func (c *Console) sayMissing(limit int) {
	if group, _ := c.session.Group(); group != nil {
		c.table(mapped(group.Missing(), func(line string) []string { return []string{"missing: " + line} }), limit)
	}
}

func (c *Console) showProcesses(_ context.Context, text string) error {
	const maxCommand = 60
	group, err := c.session.Group()
	if err != nil {
		return err
	}
	processes, err := group.Processes()
	c.table(matching(mapped(processes, func(p cluster.Process) []string {
		return []string{p.Name, p.Where, display.Clip(strings.Join(p.Args, " "), maxCommand)}
	}), text))
	return err
}

func (c *Console) showConnections(_ context.Context, text string) error {
	group, err := c.session.Group()
	if err != nil {
		return err
	}
	flows, omitted, err := group.Flows()
	if err != nil {
		return err
	} else if len(flows) == 0 {
		c.say("no recorded connection is open")
		return nil
	}
	rows, limit := matching(mapped(flows, flowRow), text)
	if limit > 0 {
		limit++
	}
	c.table(slices.Insert(rows, 0, []string{"from", "to", "connection", "written", "read", "in flight"}), limit)
	if omitted > 0 {
		c.say("the list lacks %s, whose peers it shows as (other)", display.Count(omitted, "socket"))
	}
	return nil
}

func flowRow(f cluster.Flow) []string {
	const other = "(other)"
	from, to, written, read, inFlight := other, other, "-", "-", ""
	var source, destination string
	if f.From != nil {
		from, written, source, destination = f.From.Process, display.Number(f.From.Written), f.From.Local, f.From.Remote
	}
	if f.To != nil {
		to, read, source, destination = f.To.Process, display.Number(f.To.Read), f.To.Remote, f.To.Local
		inFlight = display.Bytes([]byte(f.To.Next), f.InFlight())
	}
	switch {
	case f.To == nil:
		inFlight = "unknown"
	case f.From == nil || f.Unsure:
		inFlight = "at least " + inFlight
	}
	if f.Unsure {
		inFlight += " (unsure)"
	}
	return []string{from, to, display.Clean(cmp.Or(source, "@") + " → " + cmp.Or(destination, "@")), written, read, inFlight}
}

func (c *Console) showDeadlocks(ctx context.Context, _ string) error {
	group, err := c.session.Group()
	if err != nil {
		return err
	}
	text, err := group.Deadlocks(ctx)
	if err == nil {
		c.sayLines(cmp.Or(text, "the traces show no deadlock"))
	}
	return err
}
