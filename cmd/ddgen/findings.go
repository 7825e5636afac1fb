package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/logging/trace"
)

// quickBytes is how much of a run that passed is analysed unasked.
const quickBytes = 16 << 20

// A reporter tells the user of a run that has just been made.
type reporter struct {
	destination *launch.Destination
	failOnLeak  bool
}

func addReportFlags(command *cobra.Command, destination *launch.Destination) *reporter {
	r := &reporter{destination: destination}
	command.Flags().BoolVar(&r.failOnLeak, "fail-on-leak", false, "exit with status 1 if a run that passed leaves goroutines blocked for good")
	return r
}

// finish ends the run in dir and prints its findings. It returns the command's outcome, which only a leak can change.
func (r *reporter) finish(dir string, outcome error) error {
	if !r.destination.Close(dir) {
		return outcome
	}
	name := cmp.Or(r.destination.Out, filepath.Base(dir))
	defer fmt.Fprintf(os.Stderr, "ddgen: recorded; to see the run: ddgen show %s\n", shellWord(name))
	passed := outcome == nil || errors.Is(outcome, exitStatus(0))
	traces, err := trace.List(dir)
	all := len(traces)
	if passed && !r.failOnLeak {
		quick := quickest(traces)
		if left := len(traces) - len(quick); left > 0 {
			fmt.Fprintf(os.Stderr, "ddgen: %s not searched for leaks and near misses; 'ddgen show' does that\n", display.Count(left, "large trace"))
		}
		traces = quick
	}
	report := new(findings.Report)
	if len(traces) > 0 {
		report, err = printFindings(dir, traces, name, passed)
	}
	if r.destination.Out == "" && err == nil {
		markRun(dir, report, passed, len(traces) == all)
	}
	mayFail := passed && r.failOnLeak
	var leaks []findings.Finding
	if err == nil && mayFail {
		leaks, err = report.Leaks()
	}
	switch {
	case err != nil && mayFail:
		return fmt.Errorf("cannot look for leaks: %s", display.Clean(err.Error()))
	case err != nil:
		fmt.Fprintf(os.Stderr, "ddgen: warning: cannot look for findings: %s\n", display.Clean(err.Error()))
	case len(leaks) > 0:
		return exitStatus(1)
	}
	return outcome
}

// markRun tells the store how long a run is worth keeping. One with no mark has failed.
func markRun(dir string, report *findings.Report, passed, searchedAll bool) {
	if len(report.Findings) > 0 {
		store.SetReported(dir)
	}
	if passed && searchedAll && len(report.Findings) == 0 {
		store.SetOutcome(dir, store.Passed)
	} else if passed {
		store.SetOutcome(dir, store.MayLeak)
	}
}

// quickest returns the smallest traces, up to quickBytes in all.
func quickest(traces []string) []string {
	sizes := map[string]int64{}
	for _, path := range traces {
		if info, err := os.Stat(path); err == nil { // an error comes up again when it is opened
			sizes[path] = info.Size()
		}
	}
	traces = slices.SortedFunc(slices.Values(traces), func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
	var total int64
	for i, path := range traces {
		total += sizes[path]
		if total > quickBytes {
			return traces[:i]
		}
	}
	return traces
}

// printFindings prints the findings of some traces to stderr, where they cannot break the stream of go test -json.
func printFindings(dir string, traces []string, name string, passed bool) (*findings.Report, error) {
	run, err := history.OpenTraces(dir, traces)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	report, err := findings.Of(run, findings.Options{})
	if err != nil {
		return nil, err
	}
	if passed { // these can only be a child's, whose parent's trace was left out
		report.Findings = slices.DeleteFunc(report.Findings, func(f findings.Finding) bool {
			return f.Kind == findings.Panic || f.Kind == findings.Exit
		})
	}
	style := reportStyle(os.Stderr, name)
	style.Brief = true
	return report, report.WriteText(os.Stderr, style)
}

// reportStyle returns how to print to w the findings of the run that commands know by name.
func reportStyle(w io.Writer, name string) findings.Style {
	return findings.Style{Color: findings.WantsColor(w), Replay: "ddgen replay " + shellWord(name)}
}

// runName returns a RUN argument for an open run, which args may have named.
func runName(args []string, run *history.Run) string {
	if len(args) > 0 {
		return args[0]
	}
	if stored, err := store.Dir(); err == nil && filepath.Dir(run.Path) == stored {
		return filepath.Base(run.Path)
	}
	return run.Path
}
