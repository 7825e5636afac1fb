package debugengine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/internal/run/exits"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A target is the connection to one process, or to several that answer as one. [remote.Process] describes the methods.
type target interface {
	Begin(protocol.Request) func() (protocol.Reply, error)
	OnHits(func([]protocol.Hit))
	Gone() <-chan struct{}
	Close()
}

// A process is one that the session controls.
type process struct {
	target
	name string

	// These are unset if it is attached.
	child       *launch.Child
	hello       protocol.Hello
	replay      *rerun.Attempt    // if it began as one, and so records into a temporary folder
	route       *checkpoint.Route // if it is a replay that leaves events out
	run         string            // the folder that keeps its trace; "" while it is a replay
	destination launch.Destination
}

func (s *Session) newProcess(name string, t target) *process {
	t.OnHits(s.reportHits)
	return &process{target: t, name: display.Clean(name)}
}

func (p *process) call(request protocol.Request) (protocol.Reply, error) { return p.Begin(request)() }

func (s *Session) newRun() (dir string, destination launch.Destination, err error) {
	destination = s.options.Destination
	dir, err = destination.Open()
	if err == nil {
		s.options.Destination = launch.Destination{}
	}
	return dir, destination, err
}

// start runs a task, and waits for its debugger to connect. explain may know why it has ended instead.
func (s *Session) start(ctx context.Context, task *launch.Task, explain func(trace.Exit) error) (*process, error) {
	dir, err := launch.SocketDir()
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(dir, "c"+strconv.FormatUint(rand.Uint64(), 36)))
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, fmt.Errorf("%w; DDGEN_SOCKETS names another folder for sockets", err)
	}
	defer listener.Close()
	scratch.Track(path)
	task.Job.Console = path
	child, err := task.Start()
	if err != nil {
		return nil, fmt.Errorf("cannot start the program: %w", err)
	}
	go func() {
		<-child.Done()
		listener.Close()
	}()
	defer context.AfterFunc(ctx, child.Kill)()
	var link *remote.Process
	connection, err := listener.Accept()
	if err == nil {
		link, err = remote.Connect(connection, 0)
	}
	if err != nil {
		child.Kill()
		if exit := child.Exit(); ctx.Err() != nil {
			return nil, errInterrupted
		} else if errors.Is(err, net.ErrClosed) {
			return nil, cmp.Or(explain(exit), fmt.Errorf("the program %s before the console could halt it", DescribeExit(exit)))
		}
		return nil, fmt.Errorf("cannot control the program: %w", err)
	}
	p := s.newProcess(link.Hello.Program, link)
	p.child, p.hello = child, link.Hello
	// The first halt returns once the main goroutine has come to the gate.
	if _, err := p.call(protocol.Request{Op: protocol.Halt}); err != nil {
		s.release(p)
		return nil, err
	}
	return p, nil
}

// DescribeExit returns what follows "the program".
func DescribeExit(exit trace.Exit) string {
	if exit.Signal != "" {
		return "was ended by the signal '" + exit.Signal + "'"
	}
	return "exited with status " + strconv.Itoa(exit.Status)
}

// move makes a request that ends in a Stop, which comes early if ctx ends.
func (p *process) move(ctx context.Context, request protocol.Request) (protocol.Reply, error) {
	wait := p.Begin(request)
	halted := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(halted)
		_, _ = p.call(protocol.Request{Op: protocol.Halt}) // the movement's reply tells of any failure
	})
	reply, err := wait()
	if !cancel() {
		<-halted
	}
	return reply, err
}

func (p *process) gone() bool {
	select {
	case <-p.Gone():
		return true
	default:
		return false
	}
}

// exit waits for a child whose connection has ended.
func (p *process) exit(ctx context.Context) trace.Exit {
	defer context.AfterFunc(ctx, p.child.Kill)()
	return p.child.Exit()
}

// release lets an attached process run on. It ends any other, and completes its run.
func (s *Session) release(p *process) {
	if p.child == nil {
		p.Close()
		return
	}
	ended := p.gone()
	p.child.Kill()
	exit := p.child.Exit()
	p.Close()
	if p.replay != nil {
		defer p.replay.Close()
	}
	if p.run == "" {
		return
	}
	err := p.syncRun()
	if p.replay == nil || p.replay.Unrecorded() == nil { // or else ddgen has ended it, and its recording just stops
		err = errors.Join(err, exits.Record(p.run, p.hello.PID, exit))
	}
	recorded := p.destination.Close(p.run)
	if recorded && p.destination.Out == "" && (exit.Status == 0 || !ended) {
		store.SetOutcome(p.run, store.MayLeak) // it did not fail, but nobody has looked for findings
	}
	if recorded && err != nil {
		s.note("warning: the run in %s is incomplete: %v", p.run, err)
	} else if recorded {
		s.note("recorded in %s", p.runName())
	}
}

func (p *process) runName() string { return cmp.Or(p.destination.Out, filepath.Base(p.run)) }

// syncRun brings the run of a replay that has branched up to date. Where files can be linked, it always is.
func (p *process) syncRun() error {
	if p.replay == nil {
		return nil
	}
	entries, err := os.ReadDir(p.replay.Dir())
	for _, entry := range entries {
		if suffix := filepath.Ext(entry.Name()); suffix == wire.TraceSuffix || suffix == wire.ProgramSuffix || suffix == wire.CrashSuffix {
			err = errors.Join(err, mirror(filepath.Join(p.replay.Dir(), entry.Name()), filepath.Join(p.run, entry.Name())))
		}
	}
	return err
}

// mirror links to to from, or else copies it afresh.
func mirror(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if kept, err := os.Stat(to); err == nil && os.SameFile(info, kept) {
		return nil
	}
	_ = os.Remove(to) // an earlier copy; if it stays, the next one fails
	if os.Link(from, to) == nil {
		return nil
	}
	return scratch.Copy(from, to, info.Mode().Perm())
}
