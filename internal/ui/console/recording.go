package console

import (
	"context"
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
	wentBack bool  // by steps, to come there
	stop     *stop // that the session stands at, if it does
	searches map[*breakpoint]*search

	seeker    *seek.Seeker // once a route has been needed
	routeless bool         // one has failed

	player *process   // a replay, or nil
	played course.Cut // where that stands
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

// recorded returns the recording that the session is in. In the present, that is what the
// program has recorded so far, and done must be called once the session has entered it or not.
func (s *Session) recorded() (r *recording, done func(), err error) {
	switch {
	case s.past != nil:
		return s.past, func() {}, nil
	case s.trace == "":
		return nil, nil, errors.New("that takes a replay, which would run an attached program a second time; 'ddgen debug RUN' opens its recording")
	}
	if s.live != nil {
		if err := s.live.keep(); err != nil {
			return nil, nil, err
		}
	}
	run, err := history.OpenTraces(filepath.Dir(s.trace), []string{s.trace})
	if err != nil {
		return nil, nil, err
	}
	r, err = newRecording(run, run.Processes[0])
	if err != nil {
		run.Close()
		return nil, nil, err
	}
	r.at, r.unfinished = r.End(), s.live != nil
	return r, func() {
		if s.past != r {
			run.Close()
		}
	}, nil
}

func (s *Session) leavePast() {
	if s.past != nil {
		s.dropPlayer()
		s.past.run.Close()
		s.past = nil
	}
}

// branch makes a request with which the replay leaves its recording, and becomes the live process of a new run.
func (s *Session) branch(ctx context.Context, request protocol.Request) (protocol.Reply, error) {
	p, err := s.whole(ctx)
	if err != nil {
		return protocol.Reply{}, err
	}
	if request.Op != protocol.Branch {
		check := request
		check.Check = true
		if reply, err := p.call(check); err != nil {
			return reply, err
		}
	}
	p.run, p.destination, err = s.newRun()
	if err != nil {
		return protocol.Reply{}, err
	}
	s.past.player = nil
	s.leavePast()
	s.adopt(p)
	s.note("this is a new run from here on, %s; the recording stays as it is", p.runName())
	reply, err := p.call(request)
	return reply, errors.Join(err, p.keep())
}

// cutOf returns the cut nearest to one of the run's at which a replay can stand.
func (r *recording) cutOf(c history.Cut) (course.Cut, error) {
	c, err := cuts.Replayable(r.run, c)
	return r.cutAround(c), err
}

// cutAround returns the least cut at which a replay can stand that has all of c.
func (r *recording) cutAround(c history.Cut) course.Cut {
	wanted := r.Start()
	for number, g := range r.goroutines {
		wanted[number] = uint32(c.Count(g))
	}
	return r.Close(r.Start(), wanted)
}

// inRun is the inverse of cutOf.
func (r *recording) inRun(c course.Cut) history.Cut {
	converted := r.run.Start()
	for number, g := range r.goroutines {
		if c[number] > 0 {
			converted[g.Index] = uint64(c[number])
		}
	}
	return converted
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

// mend gives a replay's goroutines the names that they have in the run. On a route, some stop short of their ends, and are left out.
func (r *recording) mend(goroutines []protocol.Goroutine) []protocol.Goroutine {
	if r.player.route != nil {
		goroutines = slices.DeleteFunc(goroutines, func(g protocol.Goroutine) bool { return !r.Alive(r.at, uint32(g.Number)) })
	}
	for i := range goroutines {
		if g, number := &goroutines[i], uint32(goroutines[i].Number); r.goroutines[number] != nil {
			g.ID, g.Function = r.goroutineID(number), r.goroutines[number].Function()
		}
	}
	return goroutines
}
