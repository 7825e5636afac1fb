package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote/agent"
	"github.com/ddgen/ddgen/internal/scratch"
)

// No process can tell that it is in a deadlock with others: it merely waits for the network.
// Who waits for whom is in their traces, from which package findings reads it.

// While the processes run, their traces are read this often at most, and for at most this share of the time.
const (
	watchInterval = 500 * time.Millisecond
	watchShare    = 20
)

// deadlocks reads the traces of the members that are present.
func (g *Group) deadlocks(ctx context.Context) ([]findings.Finding, error) {
	present := g.present()
	paths := make([]string, len(present))
	for i, m := range present {
		paths[i] = m.Hello.Trace
	}
	if g.agents != nil {
		dir, err := scratch.New("traces")
		if err != nil {
			return nil, err
		}
		defer dir.Remove()
		paths, err = g.copyTraces(ctx, dir.Path, present)
		if err != nil {
			return nil, err
		}
	}
	if i := slices.Index(paths, ""); i >= 0 {
		return nil, fmt.Errorf("there is no trace of %s", present[i].name)
	} else if len(paths) == 0 {
		return nil, errors.New("no process is left")
	}
	run, err := history.OpenTraces(paths[0], paths)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	if len(run.Processes) < len(paths) {
		return nil, errors.New(run.Damage[0])
	}
	for _, p := range run.Processes {
		p.ID = present[slices.Index(paths, p.Trace.Path)].name
	}
	report, err := findings.Of(run, findings.Options{SkipWarnings: true})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(report.Findings, func(f findings.Finding) bool { return f.Kind != findings.Deadlock }), nil
}

// copyTraces fetches the traces of members into dir, and returns their paths, with "" for one that its agent lacks.
func (g *Group) copyTraces(ctx context.Context, dir string, members []*member) ([]string, error) {
	wanted := make([]agent.Process, len(members))
	for i, m := range members {
		wanted[i] = agent.Process{Agent: m.agent, PID: m.Hello.PID}
	}
	collection, err := g.agents.CollectOf(ctx, dir, wanted)
	if err != nil {
		return nil, err
	} else if len(collection.Missing) > 0 {
		return nil, errors.New(display.Clean(collection.Missing[0].String()))
	}
	paths := make([]string, len(members))
	for _, t := range collection.Traces {
		if i := slices.Index(wanted, agent.Process{Agent: t.Agent, PID: t.PID}); i >= 0 {
			paths[i] = t.Path
		}
	}
	return paths, nil
}

// Deadlocks describes those among the halted processes, or returns "" if there are none. No request may be under way.
func (g *Group) Deadlocks(ctx context.Context) (string, error) {
	found, err := g.deadlocks(ctx)
	if err != nil {
		return "", fmt.Errorf("cannot look for deadlocks: %w", err)
	}
	return g.report(found), nil
}

// report returns the text of deadlocks that were found during a halt, and remembers that the user has seen them.
func (g *Group) report(found []findings.Finding) string {
	var text strings.Builder
	for _, f := range found {
		g.reported.Store(identify(f), true)
		f.Doubts = slices.DeleteFunc(f.Doubts, func(doubt string) bool { return doubt == findings.StillRunning })
		text.WriteString(f.Text(findings.Style{}))
	}
	return text.String()
}

// identify returns a key that tells one deadlock from another.
func identify(f findings.Finding) string {
	goroutines := []string{f.Fingerprint}
	for _, party := range f.Parties {
		goroutines = append(goroutines, party.Goroutine)
	}
	slices.Sort(goroutines)
	return strings.Join(goroutines, " ")
}

// areNew reports whether the user has yet to be told of one of the deadlocks.
func (g *Group) areNew(found []findings.Finding) bool {
	return slices.ContainsFunc(found, func(f findings.Finding) bool {
		_, seen := g.reported.Load(identify(f))
		return !seen
	})
}

// watchForDeadlock watches the running processes until ctx ends. It closes the channel if their traces show a new deadlock.
// Traces that would have to be copied are read only while no process has any event.
func (g *Group) watchForDeadlock(ctx context.Context) <-chan struct{} {
	suspicion := make(chan struct{})
	if len(g.members) == 1 { // it sees its own
		return suspicion
	}
	go func() {
		var previous, checked uint64
		for pause := watchInterval; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			var events uint64
			for _, a := range g.askAll(protocol.Request{Op: protocol.Ping}) {
				events += a.Stop.Events
			}
			quiet := events == previous
			previous, pause = events, watchInterval
			if !quiet && g.agents != nil || events == checked {
				continue
			}
			began := time.Now()
			found, err := g.deadlocks(ctx)
			if err != nil && ctx.Err() == nil {
				g.warning.Do(func() { g.note("a deadlock between processes may go unnoticed: %v", err) })
			} else if g.areNew(found) {
				close(suspicion)
				return
			}
			pause = max(pause, watchShare*time.Since(began))
			if quiet { // a wait is noted after the last event
				checked = events
			}
		}
	}()
	return suspicion
}
