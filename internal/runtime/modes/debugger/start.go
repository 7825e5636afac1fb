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

// New returns the hooks of a debugger if a console has started the process, if it is asked to listen, or
// if it replays a run that a console has changed. It stands before the controller of inner, if there is one.
// console is the socket of the console that has started it, or "".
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
	d := newDebugger()
	executable, _ := os.Executable() // it is only for the console to show
	dir, _ := os.Getwd()             // and so is this
	d.hello = protocol.Hello{
		Version: protocol.Version, PID: os.Getpid(), Program: filepath.Base(executable), Trace: tracePath,
		Args: slices.Clone(os.Args), Dir: dir, Started: d.epoch.UnixNano(),
	}
	var serve func()
	switch {
	case err != nil:
	case console != "":
		serve, err = d.dialConsole(console)
	case replay == nil:
		serve, err = d.listen(settings.Sockets, settings.Wait)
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
	hooks := d.hooks(inner, replay, serve != nil)
	if len(edits) > 0 {
		d.pending = edits[0]
		hooks.Start = append(hooks.Start, func() { goroutine.GoHidden(func() { d.redo(edits) }) })
	}
	if serve != nil {
		hooks.Start = append(hooks.Start, func() { goroutine.GoHidden(serve) })
	}
	return hooks
}

func (d *debugger) hooks(inner gate.Hooks, replay *replayer.Replayer, keepsTime bool) gate.Hooks {
	hooks := gate.Hooks{Controller: d, SelectObserver: d, Observers: []goroutine.Observer{d}, Variables: d.variablesOf}
	if keepsTime && inner.Clock == nil {
		hooks.Clock = d
	}
	if replay != nil {
		d.numberLimit, d.shift = inner.Recording.Script().Goroutines, replay.File().Header.Started.Sub(d.epoch.Round(0))
		d.replay, d.limited = replay, keepsTime
		if keepsTime {
			replay.Pause()
			d.skewed = true
			d.clock.Stop(0)
		}
	} else if d.mode == halted {
		d.stopClocks()
	}
	d.inner = inner.Controller
	d.add(1, d.clock) // so that a halt waits for it
	return hooks
}

// dialConsole connects to the console that has started the process.
func (d *debugger) dialConsole(path string) (serve func(), err error) {
	c, err := dial(path)
	d.mode = halted
	return func() {
		d.serve(c, 0)
		syscall.Exit(job.FailureStatus)
	}, err
}

func (d *debugger) listen(dir string, waits bool) (serve func(), err error) {
	if err := protocol.MakeSocketDir(dir); err != nil {
		return nil, err
	}
	d.socket = filepath.Join(dir, strconv.Itoa(os.Getpid())+protocol.SocketSuffix)
	if waits {
		d.mode = halted
	}
	listener, err := listen(d.socket)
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
				if d.serve(c, defaultLease) {
					d.detach()
				}
			})
		}
	}, err
}
