package planner

import (
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// follow adds what an executed event needs.
func (c *closure) follow(n node) {
	kind, link, object := c.kind(n), c.links[n], c.graph.ObjectOf(n)
	switch {
	case c.isUnfollowed(n):
		return
	case c.graph.Rank(n) == 0:
		c.followBirth(n)
	case kind == trace.Go && c.whole():
		if child, ran := c.children[n]; ran && !c.goroutines[child].isCutOff() {
			c.finish(child)
		}
	case kind == trace.TestEnd: // package testing waits for its goroutine
		c.finish(c.graph.Index(n))
	}
	c.observe(n)
	if object == 0 {
		c.need(link)
		return
	}
	class, first := c.graph.Objects[object].Class, !c.reached[object].touched
	c.reached[object].touched = true
	if c.isVouchedFor(n) {
		c.followVouched(n, class)
		return
	}
	if class == trace.ClassMap && kind == trace.Store || kind == trace.Put { // what it stores may stay in its state too
		c.markSharing(n)
	}
	switch class {
	case 0:
		c.err = ErrDropped
	case trace.ClassChannel:
		c.followChannel(n, object)
	case trace.ClassMutex, trace.ClassRWMutex, trace.ClassAtomic:
		if class != trace.ClassAtomic {
			c.need(link)
		}
		if !c.reached[object].guarded {
			c.reached[object].guarded, c.locks = true, append(c.locks, object)
		}
	case trace.ClassWaitGroup:
		c.followGroup(n, object)
	case trace.ClassPool:
		c.followPool(n)
	case trace.ClassTimer, trace.ClassContext, trace.ClassOnce:
		if class == trace.ClassContext && !c.sameGoroutine(n, link) && !c.whole() {
			c.needFor(link, "it makes or ends a context of", n)
		}
		c.need(link)
		if first {
			c.followMaking(object)
		}
	default:
		c.need(link)
		c.needEarlier(n, replaysWhole[class])
	}
}

var replaysWhole = map[trace.Class]string{trace.ClassCond: "it shares a sync.Cond with", trace.ClassMap: "it shares a sync.Map with"}

func (c *closure) followBirth(start node) {
	switch index := c.graph.Index(start); {
	case c.graph.Spawn(index) != none:
		c.need(c.graph.Spawn(index))
	case index == 0 || c.graph.ObjectOf(start) != 0: // main, a test, or a timer's function
	case !c.hasFlag(start, trace.Foreign):
		c.err = ErrDropped
	default:
		// Who led uninstrumented code to start it is not known for sure.
		for earlier := range index {
			if !c.whole() && c.graph.Spawn(earlier) == none {
				c.finish(earlier)
			}
		}
	}
}

// followPool adds the Put of what a Get took. A pool may forget, but only the user knows that the program then does the same.
func (c *closure) followPool(n node) {
	const doubt = "sync"
	put := c.links[n]
	if put == none || c.has(put) || c.isPure(doubt) {
		return
	}
	if c.graph.Label(n).Site.Library {
		c.needFor(put, "it shares a sync.Pool with", n)
		return
	}
	c.setBack(Setback{Goroutine: c.goroutineOf(n).number, Reason: "it may depend on what earlier rounds left in a sync.Pool", Doubt: doubt})
	c.need(put)
}

// followMaking adds the first event of a timer, a context or a Once, and those that would otherwise leave it in another state for good.
func (c *closure) followMaking(object int) {
	events := c.graph.On(object)
	if c.whole() && slices.ContainsFunc(events, func(n node) bool { return c.kind(n) == trace.Start }) {
		c.needWhole(object)
	}
	c.need(c.firstOn(object))
	for _, n := range events {
		if c.graph.Objects[object].Class == trace.ClassContext && c.whole() && c.kind(n) == trace.Cancel {
			c.need(n)
		}
	}
}

// needWhole adds all events of an object.
func (c *closure) needWhole(object int) { c.needPrefix(object, len(c.graph.On(object)), "", none) }

// needEarlier adds the events of n's object that come before it.
func (c *closure) needEarlier(n node, reason string) {
	object := c.graph.ObjectOf(n)
	place, _ := c.graph.Place(object, c.graph.Order(n))
	c.needPrefix(object, place, reason, n)
}

// needPrefix adds an object's first events. reason and by are as for needFor.
func (c *closure) needPrefix(object, count int, reason string, by node) {
	events, progress := c.graph.On(object), &c.reached[object]
	if last := min(count, len(events)-1); last >= 0 && !c.isUnbroken(object, last) {
		c.err = ErrDropped
	}
	for progress.prefix < count {
		progress.prefix++
		c.needFor(events[progress.prefix-1], reason, by)
	}
}

// needWaits adds what keeps a goroutine waiting for good.
func (c *closure) needWaits(waits []trace.Want) {
	for _, want := range waits {
		switch object := c.graph.ObjectNumbered(want.Object); c.graph.Objects[object].Class {
		case trace.ClassChannel:
			c.fill(object)
		case trace.ClassMutex, trace.ClassRWMutex:
			if events := c.graph.On(object); len(events) > 0 {
				c.need(events[len(events)-1])
			}
		case trace.ClassWaitGroup:
			c.needWhole(object)
		}
	}
}

// fill adds a channel's close, and the sends that stay in its buffer.
func (c *closure) fill(channel int) {
	if c.reached[channel].filled {
		return
	}
	c.reached[channel].filled = true
	for _, n := range c.graph.On(channel) {
		if kind := c.kind(n); kind == trace.Close || kind == trace.Send && c.receiverOf(n) == none {
			c.need(n)
		}
	}
}

// receiverOf returns the receive of a send. That of a send in the first epoch may have been dropped.
func (c *closure) receiverOf(send node) node {
	if c.links[send] != none || c.file.Horizon == 0 || c.hasFlag(send, trace.Panicked) || c.graph.Epoch(send) != 0 {
		return c.links[send]
	}
	if channel := c.graph.ObjectOf(send); c.hasFlag(send, trace.Direct) || !c.isUnbroken(channel, len(c.graph.On(channel))-1) {
		return dropped
	}
	return none
}

func (c *closure) followChannel(n node, channel int) {
	if c.goal.Cut != nil {
		c.fill(channel)
	}
	switch label, link := c.graph.Label(n), c.links[n]; {
	case c.graph.Objects[channel].Foreign:
		c.need(link)
		c.needEarlier(n, "uninstrumented code also uses the channel that it shares with")
	case label.Flags&trace.Closed != 0 && !c.whole() && !label.Site.Library:
	case label.Flags&(trace.Closed|trace.Panicked) != 0:
		c.need(link)
	case label.Kind == trace.Recv && link != none:
		c.followMessage(link, n, n)
	case label.Kind == trace.Send && c.receiverOf(n) != none:
		c.followMessage(n, c.receiverOf(n), n)
	}
}

// followMessage adds the other end of a message whose own end is executed, unless a replay can do without.
func (c *closure) followMessage(send, receive, own node) {
	other := send
	if own == send {
		other = receive
	}
	if c.isInLibrary(send) || c.isInLibrary(receive) {
		c.needFor(other, "it exchanges a library's messages with", own)
		return
	}
	message, logged := c.valueOf(send, receive)
	traits := checkpoint.Traits(0)
	if message != nil {
		traits = message.Traits
	}
	if traits&checkpoint.Refers != 0 && traits != checkpoint.Refers {
		c.markSharing(own)
	}
	if c.has(other) {
		return
	}
	fatal := checkpoint.Changed
	if own == receive {
		fatal = checkpoint.Incomplete
	}
	if c.whole() {
		fatal |= checkpoint.Kept
	}
	unknown := message == nil && (logged == nil || !logged.kept)
	switch {
	case unknown && (own == receive || !c.whole()):
		c.wantsIndex, c.missedMessages = c.wantsIndex || c.index == nil && !c.whole(), true
		c.needFor(other, "", own)
	case traits&fatal&checkpoint.Incomplete != 0:
		c.needFor(other, "a message cannot be made again that it sends to", own)
	case traits&fatal != 0:
		c.needFor(other, "it shares the memory of a message with", own)
	case other == dropped:
	case c.whole() && c.exposes(other) && !c.isWithinLoop(own):
		c.needFor(other, seenOutside, own)
	case c.goal.Cut != nil && own == receive && c.isWanted(own): // it is in transit at the cut
		c.need(other)
	}
}

// markSharing notes an executed event through which its goroutine may share memory that a restore would replace with a copy.
func (c *closure) markSharing(n node) {
	if c.marks[n]&sharing == 0 {
		c.marks[n] |= sharing
		c.progressOf(n).shares = true
		c.touch(c.graph.Index(n))
	}
}

// valueOf returns what the index and the log have of a message.
func (c *closure) valueOf(send, receive node) (message *checkpoint.Message, logged *loggedMessage) {
	if exists(send) {
		message = c.index.Message(c.goroutineOf(send).number, c.graph.Seq(send))
	}
	if exists(receive) {
		logged = c.goroutineOf(receive).loggedAt(c.graph.Rank(receive))
	}
	return message, logged
}

// needFor adds an event because another needs it, and tells why if that costs more than the one interval that any
// unlogged message may. The reason is worded so that the name of the other's goroutine can follow it.
func (c *closure) needFor(n node, reason string, by node) {
	if exists(n) && reason != "" && !c.has(n) && !c.goroutineOf(n).library {
		g, k := c.goroutineOf(n), c.segmentOf(n)
		if !c.whole() || k > 0 && k+2 < len(g.borders) && g.borders[k+2].at <= c.progressOf(n).wantFrom {
			setback := Setback{Goroutine: g.number, Reason: reason, Other: c.goroutineOf(by).number}
			if site := c.graph.Label(n).Site; site.Library && c.kind(n).GuardsMemory() {
				setback.Reason = "it may change what package " + site.Actual().Package + " keeps for"
				if !c.isVouchedFor(n) {
					setback.Doubt = site.Actual().Package
				}
			}
			if c.sameGoroutine(n, by) {
				setback.Reason, setback.Other = setback.Reason+" its later rounds", 0
			}
			c.setBack(setback)
		}
	}
	c.need(n)
}

// needPinned adds the messages that changed memory which their senders kept. No checkpoint is sure to have that change.
func (c *closure) needPinned() {
	const pinned = checkpoint.Kept | checkpoint.Changed
	for i, g := range c.goroutines {
		for _, message := range c.index.Messages(g.number) {
			rank := c.graph.Held(i, message.Seq)
			if message.Traits&pinned != pinned || rank == len(g.events) || !exists(c.links[g.events[rank]]) {
				continue
			}
			send, reason := g.events[rank], "it shares the memory of a message with"
			if len(message.Value) == 0 {
				reason = "a closure or other memory that ddgen cannot follow is in its message to"
			}
			if receiver := c.goroutineOf(c.links[send]); len(receiver.borders) > 2 {
				c.setBack(Setback{Goroutine: g.number, Reason: reason, Other: receiver.number})
			}
			c.needFor(send, reason, c.links[send])
		}
	}
}
