package debugengine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/remote"
)

// A trace does not show how goroutines wait for each other in uninstrumented code, nor that a context ends after those below it.
// So a replay may be unable to stand at a cut. The goroutines that have arrived are then allowed ever
// more steps, until the others come free. On the way back it is rather those others that stay behind.

// A replayMove is one movement of a replay from one cut to another.
type replayMove struct {
	*recording
	process      *process
	request      protocol.Request
	from, to     history.Cut
	allowed      history.Cut // to, and the steps that may free a goroutine
	mayStopShort bool        // it may once make do with a cut before to

	steps   int // how many extra steps allowMore gave last
	events  uint64
	waiting time.Time // since when the replay has had that many
	hits    []protocol.Hit
}

func (r *recording) newMove(p *process, from, to history.Cut, request protocol.Request) *replayMove {
	request.Unfinished = r.unfinished
	return &replayMove{recording: r, process: p, request: request, from: from, to: to, allowed: to}
}

// changedCounts lists the counts of to that differ from those of from.
func (r *recording) changedCounts(from, to history.Cut) (counts []protocol.Count) {
	for _, g := range r.goroutines {
		if count := to.Count(g); count != from.Count(g) {
			counts = append(counts, protocol.Count{Goroutine: g.Number(), Events: count})
		}
	}
	return counts
}

// run returns once the replay stands at m.to, which it may have changed.
func (m *replayMove) run(ctx context.Context) error {
	restoring := m.process.route != nil && m.from.Events() == 0 // the cuts on its way are none of the run's
	for {
		stop, err := m.send(ctx)
		if err != nil || stop.Reason == protocol.Arrived && !m.request.Loose {
			return err
		}
		counts := m.Start()
		for _, count := range stop.Counts {
			if g := m.recording.process.GoroutineNumbered(count.Goroutine); g != nil {
				counts[g.Index] = count.Events
			}
		}
		switch here := m.Close(m.from, counts); {
		case stop.Reason == protocol.Asked && restoring:
			return errInterrupted
		case stop.Reason == protocol.Asked:
			ctx, m.request.Goroutine = context.WithoutCancel(ctx), 0
			m.aimAt(here)
		case stop.Reason == protocol.Arrived:
			m.aimAt(here.Join(m.to))
		case restoring:
			m.request.Patient = true
		case m.steps == 0 && m.awaitsOutside():
		case m.mayStopShort:
			m.mayStopShort = false
			m.aimAt(here)
		default:
			m.allowMore(here)
		}
	}
}

func (m *replayMove) aimAt(c history.Cut) {
	m.to, m.allowed, m.steps, m.request.Patient = c, c, 0, false
}

func (m *replayMove) send(ctx context.Context) (protocol.Stop, error) {
	request, p := &m.request, m.process
	request.Limits, request.Loose = m.changedCounts(m.from, m.allowed), !slices.Equal(m.allowed, m.to)
	request.Awaited = m.changedCounts(m.from, m.to)
	if p.route != nil {
		request.Awaited = executed(p.route, request.Awaited)
	}
	reply, err := p.move(ctx, *request)
	if errors.Is(err, remote.ErrGone) {
		exit := p.exit(ctx)
		_, err = p.replay.Judge(exit)
		err = cmp.Or(err, fmt.Errorf("the replay %s before it came there", DescribeExit(exit)))
	}
	m.hits = append(m.hits, reply.Stop.Hits...)
	if reply.Stop.Events != m.events || m.waiting.IsZero() {
		m.events, m.waiting = reply.Stop.Events, time.Now()
	}
	return reply.Stop, err
}

// goal is to, with one more event for the goroutine that must come to its next operation.
func (m *replayMove) goal() history.Cut {
	goal := slices.Clone(m.to)
	if g := m.recording.process.GoroutineNumbered(m.request.Goroutine); g != nil {
		goal[g.Index]++
	}
	return goal
}

// allowMore doubles the steps of the goroutines that have arrived. When they have none left, all may go on.
func (m *replayMove) allowMore(here history.Cut) {
	m.steps = max(1, 2*m.steps)
	wider := m.Close(m.allowed, m.StepOthers(here, m.goal(), m.steps))
	if slices.Equal(wider, m.allowed) {
		wider, m.request.Patient = m.End(), true
	}
	m.allowed = wider
}

// awaitsOutside reports whether a goroutine that is behind waits for something that needs no other goroutine,
// such as input, and has not yet waited much longer than any did in the recording.
func (m *replayMove) awaitsOutside() bool {
	if time.Since(m.waiting) > time.Second+2*m.LongestRun {
		return false
	}
	reply, _ := m.process.call(protocol.Request{Op: protocol.ListGoroutines}) // the next movement meets any failure again
	goal := m.byNumber(m.goal())
	return slices.ContainsFunc(reply.Goroutines, func(g protocol.Goroutine) bool {
		behind := g.Events < goal[g.Number]
		return behind && g.State == protocol.Outside && slices.Contains([]string{"IO wait", "sleep", "syscall", "select"}, g.Status)
	})
}
