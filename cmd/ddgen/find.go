package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/predicate"
	"github.com/ddgen/ddgen/internal/ui/report/findreport"
)

// A findQuery is one use of the find command.
type findQuery struct {
	predicate.Options
	asJSON, all, definitely bool
	file, since, save       string
}

const findHelp = `Find looks for a global state in which PREDICATE holds, among all the states that the
run's events allow, and not only those that it happened to pass through. It answers

  possibly      it holds in some consistent cut, which is printed and saved as a witness
  definitely    it comes to hold in every order in which the events could have happened

A predicate is a Go expression, with Go's meaning, and with quantifiers over goroutines and messages:

  balance < 0                                  a variable, of any one goroutine
  main.total > 10 && worker[0].busy            variables of the goroutines that run a function
  count(worker, .within("write")) > 1          any, all, none, one, count, sum, filter, map
  sum(teller, .cash) + sum(transit, .value)    transit is the messages on their way
  before(did("close", "jobs"), did("send"))    an event happens before another

A goroutine answers to at("main.go:12"), did(KIND[, NAME]), will(KIND[, NAME]), times(KIND[, NAME]),
holds(LOCK), within(FUNCTION), call(FUNCTION), latest(), next(), started(), ended(), events(), id(),
func() and process(). Calls are in a run that was recorded with --calls.

Variables and the values of messages are read by replaying the program, once. That changes
nothing outside it, unless you give --live. If the replay differs from the recording, find fails.

The exit status is 0 for yes, 1 for no, and 3 if a budget ran out or values are missing.
` + runHelp

func newFindCommand() *cobra.Command {
	q := new(findQuery)
	command := &cobra.Command{
		Use:     "find [flags] (PREDICATE | --file FILE) [RUN]",
		Short:   "Find a global state in which a predicate holds",
		Long:    findHelp,
		Example: "  ddgen run --calls write . && ddgen find 'count(clerk, .within(\"write\")) > 1'\n  ddgen find --save overdrawn 'balance < 0'",
		RunE: func(command *cobra.Command, args []string) error {
			p, args, err := q.parse(command, args)
			if err != nil {
				return err
			}
			return withRun(command, args, func(run *history.Run, name string) error { return q.answer(command, p, run, name) })
		},
	}
	command.DisableFlagsInUseLine = true
	flags := command.Flags()
	flags.StringVar(&q.file, "file", "", "read the predicate from `FILE`, or from the standard input if that is -")
	flags.BoolVar(&q.definitely, "definitely", false, "let that question decide the exit status, and give it the whole budget rather than a tenth")
	flags.StringVar(&q.since, "since", "", "search only from this `CUT` on; see 'ddgen cuts --help'")
	flags.StringVar(&q.save, "save", "witness", "save the witness in the run under this `NAME`; an empty one saves nothing")
	flags.DurationVar(&q.Budget, "budget", predicate.DefaultBudget, "give up a search after this `DURATION`")
	flags.Uint64Var(&q.Cuts, "max-cuts", predicate.DefaultCuts, "give up a search after `N` cuts")
	flags.BoolVar(&q.NoReplay, "no-replay", false, "never run the program, and use only the values that are kept with the run")
	flags.BoolVar(&q.asJSON, "json", false, "print a JSON object")
	flags.BoolVar(&q.all, "all", false, "shorten no value and no list")
	addConsentFlags(command, &q.Consent)
	return command
}

// parse returns the predicate, and the arguments that are left.
func (q *findQuery) parse(command *cobra.Command, args []string) (p *predicate.Predicate, rest []string, err error) {
	var text string
	switch {
	case q.Budget <= 0 || q.Cuts == 0:
		return nil, nil, errors.New("--budget and --max-cuts must be more than zero")
	case q.file == "" && len(args) == 0:
		return nil, nil, errors.New("give a predicate, as in: ddgen find 'balance < 0'; see 'ddgen find --help'")
	case q.file == "":
		text, args = args[0], args[1:]
	default:
		text, err = predicate.ReadText(q.file, command.InOrStdin())
		if err != nil {
			return nil, nil, fmt.Errorf("--file: %w", err)
		}
	}
	if len(args) > 1 {
		return nil, nil, errors.New("too many arguments; put the whole predicate in single quotes, and then at most a run")
	}
	if q.save != "" {
		if err := cuts.CheckName(q.save); err != nil {
			return nil, nil, fmt.Errorf("--save: %w", err)
		}
	}
	p, err = predicate.Parse(text)
	return p, args, q.locate(err)
}

// locate makes a fault in the predicate name its file.
func (q *findQuery) locate(err error) error {
	if fault, ok := errors.AsType[*predicate.Error](err); ok && q.file != "" && q.file != "-" {
		fault.File = display.Clean(q.file)
	}
	return err
}

func (q *findQuery) answer(command *cobra.Command, p *predicate.Predicate, run *history.Run, name string) (err error) {
	q.Note = noteTo(command)
	if q.since != "" {
		q.From, err = cuts.Resolve(run, q.since)
		if err != nil {
			return fmt.Errorf("--since: %w", cleanError(err))
		}
	}
	result, err := p.Find(run, q.Options, q.definitely)
	if err != nil {
		return q.locate(err)
	}
	if result.Witness != nil && !result.Unreachable && q.save != "" {
		switch err := cuts.Save(run, cuts.Saved{Name: q.save, About: p.String(), Cut: result.Witness}); {
		case err == nil:
			result.Name = q.save
		case command.Flags().Changed("save"):
			return err
		default:
			q.Note("warning: %v", err)
		}
	}
	if q.asJSON {
		err = findreport.WriteJSON(command.OutOrStdout(), result)
	} else {
		err = findreport.WriteText(command.OutOrStdout(), result, display.ShellWord(name), q.all)
	}
	if err != nil {
		return err
	}
	deciding := result.Possibly
	if q.definitely {
		deciding = result.Definitely
	}
	if deciding.RanOut {
		q.Note("to search further, raise --budget or --max-cuts, or name fewer goroutines")
	}
	return [...]exitStatus{predicate.Yes: 0, predicate.No: 1, predicate.Unknown: statusUnknown}[deciding.Verdict]
}
