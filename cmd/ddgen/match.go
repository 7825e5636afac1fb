package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/analysis/model"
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

RUN is a run's folder, one trace, or the name of a stored run. It defaults to the latest.`

// matchOptions are the flags of ddgen match.
type matchOptions struct {
	asJSON, all, suggest        bool
	cuts, partitions, relations []string
}

// A matchAnswer is the output of ddgen match --json.
type matchAnswer struct {
	*match.Report
	Relations []matchRelation `json:"relations"`
	Cuts      []matchCut      `json:"cuts"`
}

type matchRelation struct {
	First  string `json:"first"`
	Second string `json:"second"`
	match.Comparison
}

type matchCut struct {
	Name   string            `json:"name"`
	Moment string            `json:"moment"`
	Cut    map[string]uint64 `json:"cut"`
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
			err := options.match(command, args[0], args[1:])
			if _, isStatus := errors.AsType[exitStatus](err); err != nil && !isStatus {
				return errors.New(display.Clean(err.Error()))
			}
			return err
		},
	}
	flags := command.Flags()
	flags.BoolVar(&options.suggest, "suggest", false, "print a model that the runs match")
	flags.BoolVar(&options.asJSON, "json", false, "print one JSON object")
	flags.BoolVar(&options.all, "all", false, "print all of the folded tree and every group of goroutines")
	flags.StringArrayVar(&options.cuts, "cut", nil, "save this `MOMENT` as a cut: 'before PATH' or 'after PATH'")
	flags.StringArrayVar(&options.partitions, "partition", nil, "also print this `PARTITION`: 'NAME by EXPRESSION'")
	flags.StringArrayVar(&options.relations, "relate", nil, "also say how two abstract events stand to each other: '`PATH PATH`'")
	addTrustFlag(command)
	for _, other := range []string{"json", "all", "cut", "partition", "relate"} {
		command.MarkFlagsMutuallyExclusive("suggest", other)
	}
	return command
}

func (o *matchOptions) match(command *cobra.Command, path string, args []string) error {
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
	run, err := openRun(command, args)
	if err != nil {
		return err
	}
	defer run.Close()
	match.SpareMemory()
	result, err := match.Run(run, file)
	if err != nil {
		return err
	}
	answer := matchAnswer{Relations: []matchRelation{}, Cuts: []matchCut{}}
	answer.Report, err = result.Report()
	if err != nil {
		return err
	}
	for _, paths := range o.relations {
		if err := answer.relate(result, paths); err != nil {
			return fmt.Errorf("--relate: %w", err)
		}
	}
	for _, moment := range o.cuts {
		if err := answer.saveCut(run, result, path, moment); err != nil {
			return fmt.Errorf("--cut: %w", err)
		}
	}
	// A run that cannot be written to can still be matched.
	if err := answer.saveCut(run, result, path, match.MismatchCut); err != nil && !errors.Is(err, match.ErrNoMismatch) {
		fmt.Fprintf(command.ErrOrStderr(), "ddgen: warning: %s\n", display.Clean(err.Error()))
	}
	if err := o.write(command.OutOrStdout(), result, answer); err != nil || answer.Matched {
		return err
	} else if answer.Unknown {
		return exitStatus(statusUnknown)
	}
	return exitStatus(1)
}

func (a *matchAnswer) relate(result *match.Result, paths string) error {
	words := strings.Fields(paths)
	if len(words) != 2 {
		return fmt.Errorf("expected two paths with a space between, as in 'Round[1] Round[2]', found %q", paths)
	}
	first, err := result.Find(words[0])
	if err != nil {
		return err
	}
	second, err := result.Find(words[1])
	if err != nil {
		return err
	}
	comparison, err := result.Relate(first, second)
	a.Relations = append(a.Relations, matchRelation{words[0], words[1], comparison})
	return err
}

var notInCutName = regexp.MustCompile(`[^a-z0-9_]+`)

// saveCut saves "before Round[3]" as before-round-3.
func (a *matchAnswer) saveCut(run *history.Run, result *match.Result, modelPath, moment string) error {
	name := notInCutName.ReplaceAllString(strings.ToLower(moment), "-")
	name = strings.Trim(name[:min(len(name), 100)], "-")
	for _, saved := range a.Cuts {
		if saved.Moment == moment {
			return nil
		} else if saved.Name == name {
			return fmt.Errorf("%q and %q would both be saved as %s; save one at a time", saved.Moment, moment, name)
		}
	}
	cut, err := result.Cut(moment)
	if err == nil {
		err = cuts.Save(run, cuts.Saved{Name: name, About: moment + ", of " + modelPath, Cut: cut})
	}
	if err == nil {
		a.Cuts = append(a.Cuts, matchCut{name, moment, cut.ByID()})
	}
	return err
}

func (o *matchOptions) write(w io.Writer, result *match.Result, answer matchAnswer) error {
	if o.asJSON {
		text, err := display.JSON(answer)
		if err == nil {
			_, err = fmt.Fprintf(w, "%s\n", text)
		}
		return err
	}
	err := answer.WriteText(w, o.all)
	for _, r := range answer.Relations {
		fmt.Fprintln(w)
		err = errors.Join(err, result.WriteComparison(w, r.First, r.Second, r.Comparison))
	}
	for k, saved := range answer.Cuts {
		if k == 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "saved the cut %s, at which 'ddgen debug' can stop\n", saved.Name)
	}
	return err
}
