package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
)

func newReplayCommand() *cobra.Command {
	options := rerun.Options{Streams: launch.Inherited()}
	var process string
	var part part
	command := &cobra.Command{
		Use:   "replay [flags] [RUN]",
		Short: "Execute a program or its tests again as they were recorded",
		Long: `Replay runs the binary that is kept with a run, with the recorded arguments and
standard input, and makes it repeat every recorded event. It does not wait out sleeps.
The program really runs: it writes its files and opens its connections again.

With --from or --only it restores loops from their checkpoints and leaves out what it can,
with the output of that. The first time, it may replay the whole run silently to index it.

The exit status is the program's, or 125 if it does anything else than was recorded.
RUN is a run's folder, one trace, or the name of a stored run. It defaults to the latest.`,
		Example: "  ddgen replay\n  ddgen replay --from 90\n  ddgen replay --only server\n  ddgen build -o /tmp/edited . && ddgen replay --binary /tmp/edited /tmp/run",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if options.Timeout < 0 {
				return errors.New("--timeout must not be negative")
			}
			run, err := openRun(command, args)
			if err != nil {
				return err
			}
			defer run.Close()
			processes, err := part.choose(run, process)
			if err != nil {
				return err
			}
			if options.Binary != "" && len(processes) > 1 {
				return errors.New("--binary needs --process, as the run has several; 'ddgen show' lists them")
			}
			options.Note = func(format string, args ...any) {
				fmt.Fprintf(command.ErrOrStderr(), "ddgen: "+format+"\n", args...)
			}
			status := 0
			for _, p := range processes {
				if len(processes) > 1 {
					options.Note("replaying %s", display.Clean(p.ID))
				}
				exit, err := part.replay(run, p, options)
				if err != nil {
					return err
				}
				status = cmp.Or(status, exit.Status)
				if exit.Signal != "" {
					break
				}
			}
			return exitStatus(status)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Binary, "binary", "", "run the edited build in `FILE` in place of the recorded one")
	flags.StringVar(&process, "process", "", "replay only the process with this `ID`")
	flags.StringVar(&options.Stdin, "stdin", "", "give `FILE` to uninstrumented code that reads the standard input")
	flags.DurationVar(&options.Timeout, "timeout", 0, "give up when nothing has happened for this `DURATION` (default 5s, or more if the recording had long pauses)")
	flags.BoolVar(&options.RealTime, "real-time", false, "let sleeps and timers take as long as they did, for uninstrumented code that needs the time")
	part.addFlags(command)
	addTrustFlag(command)
	return command
}
