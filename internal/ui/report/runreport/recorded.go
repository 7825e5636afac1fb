// Package runreport tells the user of runs as a whole: the findings of one that has just been recorded, and the list of the stored ones.
package runreport

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/logging/trace"
)

// quickBytes bounds the traces of a passing run that are searched for findings without the user asking.
// An HTTP request takes about 3 KB with what its libraries do.
const quickBytes = 64 << 20

// A Recording is a run that has just been made.
type Recording struct {
	launch.Destination
	Dir        string // that the destination has opened
	Passed     bool
	FailOnLeak bool
}

// Finish ends the run, prints its findings to w, and tells the store how long it is worth keeping.
// Only for a run that passed under FailOnLeak does it report a leak, or an error if it cannot look for one.
func (r Recording) Finish(w io.Writer) (leaked bool, err error) {
	if !r.Close(r.Dir) {
		return false, nil
	}
	name := cmp.Or(r.Out, filepath.Base(r.Dir))
	defer fmt.Fprintf(w, "ddgen: recorded; to see the run: ddgen show %s\n", display.ShellWord(name))
	all, err := trace.List(r.Dir)
	searched := all
	if r.Passed && !r.FailOnLeak {
		searched = smallest(all, quickBytes)
		if left := len(all) - len(searched); left > 0 {
			fmt.Fprintf(w, "ddgen: %s not searched for leaks and near misses; 'ddgen show' does that\n", display.Count(left, "large trace"))
		}
	}
	report := new(findings.Report)
	if len(searched) > 0 {
		report, err = r.writeFindings(w, searched, name)
	}
	if r.Out == "" && err == nil {
		r.mark(report, len(searched) == len(all))
	}
	mayFail := r.Passed && r.FailOnLeak
	var leaks []findings.Finding
	if err == nil && mayFail {
		leaks, err = report.Leaks()
	}
	switch {
	case err != nil && mayFail:
		return false, fmt.Errorf("cannot look for leaks: %s", display.Clean(err.Error()))
	case err != nil:
		fmt.Fprintf(w, "ddgen: warning: cannot look for findings: %s\n", display.Clean(err.Error()))
	}
	return len(leaks) > 0, nil
}

// mark gives the stored run its outcome. A run with no mark counts as failed.
func (r Recording) mark(report *findings.Report, searchedAll bool) {
	if len(report.Findings) > 0 {
		launch.Store().SetReported(r.Dir)
	}
	if r.Passed && searchedAll && len(report.Findings) == 0 {
		store.SetOutcome(r.Dir, store.Passed)
	} else if r.Passed {
		store.SetOutcome(r.Dir, store.MayLeak)
	}
}

// smallest returns the smallest traces, up to limit bytes in all.
func smallest(traces []string, limit int64) []string {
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
		if total > limit {
			return traces[:i]
		}
	}
	return traces
}

func (r Recording) writeFindings(w io.Writer, traces []string, name string) (*findings.Report, error) {
	run, err := history.OpenTraces(r.Dir, traces)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	report, err := findings.Of(run, findings.Options{})
	if err != nil {
		return nil, err
	}
	if r.Passed { // these can only be a child's, whose parent's trace was left out
		report.Findings = slices.DeleteFunc(report.Findings, func(f findings.Finding) bool {
			return f.Kind == findings.Panic || f.Kind == findings.Exit
		})
	}
	style := Style(w, run, name)
	style.Brief = true
	return report, report.WriteText(w, style)
}

// Style returns how to print to w the findings of the run that commands know by name.
func Style(w io.Writer, run *history.Run, name string) findings.Style {
	return findings.Style{Color: display.WantsColor(w), Replay: rerun.Command(name, rerun.NeedsLive(run))}
}

// ExplainNoSnapshot says why the run in dir has no snapshot, if some were asked for.
func ExplainNoSnapshot(w io.Writer, dir string) {
	every := os.Getenv(job.SnapshotEveryVariable)
	switch {
	case every == "" && os.Getenv(job.SnapshotVariable) == "" || !snapshots.NoneIn(dir):
	case every == "":
		fmt.Fprintln(w, "ddgen: no snapshot was taken: --snapshot only chooses the algorithm; add --snapshot-every MESSAGES or a //ddgen:snapshot comment")
	default:
		fmt.Fprintf(w, "ddgen: no snapshot was taken: the program ended first; try less than --snapshot-every %s\n", every)
	}
}
