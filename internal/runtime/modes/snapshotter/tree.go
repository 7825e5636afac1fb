package snapshotter

import (
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/object"
)

// This file keeps the spawn tree, and drops what has ended.

//go:norace
func (m *model) add(gm, parent *goroutineModel) {
	m.goroutines++
	if parent == nil {
		m.root = gm
		return
	}
	parent.adopt(gm)
}

//go:norace
func (gm *goroutineModel) adopt(child *goroutineModel) {
	child.parent, child.previous, child.next = gm, nil, gm.child
	if gm.child != nil {
		gm.child.previous = child
	}
	gm.child = child
}

// successor returns the goroutine after gm in a walk of the whole tree, or nil.
//
//go:norace
func (gm *goroutineModel) successor() *goroutineModel {
	if gm.child != nil {
		return gm.child
	}
	for ; gm != nil; gm = gm.parent {
		if gm.next != nil {
			return gm.next
		}
	}
	return nil
}

// end takes an ended goroutine out of the tree. A protocol may be on its way
// down, so during a snapshot that waits. The root stays for good.
//
//go:norace
func (m *model) end(gm *goroutineModel) {
	m.stopAwaiting(gm)
	gm.g, gm.now = nil, goroutineState{seq: gm.now.seq, ended: true}
	if gm == m.root {
		return
	} else if m.taking {
		m.endedMeanwhile = race.Append(m.endedMeanwhile, gm)
		return
	}
	parent := gm.parent
	if gm.previous == nil {
		parent.child = gm.next
	} else {
		gm.previous.next = gm.next
	}
	if gm.next != nil {
		gm.next.previous = gm.previous
	}
	for child := gm.child; child != nil; {
		next := child.next
		parent.adopt(child)
		child = next
	}
	for _, l := range gm.links {
		m.links.Put(linkKey(gm, l.channel), nil)
		l.goroutineModel = nil
		if l.now.sent+l.now.received+l.channel.now.Count > 0 {
			m.linkOf(parent, l.channel).now.add(l.now)
		}
	}
	gm.links, gm.child = nil, nil
	m.goroutines--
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
func (m *model) needsSweep() bool {
	return !m.taking && m.garbage > 1024+m.goroutines+(len(m.objectList)+m.links.Len())/2
}

// sweepIfDue drops what concerns collected objects and ended goroutines, at a cost in proportion to what has been added.
//
//go:norace
func (m *model) sweepIfDue() {
	if !m.needsSweep() {
		return
	}
	for gm := m.root; gm != nil; {
		next := gm.successor()
		if gm.adopted && gm.g != nil && gm.g.Number != gm.number { // nothing logs such a goroutine's end
			m.end(gm)
		}
		gm = next
	}
	var alive []*objectModel
	for _, om := range m.objectList {
		om.dead = om.now.Count+om.previous.Count == 0 && !object.Alive(om.object)
		if om.dead {
			m.objects.Put(om.object.Number, nil)
			continue
		}
		alive, om.users = race.Append(alive, om), m.liveLinks(om.users)
	}
	for gm := m.root; gm != nil; gm = gm.successor() {
		gm.links = m.liveLinks(gm.links)
	}
	m.objectList, m.garbage = alive, 0
}

//go:norace
func (m *model) liveLinks(links []*link) (live []*link) {
	for _, l := range links {
		if l.goroutineModel != nil && l.channel.dead {
			m.links.Put(linkKey(l.goroutineModel, l.channel), nil)
		} else if l.goroutineModel != nil {
			live = race.Append(live, l)
		}
	}
	return live
}
