package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/analysis/suggest"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/match"
)

const matchHelp = `Match holds a run against a model of what the program should do, and prints the
match as a tree whose leaves are source lines. If the run differs, it says how far
the model got, which goroutines differ, what was expected and what was found, and
exits with status 1. A model looks like this:

  behavior Job = recv jobs; send results    // a pattern over one goroutine's events

  model Pool {
      main: go worker+
      for Round {                           // an abstract event, repeated
          main: send jobs+; recv results+
          some worker: Job+                 // all, each, some, any, or a count
      }
      main: close jobs
      require worker: send results          // at least one of them does that
  }

  assert Round: precedes(previous, this)
  partition Round by len(Job)

--suggest prints a first model from one or more good runs. A comment such as
//ddgen:mark merged size in the program adds the event "mark merged".

A PATH names an abstract event, as in Round[3] or Round[last].Job[main.7][1].
--cut saves the moment before or after one in the run, for 'ddgen debug' and
'ddgen cuts'. A failed match saves the cut "mismatch".

The status is 3 if a part of the run is missing and nothing in the rest is wrong.

` + runHelp

// matchOptions are the flags of ddgen match.
type matchOptions struct {
	match.Questions
	asJSON, all, suggest bool
	partitions           []string
}

func newMatchCommand() *cobra.Command {
	var options matchOptions
	command := &cobra.Command{
		Use:   "match [flags] MODEL [RUN]\n  ddgen match --suggest [RUN…]",
		Short: "Hold a run against a model of what it should do",
		Long:  matchHelp,
		Example: `  ddgen match --suggest > pool.model
  ddgen match pool.model
  ddgen match pool.model --partition 'Job by goroutine' --relate 'Round[1] Round[2]'
  ddgen match pool.model --cut 'before Round[3]'`,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case options.suggest:
				return suggestModel(command, args)
			case len(args) == 0 || len(args) > 2:
				return errors.New("match takes a model file and perhaps a run; 'ddgen match --suggest' writes a first model")
			}
			options.ModelPath = args[0]
			return cleanError(options.match(command, args[1:]))
		},
	}
	flags := command.Flags()
	flags.BoolVar(&options.suggest, "suggest", false, "print a model that the runs match")
	flags.BoolVar(&options.asJSON, "json", false, "print one JSON object")
	flags.BoolVar(&options.all, "all", false, "print all of the folded tree and every group of goroutines")
	flags.StringArrayVar(&options.Cuts, "cut", nil, "save this `MOMENT` as a cut: 'before PATH' or 'after PATH'")
	flags.StringArrayVar(&options.partitions, "partition", nil, "also print this `PARTITION`: 'NAME by EXPRESSION'")
	flags.StringArrayVar(&options.Relations, "relate", nil, "also say how two abstract events stand to each other: '`PATH PATH`'")
	addConsentFlags(command, &options.Consent)
	for _, other := range []string{"json", "all", "cut", "partition", "relate"} {
		command.MarkFlagsMutuallyExclusive("suggest", other)
	}
	return command
}

func (o *matchOptions) match(command *cobra.Command, args []string) error {
	path := o.ModelPath
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; the model file comes first, and then the run", path)
	}
	file, err := model.Read(path)
	if err != nil {
		return err
	}
	for _, text := range o.partitions {
		if err := file.AddPartition("--partition", text); err != nil {
			return err
		}
	}
	return withRun(command, args, func(run *history.Run, _ string) error {
		match.SpareMemory()
		answer, err := match.Ask(run, file, o.Questions, noteTo(command))
		if err != nil {
			return err
		}
		if o.asJSON {
			err = display.WriteJSON(command.OutOrStdout(), answer)
		} else {
			err = answer.WriteText(command.OutOrStdout(), o.all)
		}
		switch {
		case err != nil || answer.Matched:
			return err
		case answer.Unknown:
			return exitStatus(statusUnknown)
		}
		return exitStatus(1)
	})
}

// suggestModel prints a model of the named runs, or of the latest.
func suggestModel(command *cobra.Command, names []string) error {
	var sampler suggest.Sampler
	for i := range max(len(names), 1) {
		err := withRun(command, names[i:], func(run *history.Run, _ string) error {
			for _, p := range run.Processes {
				if doubt := suggest.Doubt(p); doubt != "" {
					noteTo(command)("warning: %s %s", display.Clean(p.ID), doubt)
				}
			}
			return sampler.Add(run)
		})
		if err != nil {
			return err
		}
	}
	_, err := io.WriteString(command.OutOrStdout(), sampler.Model())
	return err
}
