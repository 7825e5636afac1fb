package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/course"
	"github.com/ddgen/ddgen/internal/remote"
)

// A trace does not show how goroutines wait for each other in uninstrumented code, as through an io.Pipe.
// So a replay may be unable to stand at a cut. The goroutines that have arrived are then allowed ever
// more steps, until the others come free. On the way back it is rather those others that stay behind.

// A journey is one movement of a replay from one cut to another.
type journey struct {
	*recording
	process  *process
	request  protocol.Request
	from, to course.Cut
	allowed  course.Cut // to, and the steps that may free a goroutine
	yields   bool       // it may once fall short of to

	steps   int // that were last allowed
	events  uint64
	waiting time.Time // since when the replay has had that many
	hits    []protocol.Sighting
}

func (r *recording) journey(p *process, from, to course.Cut, request protocol.Request) *journey {
	request.Unfinished = r.unfinished
	return &journey{recording: r, process: p, request: request, from: from, to: to, allowed: to}
}

// gains lists the counts of to that differ from those of from.
func gains(from, to course.Cut) (counts []protocol.Count) {
	for g, count := range to {
		if count != from[g] {
			counts = append(counts, protocol.Count{Goroutine: uint64(g), Events: uint64(count)})
		}
	}
	return counts
}

// travel returns once the replay stands at j.to, which it may have changed.
func (j *journey) travel(ctx context.Context) error {
	restoring := j.process.route != nil && j.from.Events() == 0 // the cuts on its way are none of the run's
	for {
		stop, err := j.move(ctx)
		if err != nil || stop.Reason == protocol.Arrived && !j.request.Loose {
			return err
		}
		counts := j.Start()
		for _, count := range stop.Counts {
			if count.Goroutine < uint64(len(counts)) {
				counts[count.Goroutine] = uint32(count.Events)
			}
		}
		switch here := j.Close(j.from, counts); {
		case stop.Reason == protocol.Asked && restoring:
			return errInterrupted
		case stop.Reason == protocol.Asked:
			ctx, j.request.Goroutine = context.WithoutCancel(ctx), 0
			j.aimAt(here)
		case stop.Reason == protocol.Arrived:
			j.aimAt(here.Join(j.to))
		case restoring:
			j.request.Patient = true
		case j.steps == 0 && j.awaitsOutside():
		case j.yields:
			j.yields = false
			j.aimAt(here)
		default:
			j.allowMore(here)
		}
	}
}

func (j *journey) aimAt(c course.Cut) {
	j.to, j.allowed, j.steps, j.request.Patient = c, c, 0, false
}

func (j *journey) move(ctx context.Context) (protocol.Stop, error) {
	request, p := &j.request, j.process
	request.Limits, request.Loose = gains(j.from, j.allowed), !slices.Equal(j.allowed, j.to)
	request.Awaited = gains(j.from, j.to)
	if p.route != nil {
		request.Awaited = executed(p.route, request.Awaited)
	}
	reply, err := p.movement(ctx, *request)
	if errors.Is(err, remote.ErrGone) {
		exit := p.exit(ctx)
		_, err = p.replay.Judge(exit)
		err = cmp.Or(err, fmt.Errorf("the replay %s before it came there", ending(exit)))
	}
	j.hits = append(j.hits, reply.Stop.Hits...)
	if reply.Stop.Events != j.events || j.waiting.IsZero() {
		j.events, j.waiting = reply.Stop.Events, time.Now()
	}
	return reply.Stop, err
}

// goal is to, with one more event for the goroutine that must come to its next operation.
func (j *journey) goal() course.Cut {
	goal := slices.Clone(j.to)
	goal[j.request.Goroutine]++
	return goal
}

// allowMore doubles the steps of the goroutines that have arrived. When they have none left, all may go on.
func (j *journey) allowMore(here course.Cut) {
	j.steps = max(1, 2*j.steps)
	wider := j.Close(j.allowed, j.StepOthers(here, j.goal(), j.steps))
	if slices.Equal(wider, j.allowed) {
		wider, j.request.Patient = j.End(), true
	}
	j.allowed = wider
}

// awaitsOutside reports whether a goroutine that is behind waits for what may
// come with no other's help, and not much longer than any did in the recording.
func (j *journey) awaitsOutside() bool {
	if time.Since(j.waiting) > time.Second+2*j.LongestRun {
		return false
	}
	reply, _ := j.process.call(protocol.Request{Op: protocol.ListGoroutines}) // the next movement meets any failure again
	goal := j.goal()
	return slices.ContainsFunc(reply.Goroutines, func(g protocol.Goroutine) bool {
		behind := g.Number < uint64(len(goal)) && g.Events < uint64(goal[g.Number])
		return behind && g.Standing == protocol.Outside && slices.Contains([]string{"IO wait", "sleep", "syscall", "select"}, g.Status)
	})
}
