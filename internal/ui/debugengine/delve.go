package debugengine

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/run/delve"
)

// A Handover is a Delve server that holds the program.
type Handover struct {
	*delve.Server
	Goroutine *protocol.Goroutine // the selected one, which Delve has selected too
	// Frame is that goroutine's innermost that is the user's, or else the program's, or the zero value. Delve's first continue stops there.
	Frame       stacks.Frame
	FrameNumber int
	Gone        <-chan struct{} // closed if the program ends
}

// HandOver attaches Delve to the program, listening on a port of 127.0.0.1 or, if that is 0, on a private socket.
// It takes the program back when use returns: a recording is then at its cut again, and a live program where Delve has left it.
func (s *Session) HandOver(ctx context.Context, port int, use func(*Handover) error) error {
	dlv, err := delve.Find()
	if err != nil {
		return err
	}
	p, err := s.current(ctx, wholeReplay)
	switch {
	case err != nil:
		return err
	case p.child == nil:
		return errors.New("an attached process runs on once Delve has stopped it for longer than the console's lease; " +
			"record it and debug the run, or quit and use 'dlv attach'")
	case delve.Stripped(p.child.Path()):
		return errors.New("the program has no debug information, as after go test or -ldflags=-w; " + s.rebuildAdvice())
	}
	h := &Handover{Gone: p.Gone()}
	h.Goroutine, err = s.Goroutine(ctx, "")
	if err != nil {
		return err
	}
	if _, err := p.call(protocol.Request{Op: protocol.SetBreakpoints}); err != nil { // the next movement sends them again
		return err
	}
	h.Server, err = delve.Attach(ctx, dlv, p.hello.PID, port)
	if err != nil {
		return err
	}
	takeBack := s.yield(h.Server, p)
	err = s.selectFrame(h)
	if err == nil {
		err = use(h)
	}
	takeBack()
	return cmp.Or(err, s.resumeAfterDelve(context.WithoutCancel(ctx)))
}

func (s *Session) rebuildAdvice() string {
	const flag = "-gcflags='all=-N -l'"
	if s.past == nil {
		return "start the console again with " + flag
	}
	return "make a FILE with 'ddgen build' or 'ddgen test -c' and " + flag + ", and give the console --binary FILE"
}

// yield lets the program go when Delve first does, so that a user who only looks leaves it at its cut.
// The function that it returns ends the server, and halts the program.
func (s *Session) yield(server *delve.Server, p *process) (takeBack func()) {
	ctx, cancel := context.WithCancel(context.Background())
	moved := make(chan struct{})
	go func() {
		defer close(moved)
		if !awaitRunning(ctx, server, p) {
			return
		}
		reply, err := p.move(ctx, protocol.Request{Op: protocol.Continue})
		if err == nil && ctx.Err() == nil {
			why := "it is about to panic"
			if reply.Stop.Reason == protocol.Deadlocked {
				why = "it is deadlocked"
			}
			s.note("the program has halted, since %s; interrupt Delve to look", why)
		}
	}()
	return func() {
		cancel()
		// The kill or the halt must be under way before Delve lets go, or the program would run on.
		if s.past != nil {
			p.child.Kill()
		}
		halted := p.Begin(protocol.Request{Op: protocol.Halt})
		server.Close()
		_, _ = halted() // Reap tells if it has ended
		<-moved
	}
}

// awaitRunning reports whether Delve lets the process run before it lets go of it. Delve tells only the
// client that has moved the process, but a process that answers has run.
func awaitRunning(ctx context.Context, server *delve.Server, p *process) bool {
	for {
		if _, err := p.call(protocol.Request{Op: protocol.Ping}); err != nil || ctx.Err() != nil {
			return false
		}
		if running, err := server.Running(); running || err != nil {
			return running
		}
	}
}

// selectFrame has Delve select the goroutine, and finds its frame.
func (s *Session) selectFrame(h *Handover) error {
	id := h.Goroutine.GoID
	if err := h.Select(id); err != nil {
		return err
	}
	stack, err := h.Stack(id)
	frames := make([]stacks.Frame, len(stack))
	for i, f := range stack {
		frames[i] = stacks.Frame{Function: f.Function.Name, File: f.File, Line: f.Line}
	}
	kept := programFrames(frames)
	if len(kept) == 0 || kept[0].In("runtime.") {
		return err
	}
	// In a library, the goroutine's site is the user's call.
	at, _ := h.Goroutine.Site.Decode()
	h.Frame = kept[max(0, slices.IndexFunc(kept, func(f stacks.Frame) bool { return f.Line == at.Line && path.Base(f.File) == at.File }))]
	h.FrameNumber = slices.Index(frames, h.Frame)
	if stack[h.FrameNumber].Function.Optimized {
		s.note("the program is optimised, so Delve may miss variables; to see all, %s", s.rebuildAdvice())
	}
	if h.FrameNumber == 0 {
		return nil
	}
	return h.BreakOnce("handover", id, stack[h.FrameNumber].PC)
}

func (s *Session) resumeAfterDelve(ctx context.Context) error {
	if position, inRecording := s.Position(); inRecording {
		s.dropReplay() // Delve may have moved or changed it
		s.emit(Jumped{Position: position, Selected: s.selected})
		return nil
	}
	if err := s.Reap(ctx); err != nil || s.live == nil {
		return err
	}
	return s.stopped(ctx, Stopped{})
}
