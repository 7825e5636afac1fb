package main

import (
	"cmp"
	"context"

	"github.com/ddgen/ddgen/internal/remote/agent"
	"github.com/ddgen/ddgen/internal/remote/cluster"
	"github.com/ddgen/ddgen/internal/ui/console"
)

func (d *debugging) checkAgentFlags() error {
	if !d.attaches {
		return d.refuse("it is for attach", agent.ConsoleFlagNames()...)
	} else if !d.agents.Given() {
		return d.refuse("no NATS server is named; give --nats URL or set DDGEN_NATS", agent.ConsoleFlagNames()...)
	}
	return nil
}

func (d *debugging) openAttached(ctx context.Context, later func(func())) (*console.Session, error) {
	if err := cmp.Or(d.refuseBuildFlags(), d.refuse("the program runs already", "out", "stdin", "process", "binary", "at")); err != nil {
		return nil, err
	}
	group, err := d.findProcesses(ctx, later)
	if err != nil {
		return nil, err
	}
	return console.Attach(group, d.options)
}

func (d *debugging) findProcesses(ctx context.Context, later func(func())) (*cluster.Group, error) {
	selectors := d.command.Flags().Args()
	if !d.agents.Given() {
		return cluster.Local(selectors)
	}
	agents, err := agent.Join(d.agents)
	if err != nil {
		return nil, err
	}
	later(agents.Close)
	return cluster.Through(ctx, agents, selectors)
}
