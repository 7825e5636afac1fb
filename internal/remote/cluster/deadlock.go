package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
)

// No process can tell that it is in a deadlock with others: it merely waits for the network.
// Who waits for whom is in their traces, from which package findings reads it.

// A fetcher gets at the traces of processes.
type fetcher struct {
	// get returns the paths of those that it could get, which hold until release is called.
	get    func(context.Context, []*member) (paths map[*member]string, release func(), err error)
	copies bool // over the network
}

// A watch is what a group remembers of its search for deadlocks.
type watch struct {
	mutex    sync.Mutex
	reported map[string]bool
	warned   bool
}

// While the processes run, their traces are read this often at most, and for at most this share of the time.
const (
	watchInterval = 500 * time.Millisecond
	watchShare    = 20
)

// deadlocks reads the traces of the members that are present.
func (g *Group) deadlocks(ctx context.Context) ([]findings.Finding, error) {
	present := g.present()
	paths, release, err := g.fetch.get(ctx, present)
	if err != nil {
		return nil, err
	}
	defer release()
	var traces []string
	names := map[string]string{}
	for _, m := range present {
		if paths[m] == "" {
			return nil, fmt.Errorf("there is no trace of %s", m.name)
		}
		traces, names[paths[m]] = append(traces, paths[m]), m.name
	}
	if len(traces) == 0 {
		return nil, errors.New("no process is left")
	}
	run, err := history.OpenTraces(traces[0], traces)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	if len(run.Processes) < len(traces) {
		return nil, errors.New(run.Damage[0])
	}
	for _, p := range run.Processes {
		p.ID = names[p.Trace.Path]
	}
	report, err := findings.Of(run, findings.Options{SkipWarnings: true})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(report.Findings, func(f findings.Finding) bool { return f.Kind != findings.Deadlock }), nil
}

// Deadlocks describes those among the halted processes, or returns "" if there are none. No request may be under way.
func (g *Group) Deadlocks(ctx context.Context) (string, error) {
	found, err := g.deadlocks(ctx)
	if err != nil {
		return "", fmt.Errorf("cannot look for deadlocks: %w", err)
	}
	return g.watch.report(found), nil
}

// report returns the text of deadlocks that were found during a halt, and remembers that the user has seen them.
func (w *watch) report(found []findings.Finding) string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var text strings.Builder
	for _, f := range found {
		w.reported[identify(f)] = true
		f.Doubts = slices.DeleteFunc(f.Doubts, func(doubt string) bool { return doubt == findings.StillRunning })
		text.WriteString(f.Text(findings.Style{}))
	}
	return text.String()
}

func identify(f findings.Finding) string {
	goroutines := []string{f.Fingerprint}
	for _, party := range f.Parties {
		goroutines = append(goroutines, party.Goroutine)
	}
	slices.Sort(goroutines)
	return strings.Join(goroutines, " ")
}

// areNew reports whether the user has yet to be told of one of the deadlocks.
func (w *watch) areNew(found []findings.Finding) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.ContainsFunc(found, func(f findings.Finding) bool { return !w.reported[identify(f)] })
}

// suspect watches the running processes until ctx ends. It closes the channel if their traces show a new deadlock.
// Traces that would have to be copied are read only while no process has any event.
func (g *Group) suspect(ctx context.Context) <-chan struct{} {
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
			if !quiet && g.fetch.copies || events == checked {
				continue
			}
			began := time.Now()
			found, err := g.deadlocks(ctx)
			if err != nil && ctx.Err() == nil {
				g.warnOnce(err)
			} else if g.watch.areNew(found) {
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

func (g *Group) warnOnce(err error) {
	g.watch.mutex.Lock()
	first := !g.watch.warned
	g.watch.warned = true
	g.watch.mutex.Unlock()
	if first {
		g.note("a deadlock between processes may go unnoticed: %v", err)
	}
}
