package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/seek"
)

func newReplayCommand() *cobra.Command {
	var options seek.Options
	var part seek.Part
	command := &cobra.Command{
		Use:   "replay [flags] [RUN]",
		Short: "Execute a program or its tests again as they were recorded",
		Long: `Replay runs the binary that is kept with a run, with the recorded arguments and
standard input, and makes it repeat every recorded event. It does not wait out sleeps.

The recording answers all that the program asks of the system, and what it puts out is
compared. It writes no file, sends nothing and starts no child; it only prints. With --live
it really uses files and children. A run that lacks some of its input needs that flag.

With --from or --only it restores loops from their checkpoints and leaves out what it can,
with the output of that. The first time, it may replay the whole run silently to index it.

The exit status is the program's, or 125 if it does anything else than was recorded.
` + runHelp,
		Example: "  ddgen replay\n  ddgen replay --from 90\n  ddgen replay --only server\n  ddgen build -o /tmp/edited . && ddgen replay --binary /tmp/edited /tmp/run",
	}
	command.Annotations = map[string]string{scansItself: "yes"}
	flags := command.Flags()
	flags.StringVar(&options.Binary, "binary", "", "run the edited build in `FILE` in place of the recorded one")
	flags.StringVar(&part.Process, "process", "", "replay only the process with this `ID`")
	flags.StringVar(&options.Stdin, "stdin", "", "with --live, give `FILE` to uninstrumented code that reads the standard input")
	flags.DurationVar(&options.Timeout, "timeout", 0, "give up when nothing has happened for this `DURATION` (default 5s, or more if the recording had long pauses)")
	flags.BoolVar(&options.RealTime, "real-time", false, "let sleeps and timers take as long as they did, for uninstrumented code that needs the time")
	from := flags.Uint64("from", 0, "restore checkpoints, and execute only what the events from this `EPOCH` on need")
	only := flags.String("only", "", "execute this `GOROUTINE` alone, against its recorded input")
	flags.StringSliceVar(&part.Pure, "pure", nil, "take calls into these `PACKAGES` (path or path/...) to change nothing but their arguments")
	flags.BoolVar(&options.NoIndex, "no-index", false, "do with the trace alone: neither make nor use an index")
	addConsentFlags(command, &options.Consent)
	command.PreRunE = func(*cobra.Command, []string) error {
		if options.Timeout < 0 {
			return errors.New("--timeout must not be negative")
		}
		return nil
	}
	return readsRun(command, func(run *history.Run, _ string) error {
		if flags.Changed("from") {
			part.From = from
		}
		if flags.Changed("only") {
			part.Only = only
		}
		noteUnusedStdin(command, options.Consent)
		options.Streams, options.Note, options.Progress = launch.Inherited(), noteTo(command), command.ErrOrStderr()
		status, err := part.Replay(run, options)
		return cmp.Or(err, error(exitStatus(status)))
	})
}
