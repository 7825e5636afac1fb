package explore

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// The kinds of finding that only a search has.
const (
	Race findings.Kind = "race"
	Spin findings.Kind = "spin"
	Hang findings.Kind = "hang"
)

// Kinds lists all that a search can find.
var Kinds = []findings.Kind{findings.Deadlock, findings.Leak, findings.Panic, findings.Exit, Race, Spin, Hang}

// judge finds what went wrong in a trial.
func (s *explorer) judge(t *trial, dir string) error {
	run, err := history.Open(t.trace)
	if err != nil {
		return err
	}
	defer run.Close()
	process := run.Processes[0]
	t.summary, err = summarize(process)
	if err != nil {
		return err
	}
	if t.target.runs == 0 {
		t.foreign = leftOut(process, t.target.program.Path)
		t.subtests = subtestsOf(process, t.target.test)
	}
	t.journal.Peers = slices.DeleteFunc(t.journal.Peers, func(address string) bool { return listensAt(process, address) })
	if s.Near != nil {
		t.packages = packagesOf(process, true)
	}
	report, err := findings.Of(run, findings.Options{SkipWarnings: true})
	if err != nil {
		return err
	}
	t.findings = slices.Clone(report.Findings)
	only := func(keep func(findings.Kind) bool) {
		t.findings = slices.DeleteFunc(t.findings, func(f findings.Finding) bool { return !keep(f.Kind) })
	}
	if t.abandoned == "" {
		t.findings = append(t.findings, t.endlessLoops(run)...)
	} else {
		only(func(kind findings.Kind) bool { return kind == findings.Deadlock })
		if t.isCutOff() {
			t.waits = waitsOf(process)
		} else if len(t.findings) == 0 {
			t.findings = t.neverEnds(run, report)
		}
	}
	if process.Trace.Header.Race {
		output, _ := os.ReadFile(filepath.Join(dir, outputFile))
		var races []findings.Finding
		races, t.racing = parseRaces(string(output), run)
		for i := range races {
			if t.target.test != "" {
				races[i].Tests = []string{t.target.test}
			}
		}
		if len(races) > 0 {
			only(func(kind findings.Kind) bool { return kind != findings.Exit }) // a race fails its test
			t.findings = append(races, t.findings...)
		}
	}
	if t.abandoned == "" && t.exit.Status != 0 && !t.fails() {
		t.findings = append(t.findings, t.badEnding(run))
	}
	if t.abandoned == "" && !process.Trace.Whole() && !t.fails() { // what is missing may have been a leak
		t.abandoned, t.findings = cutShort, nil
	}
	// A failure leaves goroutines behind as a matter of course.
	if slices.ContainsFunc(t.findings, func(f findings.Finding) bool { return f.Kind != findings.Leak && f.Kind != Race }) {
		only(func(kind findings.Kind) bool { return kind != findings.Leak })
	}
	t.nameFailures(run)
	if !s.Strict {
		t.setGuardsApart(run, filepath.Join(dir, outputFile))
	}
	// Goroutines that time was skipped for may only have been busy, unless other schedules needed far fewer steps.
	skipped := t.journal.Skipped - t.target.skips
	if skipped > s.MaxDelay && t.abandoned == "" && !t.outlasts() && (t.fails() || t.target.runs > 0 && len(t.findings) > 0) {
		t.findings, t.overdue = nil, true
	}
	return nil
}

// outlasts reports whether a trial is far longer than any schedule of its target that ended.
func (t *trial) outlasts() bool { return t.target.length > 0 && t.summary.events > 10*t.target.length }

// nameFailures puts an exit that names no test down to the target's, gives the failed rows
// of a table one fingerprint, and keeps one finding for each fingerprint.
func (t *trial) nameFailures(run *history.Run) {
	var distinct []findings.Finding
	for _, f := range t.findings {
		switch {
		case f.Kind != findings.Exit:
		case len(f.Tests) == 0 && t.target.test != "":
			f.Tests, f.Fingerprint = []string{t.target.test}, fingerprint(run, f.Kind, t.target.Name)
			if strings.HasSuffix(f.Title, "status 1") {
				f.Title = t.target.test + " failed"
			}
		case len(f.Tests) == 1 && strings.Contains(f.Tests[0], "/"):
			top, _, _ := strings.Cut(f.Tests[0], "/")
			for _, g := range run.Processes[0].Goroutines {
				if g.Failed && g.Function() == f.Tests[0] {
					f.Fingerprint = fingerprint(run, f.Kind, top+" "+findings.Identify(g.Site))
				}
			}
		}
		if !slices.ContainsFunc(distinct, func(other findings.Finding) bool { return other.Fingerprint == f.Fingerprint }) {
			distinct = append(distinct, f)
		}
	}
	t.findings = distinct
}

func fingerprint(run *history.Run, kind findings.Kind, identity string) string {
	return findings.New(run, kind, "", []findings.Witness{{Site: new(trace.Site), Identity: identity}}).Fingerprint
}

// badEnding returns the finding for a process that did not end with status 0, where its trace shows no fault.
// That is so after SIGTERM, SIGQUIT or SIGKILL, which in a recording are taken for the user's doing. In a search nobody sends those.
func (t *trial) badEnding(run *history.Run) findings.Finding {
	ending := fmt.Sprint("exited with status ", t.exit.Status)
	signal := t.exit.Signal
	if strings.HasPrefix(run.Processes[0].Trace.Crash(), "SIGQUIT") { // Go catches it, prints the stacks and exits with 2
		signal = syscall.SIGQUIT.String()
	}
	if signal != "" {
		ending = "was ended by a signal (" + display.Clean(signal) + ")"
	}
	var last []findings.Witness
	for e, err := range run.Walk(history.Options{}).Events() {
		if err == nil && e.Site.Line != 0 && e.Site.HasUserFrame() {
			last = append(last[:0], findings.Witness{Goroutine: e.Goroutine, Site: e.Site, Fact: "took the last recorded step"})
		}
	}
	return t.target.finding(run, findings.Exit, "the program "+ending, t.target.Name+" "+ending, last)
}

// finding returns one of the whole target, whose fingerprint follows from identity and not from the witnesses.
func (t *Target) finding(run *history.Run, kind findings.Kind, title, identity string, witnesses []findings.Witness) findings.Finding {
	f := findings.New(run, kind, title, witnesses)
	f.Fingerprint = fingerprint(run, kind, identity)
	if t.test != "" {
		f.Tests = []string{t.test}
	}
	return f
}
