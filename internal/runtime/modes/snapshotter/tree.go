package snapshotter

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/object"
)

// This file keeps the spawn tree, and drops what has ended.

//go:norace
func (w *world) add(n, parent *node) {
	w.nodes++
	if parent == nil {
		w.root = n
		return
	}
	parent.adopt(n)
}

//go:norace
func (n *node) adopt(child *node) {
	child.parent, child.previous, child.next = n, nil, n.child
	if n.child != nil {
		n.child.previous = child
	}
	n.child = child
}

// following returns the node after n in a walk of the whole tree, or nil.
//
//go:norace
func (n *node) following() *node {
	if n.child != nil {
		return n.child
	}
	for n != nil && n.next == nil {
		n = n.parent
	}
	if n == nil {
		return nil
	}
	return n.next
}

// end takes an ended goroutine out of the tree. A protocol may be on its way
// down, so during a snapshot that waits. The root stays for good.
//
//go:norace
func (w *world) end(n *node) {
	w.settle(n)
	n.g, n.now = nil, local{seq: n.now.seq, ended: true}
	if n == w.root {
		return
	} else if w.taking {
		w.ghosts = race.Append(w.ghosts, n)
		return
	}
	parent := n.parent
	if n.previous == nil {
		parent.child = n.next
	} else {
		n.previous.next = n.next
	}
	if n.next != nil {
		n.next.previous = n.previous
	}
	for child := n.child; child != nil; {
		next := child.next
		parent.adopt(child)
		child = next
	}
	for _, l := range n.links {
		w.links.Put(linkKey(n, l.channel), nil)
		l.node = nil
		if l.now.sent+l.now.received+l.channel.now.Count > 0 {
			w.linkOf(parent, l.channel).now.add(l.now)
		}
	}
	n.links, n.child = nil, nil
	w.nodes--
}

//go:norace
func (t *traffic) add(other traffic) {
	t.sent, t.received = t.sent+other.sent, t.received+other.received
	for _, place := range other.sentLog {
		t.sentLog = race.Append(t.sentLog, place)
	}
	for _, place := range other.receivedLog {
		t.receivedLog = race.Append(t.receivedLog, place)
	}
}

//go:norace
func (w *world) needsSweep() bool {
	return !w.taking && w.garbage > 1024+w.nodes+(len(w.all)+w.links.Len())/2
}

// sweepIfDue drops what concerns collected objects and ended goroutines, at a cost in proportion to what has been added.
//
//go:norace
func (w *world) sweepIfDue() {
	if !w.needsSweep() {
		return
	}
	for n := w.root; n != nil; {
		next := n.following()
		if n.adopted && n.g != nil && n.g.Number != n.number { // nothing logs such a goroutine's end
			w.end(n)
		}
		n = next
	}
	var alive []*shadow
	for _, s := range w.all {
		s.dead = s.now.Count+s.previous.Count == 0 && !object.Alive(s.object)
		if s.dead {
			w.shadows.Put(s.object.Number, nil)
			continue
		}
		alive, s.users = race.Append(alive, s), w.liveLinks(s.users)
	}
	for n := w.root; n != nil; n = n.following() {
		n.links = w.liveLinks(n.links)
	}
	w.all, w.garbage = alive, 0
}

//go:norace
func (w *world) liveLinks(links []*link) (live []*link) {
	for _, l := range links {
		if l.node != nil && l.channel.dead {
			w.links.Put(linkKey(l.node, l.channel), nil)
		} else if l.node != nil {
			live = race.Append(live, l)
		}
	}
	return live
}
