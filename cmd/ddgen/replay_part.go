package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/run/seek"
	"github.com/ddgen/ddgen/logging/trace"
)

// A part is what the flags of replay say about leaving some of a run out.
type part struct {
	command   *cobra.Command
	from      uint64
	only      string
	pure      []string
	noIndex   bool
	goroutine *history.Goroutine // that only names
}

func (p *part) addFlags(command *cobra.Command) {
	p.command = command
	flags := command.Flags()
	flags.Uint64Var(&p.from, "from", 0, "restore checkpoints, and execute only what the events from this `EPOCH` on need")
	flags.StringVar(&p.only, "only", "", "execute this `GOROUTINE` alone, against its recorded input")
	flags.StringSliceVar(&p.pure, "pure", nil, "take calls into these `PACKAGES` (path or path/...) to change nothing but their arguments")
	flags.BoolVar(&p.noIndex, "no-index", false, "do with the trace alone: neither make nor use an index")
}

// choose returns the processes to replay. name is that of --process.
func (p *part) choose(run *history.Run, name string) ([]*history.Process, error) {
	if p.command.Flags().Changed("only") {
		return p.chooseGoroutine(run, name)
	}
	processes, err := rerun.Choose(run, name)
	if err == nil && p.from != 0 && len(processes) > 1 {
		err = errors.New("--from needs --process, as the run has several and each counts its own epochs; 'ddgen show' lists them")
	}
	return processes, err
}

func (p *part) chooseGoroutine(run *history.Run, process string) ([]*history.Process, error) {
	named, err := filter.Goroutines(run, p.only)
	if err != nil {
		return nil, fmt.Errorf("--only: %w", err)
	}
	if process != "" {
		if _, err := rerun.Choose(run, process); err != nil {
			return nil, err
		}
		named = slices.DeleteFunc(named, func(g *history.Goroutine) bool { return g.Process.ID != process })
	}
	switch len(named) {
	case 0:
		return nil, fmt.Errorf("--only: %s has no goroutine %q", display.Clean(process), p.only)
	case 1:
		p.goroutine = named[0]
		return []*history.Process{p.goroutine.Process}, nil
	}
	const shown = 5
	var ids []string
	for _, g := range named[:min(len(named), shown)] {
		ids = append(ids, display.NewNames(run).ID(g.Process, g.ID()))
	}
	if len(named) > shown {
		ids = append(ids, "…")
	}
	return nil, fmt.Errorf("--only: %q names %d goroutines; give the id of one: %s", p.only, len(named), strings.Join(ids, ", "))
}

func (p *part) replay(run *history.Run, process *history.Process, options rerun.Options) (trace.Exit, error) {
	file := process.Trace
	if p.from == 0 && p.goroutine == nil && file.Horizon == 0 {
		return rerun.Replay(run, process, options)
	}
	if last := file.Epochs() - 1; p.from > 0 && last == 0 {
		return trace.Exit{}, errors.New("--from: the run has only epoch 0; record with a lower --checkpoint-every for more")
	} else if p.from > last {
		return trace.Exit{}, fmt.Errorf("--from: the run's last epoch is %d", last)
	}
	request := seek.Request{From: p.from, Earliest: file.Horizon != 0 && !p.command.Flags().Changed("from"), Pure: p.pure}
	if p.goroutine != nil {
		request.Only = p.goroutine.Number()
	}
	return seek.Replay(run, process, request, seek.Options{Options: options, NoIndex: p.noIndex, Progress: p.command.ErrOrStderr()})
}
