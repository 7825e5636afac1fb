package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/base/job"
)

// settings are those that have a flag. It reaches the recorded program as a variable of its environment.
var settings = slices.DeleteFunc(job.Table(), func(s job.Setting) bool { return s.Flag == "" })

// A recording is what the user has asked to be recorded beside the events.
type recording struct{ flags *pflag.FlagSet }

func addSettingFlags(command *cobra.Command) recording {
	for _, s := range settings {
		command.Flags().String(s.Flag, "", s.Usage)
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
		if flag == "--"+s.Flag {
			others := func(value string) bool { return !strings.HasPrefix(value, begun) }
			return slices.DeleteFunc(slices.Clone(s.Values), others), cobra.ShellCompDirectiveNoFileComp
		}
	}
	return nil, cobra.ShellCompDirectiveDefault
}

// export checks each setting, whether flag or variable, and puts it in the environment that programs inherit.
func (r recording) export() error {
	for _, s := range settings {
		source, value := s.Variable, os.Getenv(s.Variable)
		if flag := r.flags.Lookup(s.Flag); flag.Changed {
			source, value = "--"+s.Flag, flag.Value.String()
		} else if value == "" {
			continue
		}
		if err := s.Check(value); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		if err := os.Setenv(s.Variable, value); err != nil {
			return err
		}
	}
	return nil
}

// remark says why the run in dir has no snapshot, if some were asked for.
func (recording) remark(dir string) {
	every := os.Getenv(job.SnapshotEveryVariable)
	switch {
	case every == "" && os.Getenv(job.SnapshotVariable) == "" || !snapshots.NoneIn(dir):
	case every == "":
		fmt.Fprintln(os.Stderr, "ddgen: no snapshot was taken: --snapshot only chooses the algorithm; add --snapshot-every MESSAGES or a //ddgen:snapshot comment")
	default:
		fmt.Fprintf(os.Stderr, "ddgen: no snapshot was taken: the program ended first; try less than --snapshot-every %s\n", every)
	}
}
