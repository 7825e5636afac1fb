package channel

import "github.com/ddgen/ddgen/internal/runtime/gate"

// Go gives a state of its own to a select with fewer than two cases, and to a wait on a nil channel.
// Each of those waits here in a function of its own, by whose name package traceback tells the state.

// runSingle does a blocking operation that has at most one case.
//
//go:norace
func (op *operation) runSingle() int {
	if len(op.cases) == 0 {
		return op.selectNothing()
	}
	switch c := op.cases[0]; {
	case c.channel == nil && c.send:
		return op.sendToNil()
	case c.channel == nil:
		return op.receiveFromNil()
	case op.park == nil: // no select, so its caller's name tells
		return op.runInAnyMode()
	case c.send:
		return op.sendAlone()
	}
	return op.receiveAlone()
}

//go:norace
func (op *operation) runInAnyMode() int {
	if gate.Controlled() {
		return op.runObserved()
	}
	return op.run()
}

//go:norace
func (op *operation) selectNothing() int { return op.runInAnyMode() }

//go:norace
func (op *operation) sendToNil() int { return op.runInAnyMode() }

//go:norace
func (op *operation) receiveFromNil() int { return op.runInAnyMode() }

//go:norace
func (op *operation) sendAlone() int { return op.runInAnyMode() }

//go:norace
func (op *operation) receiveAlone() int { return op.runInAnyMode() }
