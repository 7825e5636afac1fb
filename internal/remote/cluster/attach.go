package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/internal/remote/agent"
	"github.com/ddgen/ddgen/logging/trace"
)

// Connect connects to the processes that listen for a console: those of a cluster's agents if the settings name a server,
// and otherwise this user's on this machine. None is disturbed before the first request. If there are selectors,
// it takes only the processes that one of them names, as PID, PROGRAM, AGENT, AGENT/PID or AGENT/PROGRAM.
func Connect(ctx context.Context, settings agent.Settings, selectors []string) (*Group, error) {
	if !settings.Given() {
		machine, _ := agent.Local(nil) // only a run folder can be wrong
		processes, err := machine.Processes()
		if err != nil {
			return nil, err
		}
		return attach(&agent.Survey{Processes: processes}, selectors, func(p agent.Process) (io.ReadWriteCloser, error) { return machine.Dial(p.ID) })
	}
	agents, err := agent.Join(settings)
	if err != nil {
		return nil, err
	}
	var g *Group
	survey, err := agents.Survey(ctx)
	if err == nil {
		g, err = attach(survey, selectors, func(p agent.Process) (io.ReadWriteCloser, error) { return agents.Dial(ctx, p) })
	}
	if err != nil {
		agents.Close()
		return nil, err
	}
	g.agents = agents
	return g, nil
}

// maxDials is how many processes are dialled at a time.
const maxDials = 64

func attach(survey *agent.Survey, selectors []string, dial func(agent.Process) (io.ReadWriteCloser, error)) (*Group, error) {
	chosen, err := choose(survey, selectors)
	if err != nil {
		return nil, err
	}
	g := &Group{Doubt: survey.Doubt, gone: make(chan struct{}), nudge: make(chan struct{}, 1)}
	for _, absence := range survey.Missing {
		g.absent = append(g.absent, display.Clean(absence.String()))
	}
	members, failures := make([]*member, len(chosen)), make([]error, len(chosen))
	var dialing errgroup.Group
	dialing.SetLimit(maxDials)
	for i, p := range chosen {
		dialing.Go(func() error {
			members[i], failures[i] = connect(p, dial)
			return nil
		})
	}
	_ = dialing.Wait() // each failure is in its place
	for i, p := range chosen {
		if failures[i] != nil {
			g.absent = append(g.absent, display.Clean(describe(p.Program, p.PID, p.Agent)+": "+explain(failures[i])))
		} else {
			g.members = append(g.members, members[i])
		}
	}
	switch {
	case len(g.members) > 0:
		g.nameMembers()
		go func() {
			for _, m := range g.members {
				<-m.Gone()
			}
			close(g.gone)
		}()
		return g, nil
	case len(g.absent) > 0:
		return nil, errors.New("no process can be attached to: " + strings.Join(g.absent, "; "))
	}
	return nil, fmt.Errorf("no process listens for a console; start a program that ddgen built with %s=1", job.ListenVariable)
}

func connect(p agent.Process, dial func(agent.Process) (io.ReadWriteCloser, error)) (*member, error) {
	connection, err := dial(p)
	if err != nil {
		return nil, err
	}
	process, err := remote.Connect(connection, remote.DefaultLease)
	if err != nil {
		return nil, err
	} else if process.Hello.Busy {
		process.Close()
		return nil, errors.New("another console is in control of it")
	}
	return &member{Process: process, agent: p.Agent}, nil
}

// choose returns the processes that selectors name. One that names nothing is an error, unless a missing agent may have it.
func choose(survey *agent.Survey, selectors []string) ([]agent.Process, error) {
	if len(selectors) == 0 {
		return survey.Processes, nil
	}
	for _, selector := range selectors {
		owner, _, _ := strings.Cut(selector, "/")
		if !slices.ContainsFunc(survey.Processes, func(p agent.Process) bool { return selects(selector, p) }) &&
			!slices.ContainsFunc(survey.Missing, func(a agent.Absence) bool { return a.Agent == owner }) {
			return nil, unknownSelector(survey, selector)
		}
	}
	return slices.DeleteFunc(slices.Clone(survey.Processes), func(p agent.Process) bool {
		return !slices.ContainsFunc(selectors, func(selector string) bool { return selects(selector, p) })
	}), nil
}

func selects(selector string, p agent.Process) bool {
	own := strings.TrimPrefix(selector, p.Agent+"/")
	return selector != "" && (selector == p.Agent || own == p.Program || own == strconv.Itoa(p.PID))
}

func unknownSelector(survey *agent.Survey, selector string) error {
	const few = 8
	text := fmt.Sprintf("no process %q listens for a console; a program does if it is started with %s=1", selector, job.ListenVariable)
	var known []string
	for _, p := range survey.Processes[:min(len(survey.Processes), few)] {
		known = append(known, describe(p.Program, p.PID, p.Agent))
	}
	if len(survey.Processes) > few {
		known = append(known, display.Number(len(survey.Processes)-few)+" more")
	}
	if len(known) > 0 {
		text += "; there are " + strings.Join(known, ", ")
	}
	for _, absence := range survey.Missing {
		text += "; missing: " + absence.String()
	}
	return errors.New(display.Clean(text))
}

// nameMembers gives them the order and the names that they have in a run of just these processes.
func (g *Group) nameMembers() {
	processes, members := make([]*history.Process, len(g.members)), map[*history.Process]*member{}
	for i, m := range g.members {
		header := trace.Header{Args: m.Hello.Args, Dir: m.Hello.Dir, Started: time.Unix(0, m.Hello.Started)}
		processes[i] = &history.Process{Trace: &trace.File{Header: header}}
		members[processes[i]] = m
	}
	history.NameProcesses(processes)
	for i, p := range processes {
		m := members[p]
		g.members[i], m.index, m.name = m, i, p.ID
		if len(processes) > 1 {
			m.prefix = m.name + "/"
		}
	}
}
