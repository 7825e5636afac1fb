package restore

import (
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/logging/trace"
)

// A jump over a loop's rounds also leaves out the goroutines that those rounds started. This file
// finds whether any of them still runs at a checkpoint, and what code they may have been sent.

// A subtree is a goroutine with its descendants.
type subtree struct {
	outer  *subtree
	parent *indexedGoroutine
	seq    uint64 // of the parent's go statement
	alive  int    // 1 for its root until that ends, and 1 for each subtree just below that is alive
}

// start notes that g's event seq has started child.
func (g *indexedGoroutine) start(child *indexedGoroutine, seq uint64) {
	child.subtree = &subtree{outer: g.subtree, parent: g, seq: seq}
	g.children = append(g.trimChildren(), child.subtree)
	child.subtree.add(1)
}

// add changes alive by 1 or -1, and passes that outwards if the subtree has thereby begun or ended.
func (s *subtree) add(change int) {
	for ; s != nil; s = s.outer {
		s.alive += change
		if s.alive != max(change, 0) {
			return
		}
	}
}

// trimChildren drops subtrees from the end of the list until the last is alive.
func (g *indexedGoroutine) trimChildren() []*subtree {
	for len(g.children) > 0 && g.children[len(g.children)-1].alive == 0 {
		g.children = g.children[:len(g.children)-1]
	}
	return g.children
}

// hasDescendantSince reports whether a goroutine is alive that descends from an event at or after seq.
func (g *indexedGoroutine) hasDescendantSince(seq uint64) bool {
	children := g.trimChildren()
	return len(children) > 0 && children[len(children)-1].seq >= seq
}

// A receivedCallee came in a message to a goroutine, or to a descendant. A loop may call it although it is in none of the loop's states.
type receivedCallee struct {
	heapcodec.Callee
	// through is the Seq of the latest go statement that led to such a descendant. It is the greatest number if the goroutine got it itself.
	through uint64
}

// noteCallees gives the callees of a message to its receiver, and to the goroutines whose loops may have started that.
func (x *indexer) noteCallees(g *indexedGoroutine, event *trace.Record) {
	callees := x.callees[event.Cause]
	if event.Kind != trace.Recv || callees == nil {
		return
	}
	delete(x.callees, event.Cause)
	for _, callee := range callees {
		isNew := g.addCallee(callee, math.MaxUint64)
		for s := g.subtree; s != nil && isNew; s = s.outer {
			isNew = s.parent.addCallee(callee, s.seq)
		}
	}
}

// addCallee reports whether the goroutine's ancestors have yet to learn of the callee.
func (g *indexedGoroutine) addCallee(callee heapcodec.Callee, through uint64) bool {
	i := slices.IndexFunc(g.callees, func(r receivedCallee) bool { return r.Callee == callee })
	if i < 0 {
		g.callees = append(g.callees, receivedCallee{callee, through})
		return true
	}
	g.callees[i].through = max(g.callees[i].through, through)
	return false
}

// calleesSince returns what has come to the goroutine, or to those that descend from its events at or after seq.
func (g *indexedGoroutine) calleesSince(seq uint64) (callees []heapcodec.Callee) {
	for _, r := range g.callees {
		if r.through >= seq {
			callees = append(callees, r.Callee)
		}
	}
	return callees
}
