package main

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote/agent"
	"github.com/ddgen/ddgen/internal/run/launch"
)

func newCollectCommand() *cobra.Command {
	var settings agent.Settings
	var programs bool
	command := &cobra.Command{
		Use:   "collect --nats URL [--out DIR]",
		Short: "Fetch the traces of a cluster's machines into one run",
		Long: `Collect asks every 'ddgen agent' of a cluster for its traces, and puts them in one run.
They travel through the NATS server's object store, so it needs JetStream.

The exit status is 1 if the run lacks an agent or a file. The run then says so too.`,
		Example: "  ddgen collect --nats nats://nats.internal:4222 --out /tmp/run && ddgen show",
		Args:    cobra.NoArgs,
	}
	destination := addRecordFlags(command)
	settings.AddConsoleFlags(command.Flags())
	command.Flags().BoolVar(&programs, "programs", true, "fetch the executables too, which a replay needs")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := destination.Check(); err != nil {
			return err
		}
		return withCluster(command, settings, func(ctx context.Context, cluster *agent.Cluster) error {
			return collect(ctx, cluster, *destination, programs, noteTo(command))
		})
	}
	return command
}

func collect(ctx context.Context, cluster *agent.Cluster, destination launch.Destination, programs bool, note func(string, ...any)) error {
	if err := cluster.CheckCollect(ctx); err != nil { // before --replace removes anything
		return err
	}
	dir, err := destination.Open()
	if err != nil {
		return err
	}
	collection, err := cluster.Collect(ctx, dir, programs)
	recorded := destination.Close(dir)
	if err != nil {
		return err
	}
	for _, t := range collection.Traces {
		remark := ""
		if t.Running {
			remark = " (still running: its trace so far)"
		}
		note("%s%s", display.Clean(filepath.Base(t.Path)), remark)
	}
	for _, absence := range collection.Missing {
		note("missing: %s", display.Clean(absence.String()))
	}
	if collection.Doubt != "" {
		note("warning: %s", collection.Doubt)
	}
	if !recorded {
		return errors.New("no agent gave a trace; an agent offers the runs that it was started with, and those of processes that listen")
	}
	name := cmp.Or(destination.Out, filepath.Base(dir))
	note("collected %s; to see the run: ddgen show %s", display.Count(len(collection.Traces), "trace"), display.ShellWord(name))
	if len(collection.Missing) > 0 {
		return exitStatus(1)
	}
	return nil
}
