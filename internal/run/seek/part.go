package seek

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/planner"
)

// A Part is as much of a run as ddgen replay is asked for. The zero value is all of it.
type Part struct {
	Process string   // an id, or "" for those that ddgen started
	From    *uint64  // the epoch to begin at, or nil for the first that the trace allows
	Only    *string  // the name of the one goroutine to execute, or nil
	Pure    []string // the packages that change nothing but their arguments, as import paths that may end in "..."
}

// Replay replays the part's processes one after the other, until a signal ends one.
// It returns the first exit status that is not 0.
func (p Part) Replay(run *history.Run, options Options) (status int, err error) {
	goal := planner.Goal{Pure: p.isPure}
	if p.From != nil {
		goal.Epoch = *p.From
	}
	processes, err := p.choose(run, &goal)
	switch {
	case err != nil:
		return 0, err
	case len(processes) > 1 && goal.Epoch != 0:
		return 0, errors.New("--from needs --process, as the run has several and each counts its own epochs; 'ddgen show' lists them")
	case len(processes) > 1 && options.Binary != "":
		return 0, errors.New("--binary needs --process, as the run has several; 'ddgen show' lists them")
	}
	for _, process := range processes {
		if len(processes) > 1 {
			options.Note("replaying %s", display.Clean(process.ID))
		}
		exit, err := p.replayProcess(run, process, goal, options)
		if err != nil {
			return 0, err
		}
		status = cmp.Or(status, exit.Status)
		if exit.Signal != "" {
			break
		}
	}
	return status, nil
}

func (p Part) isPure(path string) bool {
	return slices.ContainsFunc(p.Pure, func(pattern string) bool {
		prefix, wild := strings.CutSuffix(pattern, "...")
		return path == pattern || wild && strings.HasPrefix(path+"/", prefix)
	})
}

// choose returns the processes to replay, and sets goal.Only.
func (p Part) choose(run *history.Run, goal *planner.Goal) ([]*history.Process, error) {
	if p.Only == nil {
		return rerun.Choose(run, p.Process)
	}
	if err := run.Scan(); err != nil {
		return nil, err
	}
	named, err := filter.Goroutines(run, *p.Only)
	if err != nil {
		return nil, fmt.Errorf("--only: %w", err)
	}
	if p.Process != "" {
		if _, err := rerun.Choose(run, p.Process); err != nil {
			return nil, err
		}
		named = slices.DeleteFunc(named, func(g *history.Goroutine) bool { return g.Process.ID != p.Process })
	}
	switch len(named) {
	case 0:
		return nil, fmt.Errorf("--only: %s has no goroutine %q", display.Clean(p.Process), *p.Only)
	case 1:
		goal.Only = named[0].Number()
		return []*history.Process{named[0].Process}, nil
	}
	const shown = 5
	var ids []string
	for _, g := range named[:min(len(named), shown)] {
		ids = append(ids, display.NewNames(run).ID(g.Process, g.ID()))
	}
	if len(named) > shown {
		ids = append(ids, "…")
	}
	return nil, fmt.Errorf("--only: %q names %d goroutines; give the id of one: %s", *p.Only, len(named), strings.Join(ids, ", "))
}

// replayProcess plans a route only if something is to be left out, or the trace has dropped its first epochs.
// The route is kept, so that the same request again needs no planning.
func (p Part) replayProcess(run *history.Run, process *history.Process, goal planner.Goal, options Options) (trace.Exit, error) {
	file := process.Trace
	switch last := file.Epochs() - 1; {
	case goal.Epoch == 0 && goal.Only == 0 && file.Horizon == 0:
		return rerun.Replay(run, process, options.Options)
	case goal.Epoch > 0 && last == 0:
		return trace.Exit{}, errors.New("--from: the run has only epoch 0; record with a lower --checkpoint-every for more")
	case goal.Epoch > last:
		return trace.Exit{}, fmt.Errorf("--from: the run's last epoch is %d", last)
	}
	s, earliest := &Seeker{run: run, process: process, options: options}, p.From == nil && file.Horizon != 0
	routeFile := sealedFile{file, wire.RouteSuffix, fmt.Sprintln("route", options.Mode(), goal.Epoch, earliest, goal.Only, p.Pure, options.NoIndex)}
	if kept, err := decodePlan(routeFile.read()); err == nil && s.keeps() {
		goal.Epoch = kept.Epoch
		exit, err := s.follow(goal, &kept.Plan)
		if routeFailure(exit, err) == nil {
			return exit, err
		}
		options.Note("%s; starting again", firstLine(err))
	}
	if _, err := rerun.Program(process, options.Options); err != nil { // a refusal comes before any planning
		return trace.Exit{}, err
	}
	s, err := New(run, process, options)
	if err != nil {
		return trace.Exit{}, err
	}
	if earliest {
		goal.Epoch = s.planner.Worst(goal, s.index).Earliest
		if goal.Epoch == file.Epochs() {
			return trace.Exit{}, s.explainDropped(goal)
		}
	}
	exit, err := s.Replay(goal)
	if err == nil && s.followed != nil && s.keeps() {
		_ = routeFile.write(keptPlan{goal.Epoch, *s.followed}.encode()) // it only saves time
	}
	return exit, err
}
