package seek

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Part is as much of a run as ddgen replay is asked for. The zero value is all of it.
type Part struct {
	Process string   // an id, or "" for those that ddgen started
	From    *uint64  // the epoch to begin at, or nil for the first that the trace allows
	Only    *string  // the name of the one goroutine to execute, or nil
	Pure    []string // see [Request]
}

// Replay replays the part's processes one after the other, until a signal ends one.
// It returns the first exit status that is not 0.
func (p Part) Replay(run *history.Run, options Options) (status int, err error) {
	request := Request{Earliest: p.From == nil, Pure: p.Pure}
	if p.From != nil {
		request.From = *p.From
	}
	processes, err := p.choose(run, &request)
	switch {
	case err != nil:
		return 0, err
	case len(processes) > 1 && request.From != 0:
		return 0, errors.New("--from needs --process, as the run has several and each counts its own epochs; 'ddgen show' lists them")
	case len(processes) > 1 && options.Binary != "":
		return 0, errors.New("--binary needs --process, as the run has several; 'ddgen show' lists them")
	}
	for _, process := range processes {
		if len(processes) > 1 {
			options.Note("replaying %s", display.Clean(process.ID))
		}
		exit, err := replayProcess(run, process, request, options)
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

// choose returns the processes to replay, and sets request.Only.
func (p Part) choose(run *history.Run, request *Request) ([]*history.Process, error) {
	if p.Only == nil {
		return rerun.Choose(run, p.Process)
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
		request.Only = named[0].Number()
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
func replayProcess(run *history.Run, process *history.Process, request Request, options Options) (trace.Exit, error) {
	file := process.Trace
	switch last := file.Epochs() - 1; {
	case request.From == 0 && request.Only == 0 && file.Horizon == 0:
		return rerun.Replay(run, process, options.Options)
	case request.From > 0 && last == 0:
		return trace.Exit{}, errors.New("--from: the run has only epoch 0; record with a lower --checkpoint-every for more")
	case request.From > last:
		return trace.Exit{}, fmt.Errorf("--from: the run's last epoch is %d", last)
	}
	request.Earliest = request.Earliest && file.Horizon != 0
	return replayRequest(run, process, request, options)
}
