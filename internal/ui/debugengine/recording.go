package debugengine

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/history/stepping"
	"github.com/ddgen/ddgen/internal/query/match"
	"github.com/ddgen/ddgen/internal/run/seek"
	"github.com/ddgen/ddgen/logging/trace"
)

// A recording is the trace of one process, with the session's position in it.
type recording struct {
	*stepping.Stepper
	run        *history.Run
	process    *history.Process
	goroutines []*history.Goroutine // by increasing number
	unfinished bool                 // it is of the live process
	resolver   cuts.Resolver
	matched    *match.Result // against the session's model, once that is needed

	at       history.Cut
	wentBack bool      // it came there by steps back
	location *location // of the breakpoint that the session stands at, if it does
	searches map[*breakpoint]*search

	seeker      *seek.Seeker // once a route has been needed
	routeFailed bool         // so no other is tried

	differed bool // a replay of it has, with no route to blame

	replay   *process    // or nil
	replayed history.Cut // where that stands
}

func (s *Session) newRecording(run *history.Run, process *history.Process) (*recording, error) {
	switch file := process.Trace; {
	case !file.Replayable():
		return nil, fmt.Errorf("cannot replay %s: %s", file.Path, file.Damage)
	case file.Horizon != 0:
		return nil, fmt.Errorf("cannot replay %s from its beginning: its oldest epochs were dropped for --max-size", file.Path)
	}
	stepper, err := stepping.Load(run, process)
	if err != nil {
		return nil, err
	}
	stepper.Unfold = s.options.Unfold
	return &recording{
		Stepper: stepper, run: run, process: process, goroutines: process.GoroutinesByNumber(),
		resolver: cuts.Resolver{Run: run}, at: stepper.Start(), searches: map[*breakpoint]*search{},
	}, nil
}

// withRecording calls f with the recording that the session is in. In the present, that
// is what the program has recorded so far, which stays open only if f makes it s.past.
func (s *Session) withRecording(f func(*recording) error) error {
	switch {
	case s.past != nil:
		return f(s.past)
	case s.trace == "":
		return errors.New("that takes a replay, which would run an attached program a second time; 'ddgen debug RUN' opens its recording")
	case s.live != nil:
		if err := s.live.syncRun(); err != nil {
			return err
		}
	}
	run, err := history.OpenTraces(filepath.Dir(s.trace), []string{s.trace})
	if err != nil {
		return err
	}
	r, err := s.newRecording(run, run.Processes[0])
	if err == nil {
		r.at, r.unfinished = r.End(), s.live != nil
		err = f(r)
	}
	if s.past == nil {
		run.Close()
	}
	return err
}

func (s *Session) leavePast() {
	if s.past != nil {
		s.dropReplay()
		s.past.run.Close()
		s.past = nil
	}
}

// shortSite returns a site as the protocol has it, without its file's folder.
func shortSite(full *trace.Site) *site.Site {
	s := trace.PlainSite(full)
	_, s.File = filepath.Split(s.File)
	return &s
}

// callSite returns the user's call that has led to a site in a library, as the protocol has it, or nil if none was on the stack.
func callSite(full *trace.Site) *site.Site {
	if full.Inner == nil || full.Background {
		return nil
	}
	return &site.Site{Package: full.Package, Function: full.Function, File: filepath.Base(full.File), Line: full.Line, Name: full.Callee}
}

func (r *recording) goroutineOf(n eventgraph.Node) *history.Goroutine {
	return r.run.Goroutines[r.Index(n)]
}

func (r *recording) goroutineID(g *history.Goroutine) string { return r.process.Local(g.ID()) }

// byNumber returns the counts of a cut that are not zero, by the numbers of their goroutines.
// Unlike their indexes, those stay the same while a trace grows.
func (r *recording) byNumber(c history.Cut) map[uint64]uint64 {
	counts := map[uint64]uint64{}
	for _, g := range c.Goroutines(r.run) {
		counts[g.Number()] = c.Count(g)
	}
	return counts
}

// operation describes an event as a process would, but for its message.
func (r *recording) operation(n eventgraph.Node) protocol.Operation {
	at, object := shortSite(r.Label(n).Site), r.Objects[r.ObjectOf(n)].Number
	described := protocol.Operation{Kind: r.Label(n).Kind, Site: at.Encode(), Object: object, Name: protocol.NameAt(at)}
	if call := callSite(r.Label(n).Site); call != nil && described.Kind != trace.Start && described.Kind != trace.End {
		described.Site, described.Inner = protocol.Place(described.Site, call.Encode())
		described.Begins = r.BeginsCall(n)
	}
	if o := r.process.ObjectNumbered(object); o.Exists() && o.Made() {
		described.Name = o.Name()
	}
	return described
}

// asRecorded gives a replay's goroutines the names that they have in the run. On a route, some stop short of their ends, and are left out.
func (r *recording) asRecorded(goroutines []protocol.Goroutine) []protocol.Goroutine {
	if r.replay.route != nil {
		goroutines = slices.DeleteFunc(goroutines, func(g protocol.Goroutine) bool { return !r.Alive(r.at, r.process.GoroutineNumbered(g.Number)) })
	}
	for i := range goroutines {
		if g := r.process.GoroutineNumbered(goroutines[i].Number); g != nil {
			goroutines[i].ID, goroutines[i].Function = r.goroutineID(g), g.FunctionAt(goroutines[i].Events)
			goroutines[i].Folded = min(r.Folded(r.at, g.Index), goroutines[i].Events)
		}
	}
	return goroutines
}
