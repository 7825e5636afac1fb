package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/display"
	"github.com/ddgen/ddgen/internal/filter"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/listing"
)

func newEventsCommand() *cobra.Command {
	var (
		asJSON  bool
		options = history.Options{Live: true}
		wanted  filter.Filter
	)
	command := &cobra.Command{
		Use:   "events [flags] [RUN]",
		Short: "List a run's events, causes before effects",
		Long: `Events lists what the goroutines of a run did, one event a line, each after its
causes. A receive names the send whose value it got.

If the run was recorded with --clock vector, each event has its live vector clock.
--vector works the vectors out from the trace, and fails if a live one differs.

An event must pass every filter. Repeat a filter to allow several values.

RUN is a run's folder, one trace, or the name of a stored run. It defaults to the latest.`,
		Example: `  ddgen events --object jobs --kind recv
  ddgen events --goroutine worker --limit 20
  ddgen events --json --pos main.go:42`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			run, err := openRun(command, args)
			if err != nil {
				return err
			}
			defer run.Close()
			selection, err := wanted.Select(run)
			if err != nil {
				return errors.New(display.Clean(err.Error()))
			}
			format := listing.Text
			if asJSON {
				format = listing.JSON
			}
			return listing.Write(command.OutOrStdout(), selection.Events(run.Walk(options)), format(run))
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print a JSON object a line")
	command.Flags().BoolVar(&options.Vectors, "vector", false, "add each event's vector clock, and check the live one against it")
	addFilterFlags(command, &wanted)
	return command
}

// addFilterFlags gives command the flags that fill in f.
// Only kinds are split at commas, since the names of tests and files may hold them.
func addFilterFlags(command *cobra.Command, f *filter.Filter) {
	flags := command.Flags()
	flags.StringArrayVar(&f.Processes, "process", nil, "only events of this `process`: its id or program")
	flags.StringArrayVar(&f.Goroutines, "goroutine", nil, "only events of this `goroutine`: its id, function or test")
	flags.StringArrayVar(&f.Objects, "object", nil, "only events on this `object`: its id, its name, or the file:line of its make")
	flags.StringSliceVar(&f.Kinds, "kind", nil, "only events of these `kinds`, such as send,recv")
	flags.StringArrayVar(&f.Positions, "pos", nil, "only events at this `position`: file or file:line")
	flags.BoolVar(&f.Foreign, "foreign", false, "only events whose other party is uninstrumented, in doubt or lost")
	flags.IntVar(&f.Limit, "limit", 0, "stop after `n` events")
}
