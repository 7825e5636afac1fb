package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/term"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/delve"
)

func init() {
	register(others, &command{
		name: "delve", aliases: []string{"dlv"}, arguments: "[listen [PORT]]", summary: "hand the program over to Delve, here or for an editor",
		details: `Delve finds the program at this cut, and the selected goroutine's frame chosen. Its first continue
stops when that goroutine's operation is done; next and step work from there. A recording goes on
as recorded. Afterwards the console is at this cut again, or where Delve has left a live program.

With listen, Delve serves editors on a Unix socket that is yours alone, until one detaches or until
Ctrl-C. On Linux, where Delve can tell who connects, it may have a PORT of 127.0.0.1 instead.`,
		run: (*Session).handOver, complete: func(*Session, []string) []string { return []string{"listen"} },
	})
}

// parseHandOver reads [listen [PORT]].
func parseHandOver(args string) (headless bool, port int, err error) {
	word, number := cutWord(args)
	switch {
	case word == "" && !term.IsTerminal(int(os.Stdin.Fd())):
		return false, 0, errors.New("the console does not read from a terminal; 'delve listen' serves an editor, or 'dlv connect'")
	case word != "" && word != "listen":
		return false, 0, errUsage
	case number == "":
		return word != "", 0, nil
	}
	parsed, err := strconv.ParseUint(number, 10, 16)
	if err != nil {
		return false, 0, fmt.Errorf("%s is no port; Delve can run any code, so it listens on a private socket or on 127.0.0.1 only", display.Clip(number, 40))
	}
	return true, int(parsed), nil
}

func (s *Session) handOver(ctx context.Context, args string) error {
	headless, port, err := parseHandOver(args)
	if err != nil {
		return err
	}
	dlv, err := delve.Find()
	if err != nil {
		return err
	}
	p, err := s.whole(ctx)
	switch {
	case err != nil:
		return err
	case p.child == nil:
		return errors.New("an attached process runs on once Delve has stopped it for longer than the console's lease; " +
			"record it and debug the run, or quit and use 'dlv attach'")
	case delve.Stripped(p.child.Path()):
		return errors.New("the program has no debug information, as after go test or -ldflags=-w; " + s.rebuildAdvice())
	}
	selected, err := s.goroutineOr(ctx, "")
	if err != nil {
		return err
	}
	if _, err := p.call(protocol.Request{Op: protocol.SetBreakpoints}); err != nil { // the next movement sends them again
		return err
	}
	server, err := delve.Attach(ctx, dlv, p.hello.PID, port)
	if err != nil {
		return err
	}
	takeBack := s.yield(server, p)
	frame, err := s.present(server, selected)
	if err == nil && headless {
		s.say("Delve listens at %s; Ctrl-C takes the program back", server.Address)
		select {
		case <-ctx.Done():
		case <-server.Done():
		case <-p.Gone():
		}
	} else if err == nil {
		s.say("to come back, say exit to Delve, and n to its question")
		err = server.Terminal(frame) // Ctrl-C is Delve's meanwhile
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

// yield lets the program go when Delve first does, so that one who only looks leaves it at its cut.
// The function that it returns ends the server, and halts the program.
func (s *Session) yield(server *delve.Server, p *process) (takeBack func()) {
	ctx, cancel := context.WithCancel(context.Background())
	moved := make(chan struct{})
	var leaving atomic.Bool
	go func() {
		defer close(moved)
		if !awaitRunning(server, p, &leaving) {
			return
		}
		reply, err := p.movement(ctx, protocol.Request{Op: protocol.Continue})
		if err == nil && ctx.Err() == nil {
			why := "it is about to panic"
			if reply.Stop.Reason == protocol.Deadlocked {
				why = "it is deadlocked"
			}
			s.note("the program has halted, since %s; interrupt Delve to look", why)
		}
	}()
	return func() {
		leaving.Store(true)
		cancel()
		// Either must be under way before Delve lets go, or the program would run on.
		if s.past != nil {
			p.child.Kill()
		}
		halted := p.Begin(protocol.Request{Op: protocol.Halt})
		server.Close()
		_, _ = halted() // sweep tells if it has ended
		<-moved
	}
}

// awaitRunning reports whether Delve lets the process run before it lets go of it. Delve tells only the
// client that has moved the process, but a process that answers has run.
func awaitRunning(server *delve.Server, p *process, leaving *atomic.Bool) bool {
	for {
		if _, err := p.call(protocol.Request{Op: protocol.Ping}); err != nil || leaving.Load() {
			return false
		}
		if running, err := server.Running(); running || err != nil {
			return running
		}
	}
}

// present has Delve show a goroutine, and returns the number of its innermost frame that is the program's.
func (s *Session) present(server *delve.Server, g *protocol.Goroutine) (frame int, err error) {
	if err := server.Select(g.GoID); err != nil {
		return 0, err
	}
	stack, err := server.Stack(g.GoID)
	frames := make([]stacks.Frame, len(stack))
	for i, f := range stack {
		frames[i] = stacks.Frame{Function: f.Function.Name, File: f.File, Line: f.Line}
	}
	kept := programFrames(frames)
	if len(kept) == 0 || kept[0].In("runtime.") {
		return 0, err
	}
	frame = slices.Index(frames, kept[0])
	if stack[frame].Function.Optimized {
		s.note("the program is optimised, so Delve may miss variables; to see all, %s", s.rebuildAdvice())
	}
	s.say("%s is Delve's goroutine %d, and %s its frame %d", g.ID, g.GoID, shortPath(kept[0].File, kept[0].Line), frame)
	if frame == 0 {
		return 0, nil
	}
	return frame, server.BreakOnce("handover", g.GoID, stack[frame].PC)
}

func (s *Session) resumeAfterDelve(ctx context.Context) error {
	if s.past != nil {
		s.dropPlayer() // Delve may have moved or changed it
		s.sayPosition()
		return nil
	}
	s.sweep(ctx)
	if s.live == nil {
		return nil
	}
	return s.overview(ctx)
}
