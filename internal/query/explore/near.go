package explore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Failure is the run of an earlier search's finding, around which to search.
type Failure struct {
	schedule.Config
	Run *history.Run
	// Rebuilt says that the targets were built with the run's own flags, as far as the user did not give others.
	Rebuilt bool
	// Replaced has the run's flags and arguments for which the user did.
	Replaced []string
}

// OpenFailure reads the run in dir. Its Run must be closed.
func OpenFailure(dir string) (*Failure, error) {
	text, err := os.ReadFile(filepath.Join(dir, schedule.ConfigFile))
	if err != nil {
		return nil, fmt.Errorf("%s has no schedule; it must be the run of one of explore's findings", dir)
	}
	config, err := schedule.ParseConfig(string(text))
	if err != nil {
		return nil, err
	}
	run, err := history.Open(dir)
	return &Failure{Config: config, Run: run}, err
}

// Process returns the one that the search started, whose children may have traces too.
func (f *Failure) Process() *history.Process {
	started := slices.IndexFunc(f.Run.Processes, func(p *history.Process) bool { return p.Trace.Exit != nil })
	return f.Run.Processes[max(started, 0)]
}

// faults returns the kinds that the failure's schedule has.
func (f *Failure) faults() (kinds netfault.Set) {
	process := f.Process()
	for _, fault := range process.Faults() {
		kinds |= 1 << fault.Kind()
	}
	return kinds
}

// packagesOf returns the user's packages that had recorded operations in a process, and perhaps the libraries too.
func packagesOf(process *history.Process, libraries bool) (packages []string) {
	for _, site := range process.Sites() {
		if name := site.Actual().Package; name != "" && (libraries || !site.Library) && !slices.Contains(packages, name) {
			packages = append(packages, name)
		}
	}
	return packages
}

// judgeNear says in r why finding nothing near a failure may not mean that it is fixed.
func (s *explorer) judgeNear(ctx context.Context, r *Report) error {
	target, process := s.targets[0], s.Near.Process()
	if target.first == nil {
		return nil
	}
	if len(s.Near.Replaced) > 0 {
		r.Notes = append(r.Notes, "the run had these, and this search had others in their place: "+display.Clean(strings.Join(s.Near.Replaced, " ")))
	}
	if !slices.Equal(target.first.choices(), s.Near.Forced) || !slices.Equal(target.first.suspects(), s.Near.Suspects) {
		r.Notes = append(r.Notes, "the run's own schedule no longer fits the code, as happens when a fix adds or drops an operation; only schedules like it were tried")
	}
	silent := slices.DeleteFunc(packagesOf(process, false), func(name string) bool { return target.packages[name] })
	switch {
	case !s.Near.Rebuilt && process.Trace.Header.Race && !target.race:
		r.Unsound = "--near: the run was built with -race, and this search was not; give it the flags that the run had"
	case !s.Near.Rebuilt && len(silent) > 0:
		r.Unsound = "--near: the run has operations in " + some(silent) + ", and this search had none; give it the flags that the run had"
	case len(silent) > 0:
		r.Notes = append(r.Notes, "these had recorded operations in the run, and none in this search: "+some(silent))
	}
	return s.tryOldProgram(ctx, r)
}

// tryOldProgram checks that the run's own program still fails here. If not, it is not the code that has changed the result.
func (s *explorer) tryOldProgram(ctx context.Context, r *Report) error {
	process, like := s.Near.Process(), s.targets[0]
	kept, err := rerun.Program(process, rerun.Options{Consent: rerun.Consent{Trust: s.Trust, Live: true}}) // it is searched, and not replayed
	if err != nil {
		r.Notes = append(r.Notes, "it is not known that the run's own program would fail here: "+err.Error())
		return nil
	}
	old := &Target{Name: like.Name, test: like.test, program: like.program}
	old.program.Path, old.program.Legacy, old.program.Args = kept.Path, kept.Legacy, process.Trace.Header.Args[1:]
	for range maxAttempts {
		t := &trial{target: old, config: s.Near.Config}
		if err := s.runOnce(ctx, t); err != nil || !t.done || len(t.findings) > 0 || t.abandoned != "" {
			return err
		}
	}
	const passes = "the run's own program no longer fails under its schedule, so this search says little about a fix"
	var changed []string
	for _, variable := range rerun.ChangedEnvironment(process.Trace, like.environment(true)) {
		changed = append(changed, variable.String())
	}
	switch narrowed := process.Trace.Header.Narrowed; {
	case len(changed) > 0:
		r.Unsound = "--near: " + passes + "; set these environment variables as they were for the run: " + some(changed)
	case narrowed == trace.EarlierRelease || narrowed == trace.Twins:
		r.Unsound = "--near: " + passes + "; the run does not say which environment variables it read, so set all as they were"
	default:
		r.Notes = append(r.Notes, passes+"; the failure depends on files, or on something else that is not recorded")
	}
	return nil
}
