package main

import (
	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/ui/report/eventlist"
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

What happens inside a library is folded into one line at your call, or none if the call
dealt with no other goroutine. --unfold lists every event, and so does --json.

If the run was recorded with --clock vector, each event has its live vector clock.
--vector works the vectors out from the trace, and fails if a live one differs.

An event must pass every filter. Repeat a filter to allow several values.
Where hidden events order two that are listed, the later one says so.

--since and --until take a time such as 1.5ms, or any cut; see 'ddgen cuts --help'.

` + runHelp,
		Example: `  ddgen events --object jobs --kind recv
  ddgen events --goroutine worker --limit 20
  ddgen events --since 2s --until 2.1s
  ddgen events --concurrent main.2@7 --kind send
  ddgen events --unfold --goroutine main.2 --pos main.go:42
  ddgen events --json --pos main.go:42`,
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print a JSON object a line")
	command.Flags().BoolVar(&options.Vectors, "vector", false, "add each event's vector clock, and check the live one against it")
	addFilterFlags(command, &wanted)
	return readsRun(command, func(run *history.Run, _ string) error {
		wanted.Unfold = wanted.Unfold || asJSON
		selection, err := wanted.Select(run)
		if err != nil {
			return cleanError(err)
		}
		// Libraries' locks and pools order nearly everything, so a plain listing names only the messages that libraries pass on.
		events := selection.Events
		if selection.Picks() {
			events = selection.Restricted
		}
		if asJSON {
			return eventlist.Write(command.OutOrStdout(), events(run.Walk(options)), eventlist.JSON(run))
		}
		format, listed := eventlist.FoldedText(run, selection), false
		err = eventlist.Write(command.OutOrStdout(), events(run.Walk(options)), func(line []byte, e *history.Event) []byte {
			listed = true
			return format(line, e)
		})
		if err == nil && !listed && selection.Folds() && len(wanted.Positions) > 0 {
			noteTo(command)("no event has a line there; --unfold lists those inside libraries too")
		}
		return err
	})
}

// addUnfoldFlag gives command the flag that shows what is folded.
func addUnfoldFlag(command *cobra.Command, unfold *bool) {
	command.Flags().BoolVar(unfold, "unfold", false, "show what happens inside libraries too")
}

// addFilterFlags gives command the flags that fill in f.
// Only kinds are split at commas, since the names of tests and files may hold them.
func addFilterFlags(command *cobra.Command, f *filter.Filter) {
	flags := command.Flags()
	flags.StringArrayVar(&f.Processes, "process", nil, "only events of this `PROCESS`: its id or program")
	flags.StringArrayVar(&f.Goroutines, "goroutine", nil, "only events of this `GOROUTINE`: its id, function or test")
	flags.StringArrayVar(&f.Objects, "object", nil, "only events on this `OBJECT`: its id, its name, or the file:line of its make")
	flags.StringSliceVar(&f.Kinds, "kind", nil, "only events of these `KINDS`, such as send,recv")
	flags.StringArrayVar(&f.Positions, "pos", nil, "only events at this `POSITION`: file or file:line")
	flags.BoolVar(&f.Foreign, "foreign", false, "only events whose other party is uninstrumented, in doubt or lost")
	flags.BoolVar(&f.Logged, "logged", false, "only receives whose message the logging policy picked, with its value")
	addUnfoldFlag(command, &f.Unfold)
	flags.IntVar(&f.Limit, "limit", 0, "stop after `N` events")
	window := func(name, usage string, since, until []string) {
		flags.Func(name, usage, func(value string) error {
			for _, prefix := range since {
				f.Since = append(f.Since, prefix+value)
			}
			for _, prefix := range until {
				f.Until = append(f.Until, prefix+value)
			}
			return nil
		})
	}
	window("since", "only events beyond this `CUT` or time", []string{""}, nil)
	window("until", "only events before this `CUT` or time", nil, []string{""})
	window("before", "only events that happen before this `EVENT`", nil, []string{cuts.Reset + ":"})
	window("after", "only this `EVENT` and those that it happens before", []string{cuts.Without + ":"}, nil)
	window("concurrent", "only events concurrent with this `EVENT`", []string{cuts.Reset + ":"}, []string{cuts.Without + ":"})
	f.Cuts = func(run *history.Run) filter.Resolver {
		resolver := cuts.Resolver{Run: run}
		return resolver.Resolve
	}
}
