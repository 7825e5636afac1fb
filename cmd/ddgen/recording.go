package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/runtime/epoch"
	"github.com/ddgen/ddgen/logging"
	"github.com/ddgen/ddgen/snapshot/algorithm"
)

const (
	snapshotVariable      = "DDGEN_SNAPSHOT"
	snapshotEveryVariable = "DDGEN_SNAPSHOT_EVERY"
	clockVariable         = "DDGEN_CLOCK"
)

// A setting is a flag that reaches the recorded program as a variable of its environment.
type setting struct {
	flag, variable, usage string
	values                []string // for shell completion
	check                 func(string) error
}

var clocks = []string{"lamport", "vector"}

var settings = []setting{
	{
		flag: "snapshot", variable: snapshotVariable, values: algorithm.Names(), check: algorithm.Check,
		usage: "take snapshots with this `ALGORITHM`: " + strings.Join(algorithm.Names(), ", ") + " (default morgan)",
	},
	{
		flag: "snapshot-every", variable: snapshotEveryVariable, check: checkMessages,
		usage: "take a snapshot each time that so many `MESSAGES` have been sent",
	},
	{
		flag: "clock", variable: clockVariable, values: clocks, check: checkClock,
		usage: "stamp messages with this `CLOCK`: lamport or vector (default lamport)",
	},
	{
		flag: "checkpoint-every", variable: epoch.EveryVariable, check: checkWith(epoch.ParseEvery),
		usage: "begin an epoch, in which loops take checkpoints, after so many `MESSAGES`; 0 for never (default " + strconv.Itoa(epoch.DefaultEvery) + ")",
	},
	{
		flag: "log", variable: epoch.PolicyVariable, values: logging.Policies(), check: checkWith(logging.ParsePolicy),
		usage: "log the messages that this `POLICY` picks: epoch, domino, bounded[:INTERVALS], all, none (default epoch)",
	},
	{
		flag: "values", variable: epoch.ValuesVariable, values: []string{"flat", "none"}, check: checkWith(epoch.ParseValues),
		usage: "keep these `VALUES` of logged messages and checkpoints in the trace: flat or none (default flat)",
	},
	{
		flag: "max-size", variable: epoch.MaxSizeVariable, check: checkWith(epoch.ParseSize),
		usage: "keep each trace within this `SIZE`, such as 500MB, by dropping its oldest epochs",
	},
	{
		flag: "stop-at-size", variable: epoch.StopAtSizeVariable, check: checkWith(epoch.ParseSize),
		usage: "stop recording a process when its trace has this `SIZE`; 0 for never (default 1GiB, unless --max-size is given)",
	},
}

func checkWith[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

func checkMessages(text string) error {
	if count, err := strconv.ParseInt(text, 10, 64); err != nil || count < 1 || text[0] == '+' {
		return fmt.Errorf("%q is no number of messages; give a whole number from 1 up, such as 1000", text)
	}
	return nil
}

func checkClock(name string) error {
	if !slices.Contains(clocks, name) {
		return fmt.Errorf("%q is no clock; there are %s", name, strings.Join(clocks, ", "))
	}
	return nil
}

// A recording is what the user has asked to be recorded beside the events.
type recording struct{ flags *pflag.FlagSet }

func addSettingFlags(command *cobra.Command) recording {
	for _, s := range settings {
		command.Flags().String(s.flag, "", s.usage)
	}
	command.ValidArgsFunction = completeSetting
	return recording{command.Flags()}
}

// completeSetting does what cobra does only for commands whose flags it parses.
func completeSetting(_ *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
	flag, begun, joined := strings.Cut(word, "=")
	if !joined && len(args) > 0 {
		flag, begun = args[len(args)-1], word
	}
	for _, s := range settings {
		if flag == "--"+s.flag {
			others := func(value string) bool { return !strings.HasPrefix(value, begun) }
			return slices.DeleteFunc(slices.Clone(s.values), others), cobra.ShellCompDirectiveNoFileComp
		}
	}
	return nil, cobra.ShellCompDirectiveDefault
}

// export checks each setting, whether flag or variable, and puts it in the environment that programs inherit.
func (r recording) export() error {
	for _, s := range settings {
		source, value := s.variable, os.Getenv(s.variable)
		if flag := r.flags.Lookup(s.flag); flag.Changed {
			source, value = "--"+s.flag, flag.Value.String()
		} else if value == "" {
			continue
		}
		if err := s.check(value); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		if err := os.Setenv(s.variable, value); err != nil {
			return err
		}
	}
	return nil
}

// remark says why the run in dir has no snapshot, if some were asked for.
func (recording) remark(dir string) {
	every := os.Getenv(snapshotEveryVariable)
	switch {
	case every == "" && os.Getenv(snapshotVariable) == "" || !snapshots.NoneIn(dir):
	case every == "":
		fmt.Fprintln(os.Stderr, "ddgen: no snapshot was taken: --snapshot only chooses the algorithm; add --snapshot-every MESSAGES or a //ddgen:snapshot comment")
	default:
		fmt.Fprintf(os.Stderr, "ddgen: no snapshot was taken: the program ended first; try less than --snapshot-every %s\n", every)
	}
}
