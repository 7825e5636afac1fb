package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote/agent"
	"github.com/ddgen/ddgen/internal/run/launch"
)

func newAgentCommand() *cobra.Command {
	var settings agent.Settings
	var name string
	command := &cobra.Command{
		Use:   "agent --nats URL [--name NAME] [RUN...]",
		Short: "Join this machine's processes to a cluster",
		Long: `Agent lets 'ddgen debug attach' and 'ddgen collect' on other machines reach this one, through NATS.

It offers your processes that were started with DDGEN_LISTEN=1, their traces, and the
traces in each RUN folder. It runs no command and reads no other file. Whoever may
publish on the cluster's subjects can halt those processes and read and change their data.

It runs until it is interrupted, and then lets go of every process.`,
		Example: "  DDGEN_LISTEN=1 DDGEN_OUT=/var/tmp/run ./server &\n  ddgen agent --nats tls://nats.internal:4222 --creds debug.creds /var/tmp/run",
	}
	settings.AddFlags(command.Flags())
	command.Flags().StringVar(&name, "name", "", "this agent's `NAME` (default: the host's)")
	command.RunE = func(command *cobra.Command, runs []string) error {
		machine, err := agent.Local(runs)
		if err != nil {
			return err
		}
		name = cmp.Or(name, agent.HostName())
		log := func(line string) { noteTo(command)("%s", display.Clean(line)) }
		ready := func() { log("agent " + name + " has joined cluster " + settings.Cluster) }
		return withCluster(command, settings, func(ctx context.Context, cluster *agent.Cluster) error {
			return cluster.Serve(ctx, agent.Agent{Name: name, Machine: machine, Log: log, Ready: ready})
		})
	}
	return command
}

// withCluster joins a cluster for the time of use, whose context a signal ends.
func withCluster(command *cobra.Command, settings agent.Settings, use func(context.Context, *agent.Cluster) error) error {
	cluster, err := agent.Join(settings)
	if err != nil {
		return err
	}
	defer cluster.Close()
	ctx, release := launch.Interruptible(command.Context())
	defer release()
	return use(ctx, cluster)
}
