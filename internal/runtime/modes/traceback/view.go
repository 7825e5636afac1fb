package traceback

import "github.com/ddgen/ddgen/internal/runtime/gate"

// A view says how a goroutine differs natively, besides having none of ddgen's frames.
type view struct {
	hidden bool // it would not exist
	raw    bool // it is ddgen's own and has crashed, so every frame is wanted
	// The frames before first are ddgen's means of waiting. Those of wait take their place, unless it is nil.
	first int
	wait  *wait
	state string
	// starting is set if it has yet to call the function of its go statement, and so has no frame to show.
	starting bool
}

const (
	running  = "running"
	runnable = "runnable"
)

// newView works out the view of a goroutine from its frames, innermost first, and its state.
// It marks the literals of select statements among the frames.
//
//go:norace
func newView(frames []class, state string) view {
	v := view{state: state}
	for i, frame := range frames {
		if rules[frame.rule].role == parks && i > 0 && frames[i-1].kind == program {
			frames[i-1].kind = generated
		}
	}
	if isOwnGoroutine(frames) {
		return view{hidden: state != running, raw: state == running}
	}
	top, callsLibrary := 0, false
	for top < len(frames) && (frames[top].kind == scheduler || frames[top].kind == library) {
		callsLibrary = callsLibrary || frames[top].kind == library
		top++
	}
	if top == len(frames) || frames[top].kind == program {
		return v
	}
	if rules[frames[top].rule].role == dumps {
		v.first = top + 2 // past its caller too, which is runtime.Stack or the stand-in for that
		return v
	}
	if state == running || callsLibrary && frames[top].kind != machinery {
		return v // what it does in the standard library, the program has asked for
	}

	end := top
	for end < len(frames) && frames[end].kind != program {
		end++
	}
	own := frames[top:end]
	v.first, v.state = top, runnable
	if wait := waitOf(own); wait != nil && state != runnable {
		v.wait, v.state = wait, wait.state
	}
	if end == len(frames) {
		v.hidden = !has(own, starts) || has(own, ends)
		v.starting = v.state == runnable
	}
	return v
}

// isOwnGoroutine reports whether a stack begins in ddgen's machinery, as none of the program's does.
//
//go:norace
func isOwnGoroutine(frames []class) bool {
	last := len(frames) - 1
	for last >= 0 && frames[last].kind == scheduler {
		last--
	}
	return last >= 0 && frames[last].kind == machinery
}

// waitOf returns the operation that a goroutine is blocked in, given the frames above the program's, or nil.
//
// One that a search holds before an operation is only runnable: the program could tell that it has yet to join the
// queue of a channel or a lock. A replay follows its recording whatever the program sees, and holds the waits of that recording at the gate.
//
//go:norace
func waitOf(frames []class) *wait {
	var found *wait
	for _, frame := range frames {
		switch r := &rules[frame.rule]; {
		case r.role == busy, r.role == arriving && gate.Installed.Serial:
			return nil
		case r.role == refines, r.role == waits && found == nil:
			found = r.wait
		}
	}
	return found
}

//go:norace
func has(frames []class, wanted role) bool {
	for _, frame := range frames {
		if rules[frame.rule].role == wanted {
			return true
		}
	}
	return false
}
