package debugger

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/replayer"
)

// New returns the hooks of a control point if a console has started the process, if it is asked to listen, or
// if it replays a run that a console has changed. The point stands before the controller of inner, if there is one.
// console is that of the job.
func New(inner gate.Hooks, console string, settings job.Settings, tracePath string, warn func(string)) gate.Hooks {
	replay, _ := inner.Recording.(*replayer.Replayer)
	var edits []*recordedEdit
	var err error
	if replay != nil {
		edits, err = readEdits(replay.File(), inner.Recording.Script().Unannounced)
	}
	if listening := settings.Listen && inner.Controller == nil; console == "" && !listening && len(edits) == 0 {
		return gate.Hooks{}
	}
	p := newPoint()
	executable, _ := os.Executable() // it is only for the console to show
	dir, _ := os.Getwd()             // and so is this
	p.hello = protocol.Hello{
		Version: protocol.Version, PID: os.Getpid(), Program: filepath.Base(executable), Trace: tracePath,
		Args: slices.Clone(os.Args), Dir: dir, Started: p.epoch.UnixNano(),
	}
	var serve func()
	switch {
	case err != nil:
	case console != "":
		serve, err = p.dialConsole(console)
	case replay == nil:
		serve, err = p.listen(settings.Sockets, settings.Wait)
		if err != nil {
			warn("cannot listen for a console: " + err.Error())
			return gate.Hooks{}
		}
	}
	if err != nil {
		warn("cannot start the debugger: " + err.Error())
		syscall.Exit(job.FailureStatus)
	}
	if race.Enabled && serve != nil {
		warn("the debugger orders the program's goroutines, so the race detector may miss races")
	}
	hooks := p.hooks(inner, replay, serve != nil)
	if len(edits) > 0 {
		p.pending = edits[0]
		hooks.Start = append(hooks.Start, func() { goroutine.GoHidden(func() { p.redo(edits) }) })
	}
	if serve != nil {
		hooks.Start = append(hooks.Start, func() { goroutine.GoHidden(serve) })
	}
	return hooks
}

func (p *point) hooks(inner gate.Hooks, replay *replayer.Replayer, keepsTime bool) gate.Hooks {
	hooks := gate.Hooks{Controller: p, SelectObserver: p, Observers: []goroutine.Observer{p}, Variables: p.variablesOf}
	if keepsTime && inner.Clock == nil {
		hooks.Clock = p
	}
	if replay != nil {
		p.goroutines, p.shift = inner.Recording.Script().Goroutines, replay.File().Header.Started.Sub(p.epoch.Round(0))
		p.limited = keepsTime
		if keepsTime {
			replay.Pause()
			p.skewed = true
			p.clock.Stop(0)
		}
	} else if p.mode == halted {
		p.stopClocks()
	}
	p.inner, p.replay = inner.Controller, replay
	p.enroll(1, p.clock) // so that a halt waits for it
	return hooks
}

// dialConsole connects to the console that has started the process.
func (p *point) dialConsole(path string) (serve func(), err error) {
	c, err := dial(path)
	p.mode = halted
	return func() {
		p.serve(c, 0)
		syscall.Exit(job.FailureStatus)
	}, err
}

func (p *point) listen(dir string, waits bool) (serve func(), err error) {
	if err := protocol.MakeSocketDir(dir); err != nil {
		return nil, err
	}
	p.socket = filepath.Join(dir, strconv.Itoa(os.Getpid())+protocol.SocketSuffix)
	if waits {
		p.mode = halted
	}
	listener, err := listen(p.socket)
	return func() {
		for {
			c, err := accept(listener)
			if errors.Is(err, os.ErrClosed) || errors.Is(err, syscall.EBADF) || errors.Is(err, syscall.ENOTSOCK) {
				return
			} else if err != nil { // the process may be out of files for now
				time.Sleep(100 * time.Millisecond)
				continue
			}
			goroutine.GoHidden(func() {
				if p.serve(c, defaultLease) {
					p.detach()
				}
			})
		}
	}, err
}
