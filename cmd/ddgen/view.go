package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/query/match"
	"github.com/ddgen/ddgen/internal/ui/viewer"
)

func newViewCommand() *cobra.Command {
	var options viewer.Options
	var file *model.File
	command := &cobra.Command{
		Use:   "view [flags] [RUN]",
		Short: "Look at a run in the browser",
		Long: `View serves a page about a run on loopback, prints its address and opens it. The page has the
space-time diagram with its messages, snapshots and checkpoints, the run's findings, and graphs
of its message flow, its groups and its stuck goroutines. Press ? there for the keys.

It needs no network, and serves until it is interrupted. The address holds a secret: whoever
has it can read the run. 'ddgen export --format html' writes the same page as one file, without
the program's values.

` + runHelp,
		Example: "  ddgen view\n  ddgen view --at main.2@7\n  ddgen view --model pool.model\n  ddgen view --no-open --port 7070 --goroutine worker",
	}
	flags := command.Flags()
	flags.StringVar(&options.At, "at", "", "open at this `EVENT`, in place of the first finding")
	flags.String("model", "", "also show how the run matches the model in this `FILE`")
	port := flags.Uint16("port", 0, "serve on this `PORT` of 127.0.0.1; by default, on any that is free")
	noOpen := flags.Bool("no-open", false, "only print the address")
	noReplay := flags.Bool("no-replay", false, "never run the program, and so offer no values that only a replay can read")
	addFilterFlags(command, &options.Filter)
	addConsentFlags(command, &options.Consent)
	command.PreRunE = func(*cobra.Command, []string) (err error) {
		file, err = readModelFlag(command)
		return err
	}
	return readsRun(command, func(run *history.Run, name string) (err error) {
		options.Match, err = viewer.NewMatch(run, file, match.Options{Consent: options.Consent})
		if err != nil {
			return cleanError(err)
		}
		options.Name, options.Replay = name, !*noReplay
		options.Warn = func(text string) { noteTo(command)("%s", text) }
		return viewer.Serve(command.Context(), run, options, *port, func(url string) error {
			if _, err := fmt.Fprintln(command.OutOrStdout(), url); err != nil {
				return err
			}
			options.Warn("serving until interrupted")
			if !*noOpen && term.IsTerminal(int(os.Stdout.Fd())) {
				viewer.OpenBrowser(url)
			}
			return nil
		})
	})
}

// readModelFlag reads the file that --model names. It returns nil if the flag is not given.
func readModelFlag(command *cobra.Command) (*model.File, error) {
	flag := command.Flags().Lookup("model")
	if !flag.Changed {
		return nil, nil
	}
	file, err := model.Read(flag.Value.String())
	return file, cleanError(err)
}
