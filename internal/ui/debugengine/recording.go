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
	"github.com/ddgen/ddgen/internal/history/course"
	"github.com/ddgen/ddgen/internal/query/match"
	"github.com/ddgen/ddgen/internal/run/seek"
)

// A recording is the trace of one process, with the session's position in it.
type recording struct {
	*course.Course
	run        *history.Run
	process    *history.Process
	goroutines map[uint32]*history.Goroutine
	unfinished bool // it is of the live process
	resolver   cuts.Resolver
	matched    *match.Result // against the session's model, once that is needed

	at       course.Cut
	wentBack bool      // it came there by steps back
	location *location // of the breakpoint that the session stands at, if it does
	searches map[*breakpoint]*search

	seeker      *seek.Seeker // once a route has been needed
	routeFailed bool         // so no other is tried

	replay   *process   // or nil
	replayed course.Cut // where that stands
}

func newRecording(run *history.Run, process *history.Process) (*recording, error) {
	switch file := process.Trace; {
	case !file.Replayable():
		return nil, fmt.Errorf("cannot replay %s: %s", file.Path, file.Damage)
	case file.Horizon != 0:
		return nil, fmt.Errorf("cannot replay %s from its beginning: its oldest epochs were dropped for --max-size", file.Path)
	}
	c, err := course.Load(process)
	if err != nil {
		return nil, err
	}
	r := &recording{
		Course: c, run: run, process: process, resolver: cuts.Resolver{Run: run}, at: c.Start(),
		goroutines: map[uint32]*history.Goroutine{}, searches: map[*breakpoint]*search{},
	}
	for _, g := range process.Goroutines {
		r.goroutines[uint32(g.Number())] = g
	}
	return r, nil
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
	r, err := newRecording(run, run.Processes[0])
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

func (r *recording) site(number uint32) *site.Site {
	s := site.Site(r.process.Trace.Site(number))
	_, s.File = filepath.Split(s.File)
	return &s
}

func (r *recording) goroutineID(number uint32) string {
	return r.process.Local(r.goroutines[number].ID())
}

// operation describes an event as a process would, but for its message.
func (r *recording) operation(ref course.Ref) protocol.Operation {
	e := r.Event(ref)
	at := r.site(e.Site)
	described := protocol.Operation{Kind: e.Kind, Site: at.Encode(), Object: uint64(e.Object), Name: at.Name}
	if o := r.process.ObjectNumbered(uint64(e.Object)); o.Exists() && o.Made() {
		described.Name = o.Name()
	}
	return described
}

// asRecorded gives a replay's goroutines the names that they have in the run. On a route, some stop short of their ends, and are left out.
func (r *recording) asRecorded(goroutines []protocol.Goroutine) []protocol.Goroutine {
	if r.replay.route != nil {
		goroutines = slices.DeleteFunc(goroutines, func(g protocol.Goroutine) bool { return !r.Alive(r.at, uint32(g.Number)) })
	}
	for i := range goroutines {
		if g, number := &goroutines[i], uint32(goroutines[i].Number); r.goroutines[number] != nil {
			g.ID, g.Function = r.goroutineID(number), r.goroutines[number].Function()
		}
	}
	return goroutines
}
