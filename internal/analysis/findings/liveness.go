package findings

import (
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A liveness is whether a goroutine could have gone on, had the process not ended.
type liveness uint8

const (
	exited     liveness = iota // it had ended
	runnable                   // it could
	releasable                 // it waited, and a live goroutine might have released it
	parked                     // it waited in package testing or on an unrecorded lock, which only another goroutine can end
	stuck                      // it waited for good
	idle                       // it is a library's, and waited for work that would never come
)

func (s liveness) canGoOn() bool { return s == runnable || s == releasable }

// findLiveness works out each goroutine's liveness. Every waiting goroutine starts out stuck, and
// becomes releasable if one that can go on may end its wait, until nothing changes.
func (p *process) findLiveness() {
	if p.waits == nil && p.stackOf == nil {
		return
	}
	for _, g := range p.Goroutines {
		p.info(g).liveness = p.initialLiveness(g)
	}
	p.findUnrecorded()
	p.noteHolds()
	p.noteTimers()
	if p.ending != asleep {
		newPropagation(p).propagate()
	}
	for _, g := range p.Goroutines {
		switch own := p.info(g); {
		case own.liveness != stuck:
		case p.isIdleInLibrary(g):
			own.liveness = idle
		default:
			p.stuck = append(p.stuck, g)
		}
	}
}

func (p *process) initialLiveness(g *history.Goroutine) liveness {
	stack := p.stackOf[uint64(g.GoID)]
	switch {
	case g.Block == nil:
		return p.unblockedLiveness(g, stack)
	case waitsTo(g, trace.Resume):
		return parked
	case waitsTo(g, trace.OSSignal): // it can release only those who wait on a signal channel, and they go on anyway
		return idle
	case p.ending == asleep:
		return stuck
	case stack != nil && !stack.WaitsForOthers() && !waitsTo(g, trace.PipeRead) && !waitsTo(g, trace.PipeWrite): // to Go, those are in I/O
		return runnable
	case waitsTo(g, trace.Join):
		if subtest := p.info(g).subtest; subtest != nil && isRunningTest(subtest) && !waitsTo(subtest, trace.Resume) {
			return stuck
		}
		return parked
	case p.walk.EndState(g) != history.Blocked, slices.ContainsFunc(g.Block.Wants, awaitsSignal):
		return runnable
	}
	return stuck
}

func (p *process) unblockedLiveness(g *history.Goroutine, stack *stacks.Goroutine) liveness {
	switch state := p.walk.EndState(g); {
	case g.Last.Kind == trace.Quit && g.Origin != history.Main:
		return runnable // it ended the program under the others' feet
	case state == history.Ended, state == history.Panicked:
		return exited
	case stack != nil && (p.ending == asleep || isParked(stack)):
		return parked
	case stack == nil && p.stackOf != nil && (state == history.Unknown || g.Origin == history.Main), p.ending == asleep:
		return exited
	case g.Origin == history.Main && p.ending == finished:
		return exited
	}
	return runnable
}

func waitsTo(g *history.Goroutine, kind trace.Kind) bool {
	return len(wantsOf(g)) == 1 && g.Block.Wants[0].Kind == kind
}

// awaitsSignal reports whether want is a channel for signal.Notify, whose use of it is not recorded until a signal comes.
func awaitsSignal(want history.Want) bool {
	return want.Kind == trace.Recv && want.Object.Exists() && strings.Contains(want.Object.Site().Actual().Source, ".Signal")
}

// isParked reports whether only another goroutine can end an unrecorded wait. A receive may be from a timer.
func isParked(stack *stacks.Goroutine) bool {
	top := stack.Top()
	switch {
	case slices.ContainsFunc(stack.Frames, isProbe), top.In("testing.(*M).startAlarm"):
		return true
	case isMachinery(top): // the dump and the trace are of different moments
		return false
	case top.In("testing.") && stack.WaitsForOthers():
		return true
	}
	return stack.Activity() == stacks.Parked
}

func isMachinery(f stacks.Frame) bool { return runtimepath.Machinery(f.Function) != "" }

func isProbe(f stacks.Frame) bool { return runtimepath.Machinery(f.Function) == "probe" }

// findUnrecorded looks in the dump for a goroutine that has no events and can go on.
func (p *process) findUnrecorded() {
	if p.stackOf == nil || p.ending == asleep {
		return
	}
	recorded := map[int64]bool{}
	for _, g := range p.Goroutines {
		recorded[g.GoID] = true
	}
	p.anyLive = slices.ContainsFunc(p.dump.Goroutines, func(stack *stacks.Goroutine) bool { return !recorded[int64(stack.ID)] && !isParked(stack) })
}

func (p *process) noteHolds() {
	for _, state := range p.walk.Held() {
		if state.Object.Process() != p.Process {
			continue
		}
		for _, ref := range state.Holders() {
			if own := p.info(ref.Goroutine); !p.hasReturned(ref) {
				own.holds = append(own.holds, hold{ref, state.Object})
			}
		}
	}
}

// An operation is something that goroutines wait to do.
type operation struct {
	kind   trace.Kind
	object history.Object
}

// blockersOf returns the goroutines that must all go on before op can be done, if the trace tells who they are.
// A holder that has returned is not among them, unless its goroutine wants the lock again and no other may unlock it.
func (p *process) blockersOf(op operation) (blockers []*history.Goroutine, known bool) {
	state := p.walk.State(op.object)
	switch op.kind {
	case trace.Lock, trace.RLock, trace.Once:
		holders := state.Holders()
		for _, holder := range holders {
			if !p.hasReturned(holder) || wantsAgain(holder, op.object) && p.sources.proof(holder.Site).Balanced {
				blockers = append(blockers, holder.Goroutine)
			}
		}
		return blockers, len(holders) > 0 && !state.Handed && !state.Inexact
	case trace.Wait:
		blockers = slices.SortedFunc(maps.Keys(p.waits.awaited[op.object].owingDone), byIndex)
		// One that ended without a Done may have passed the duty on.
		ended := slices.ContainsFunc(blockers, func(g *history.Goroutine) bool { return p.info(g).liveness == exited })
		return blockers, len(blockers) > 0 && int64(len(blockers)) == state.Counter && !ended
	}
	return nil, false
}
