package debugengine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote/cluster"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/logging/trace"
)

// Launch starts an instrumented program, halted at its beginning, and records it.
func Launch(ctx context.Context, program launch.Program, options Options) (*Session, error) {
	s := newSession(options)
	run, destination, err := s.newRun()
	if err != nil {
		return nil, err
	}
	task := &launch.Task{Program: program, Job: job.Job{Out: run}, Streams: options.Program}
	p, err := s.start(ctx, task, func(trace.Exit) error { return nil })
	if err != nil {
		destination.Close(run)
		return nil, err
	}
	p.run, p.destination = run, destination
	s.setLive(p)
	s.note("%s is halted at its beginning", p.name)
	return s, nil
}

// Exec is [Launch] for a command line that names what 'ddgen build' has made.
func Exec(ctx context.Context, args []string, options Options) (*Session, error) {
	path, err := exec.LookPath(args[0])
	if err != nil {
		return nil, err
	}
	legacy, err := launch.IsLegacy(path)
	if errors.Is(err, launch.ErrNoRuntime) {
		return nil, fmt.Errorf("%s has no control point; make it with 'ddgen build'", args[0])
	} else if err != nil {
		return nil, err
	}
	return Launch(ctx, launch.Program{Path: path, Args: args[1:], Env: os.Environ(), Legacy: legacy}, options)
}

// Build is [Launch] for a program, or the tests of one package, that it builds first.
func Build(ctx context.Context, line *cmdline.Line, buildOptions build.Options, options Options) (s *Session, err error) {
	plan, err := build.Prepare(ctx, line, buildOptions)
	if err != nil {
		return nil, err
	}
	program, err := onlyProgram(ctx, plan, line.Verb)
	if err == nil {
		s, err = Launch(ctx, *program, options)
	}
	if err != nil {
		plan.Close()
		return nil, err
	}
	s.cleanup = plan.Close
	return s, nil
}

var errNoProgram = errors.New("that builds no program to debug")

func onlyProgram(ctx context.Context, plan *build.Plan, verb cmdline.Verb) (*launch.Program, error) {
	if verb != cmdline.Test {
		program, err := plan.Program(ctx)
		if program == nil {
			return nil, cmp.Or(err, errNoProgram)
		}
		return program, nil
	}
	programs, err := plan.TestPrograms(ctx)
	if err != nil || len(programs) == 0 {
		return nil, cmp.Or(err, errNoProgram)
	} else if len(programs) > 1 {
		return nil, fmt.Errorf("%d packages have tests, and the console takes one, such as %s", len(programs), programs[0].Package)
	}
	// The test's timeout is uninstrumented, and would expire at a breakpoint. Its flag is
	// changed in place, since one at the end would follow the test's own arguments.
	for i, arg := range programs[0].Args {
		if arg == "--" {
			break
		} else if strings.HasPrefix(arg, "-test.timeout=") {
			programs[0].Args[i] = "-test.timeout=0"
		}
	}
	return &programs[0], nil
}

// Open stands at the beginning of one process of a run, which the session then owns.
func Open(run *history.Run, recorded *history.Process, options Options) (*Session, error) {
	s := newSession(options)
	_, err := rerun.Program(recorded, s.options.Replay)
	if err == nil {
		s.past, err = s.newRecording(run, recorded)
	}
	if err != nil {
		run.Close()
		return nil, err
	}
	s.note("at the beginning of a recording of %s, which has %s", display.Clean(recorded.ID), display.Count(s.past.Count(s.past.End()), "event"))
	return s, nil
}

// Attach halts running processes, whose connections the session then owns.
func Attach(group *cluster.Group, options Options) (*Session, error) {
	s, names := newSession(options), group.Names()
	name := names[0]
	if len(names) > 1 {
		name = "the group of " + display.Few(names)
	}
	s.live, s.group = s.newProcess(name, group), group
	group.Note = s.note
	if group.Doubt != "" {
		s.note("warning: %s", group.Doubt)
	}
	_, err := s.live.call(protocol.Request{Op: protocol.Halt})
	if err == nil {
		s.note("%s is halted", s.live.name)
		err = s.stopped(context.Background(), Stopped{})
	}
	if err != nil {
		if missing := group.Missing(); len(missing) > 0 {
			err = errors.New("cannot halt " + display.Few(missing))
		}
		s.Close()
		return nil, err
	}
	return s, nil
}

// Group returns the processes that the session has attached to, or nil. Their own queries, such as for connections,
// may be made between the session's calls. The error says why that is of no use: there are none, or all have ended.
func (s *Session) Group() (*cluster.Group, error) {
	if s.group == nil {
		return nil, errNotAttached
	} else if s.live == nil {
		return s.group, ErrEnded
	}
	return s.group, nil
}

var errNotAttached = errors.New("that is for running processes; see 'ddgen debug attach'")
