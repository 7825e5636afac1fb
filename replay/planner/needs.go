package planner

import (
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// This file says what each executed event needs.

func (c *closure) follow(at ref) {
	l, e := c.lanes[at.lane], c.event(at)
	switch {
	case at.index == 0:
		c.followBirth(at.lane, l)
	case e.kind == trace.Go && c.whole() && e.link != none:
		c.finish(e.link.lane)
	case e.kind == trace.TestEnd: // package testing waits for its goroutine
		c.finish(at.lane)
	}
	c.observe(at, e)
	if e.object < 0 {
		if e.kind != trace.Go {
			c.need(e.link)
		}
		return
	}
	o, progress := &c.objects[e.object], &c.reached[e.object]
	first := !progress.touched
	progress.touched = true
	if o.class == trace.ClassMap && e.kind == trace.Store || e.kind == trace.Put { // what it stores may stay in its state too
		c.tie(at)
	}
	switch o.class {
	case 0:
		c.err = ErrDropped
	case trace.ClassChannel:
		c.followChannel(at, e, o)
	case trace.ClassMutex, trace.ClassRWMutex, trace.ClassAtomic:
		if o.class != trace.ClassAtomic {
			c.need(e.link)
		}
		if first {
			c.locks = append(c.locks, e.object)
		}
	case trace.ClassWaitGroup:
		c.followGroup(at, e, o)
	case trace.ClassPool:
		c.followPool(at, e)
	case trace.ClassTimer, trace.ClassContext, trace.ClassOnce:
		if o.class == trace.ClassContext && e.link.lane != at.lane && !c.whole() {
			c.needFor(e.link, "it makes or ends a context of", at)
		}
		c.need(e.link)
		if first {
			c.followMaking(e.object, o)
		}
	default:
		c.need(e.link)
		c.needEarlier(at, e, replaysWhole[o.class])
	}
}

var replaysWhole = map[trace.Class]string{trace.ClassCond: "it shares a sync.Cond with", trace.ClassMap: "it shares a sync.Map with"}

func (c *closure) followBirth(lane int32, l *lane) {
	start := &l.events[0]
	switch {
	case l.spawn != none:
		c.need(l.spawn)
	case lane == 0 || start.object >= 0: // main, a test, or a timer's function
	case start.flags&trace.Foreign == 0:
		c.err = ErrDropped
	default:
		// Who led uninstrumented code to start it is not known for sure.
		for i := range lane {
			if !c.whole() && c.lanes[i].spawn == none {
				c.finish(i)
			}
		}
	}
}

// followPool adds the Put of what a Get took. A pool may forget, but only the user knows that the program then does the same.
func (c *closure) followPool(at ref, e *event) {
	const doubt = "sync"
	if e.link == none || c.has(e.link) || c.goal.Pure != nil && c.goal.Pure(doubt) {
		return
	}
	c.setBack(Setback{Goroutine: c.lanes[at.lane].number, Reason: "it may depend on what earlier rounds left in a sync.Pool", Doubt: doubt})
	c.need(e.link)
}

// followMaking adds the first event of a timer, a context or a Once, and those that would otherwise leave it in another state for good.
func (c *closure) followMaking(number int32, o *object) {
	if o.starts && c.whole() {
		c.needPrefix(number, len(o.events), "", none)
	}
	c.need(c.find(o, 1))
	for _, at := range o.events {
		if o.class == trace.ClassContext && c.whole() && c.event(at).kind == trace.Cancel {
			c.need(at)
		}
	}
}

func (c *closure) needEarlier(at ref, e *event, reason string) {
	place, _ := c.place(&c.objects[e.object], e.order)
	c.needPrefix(e.object, place, reason, at)
}

// needPrefix adds an object's first events. reason and by are as for needFor.
func (c *closure) needPrefix(number int32, count int, reason string, by ref) {
	o, progress := &c.objects[number], &c.reached[number]
	if last := min(count, len(o.events)-1); last >= 0 && c.event(o.events[last]).order != uint64(last+1) {
		c.err = ErrDropped
	}
	for progress.prefix < count {
		progress.prefix++
		c.needFor(o.events[progress.prefix-1], reason, by)
	}
}

// needWaits adds what keeps a goroutine waiting for good.
func (c *closure) needWaits(waits []trace.Want) {
	for _, want := range waits {
		number, ok := c.numbered[want.Object]
		if !ok {
			continue
		}
		switch o := &c.objects[number]; o.class {
		case trace.ClassChannel:
			c.fill(number)
		case trace.ClassMutex, trace.ClassRWMutex:
			if len(o.events) > 0 {
				c.need(o.events[len(o.events)-1])
			}
		case trace.ClassWaitGroup:
			c.needPrefix(number, len(o.events), "", none)
		}
	}
}

// fill adds a channel's close, and the sends that stay in its buffer.
func (c *closure) fill(number int32) {
	o, progress := &c.objects[number], &c.reached[number]
	if progress.filled {
		return
	}
	progress.filled = true
	for _, at := range o.events {
		if e := c.event(at); e.kind == trace.Close || e.kind == trace.Send && c.receiverOf(e) == none {
			c.need(at)
		}
	}
}

// receiverOf returns the receive of a send.
func (c *closure) receiverOf(send *event) ref {
	if send.link != none || send.flags&trace.Panicked != 0 || c.file.Horizon == 0 || send.epoch != 0 {
		return send.link
	}
	if o := &c.objects[send.object]; send.flags&trace.Direct != 0 || c.event(o.events[len(o.events)-1]).order != uint64(len(o.events)) {
		return dropped
	}
	return none
}

func (c *closure) followChannel(at ref, e *event, o *object) {
	if c.goal.Cut != nil {
		c.fill(e.object)
	}
	switch {
	case o.foreign:
		c.need(e.link)
		c.needEarlier(at, e, "uninstrumented code also uses the channel that it shares with")
	case e.flags&trace.Closed != 0 && !c.whole():
	case e.flags&(trace.Closed|trace.Panicked) != 0:
		c.need(e.link)
	case e.kind == trace.Recv && e.link != none:
		c.followMessage(e.link, at, at)
	case e.kind == trace.Send && c.receiverOf(e) != none:
		c.followMessage(at, c.receiverOf(e), at)
	}
}

// followMessage adds the other end of a message of which one is executed, unless a replay can do without.
func (c *closure) followMessage(send, receive, own ref) {
	other := send
	if own == send {
		other = receive
	}
	message, logged := c.valueOf(send, receive)
	traits := checkpoint.Traits(0)
	if message != nil {
		traits = message.Traits
	}
	if traits&checkpoint.Refers != 0 && traits != checkpoint.Refers {
		c.tie(own)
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
	case c.goal.Cut != nil && own == receive && own.index >= c.progress[own.lane].wantFrom: // it is in transit at the cut
		c.need(other)
	}
}

// tie notes an executed event through which its goroutine may share memory that a restore would replace with a copy.
func (c *closure) tie(at ref) {
	p := &c.progress[at.lane]
	if p.tied == nil {
		p.tied = make([]bool, len(p.executed))
	}
	if !p.tied[at.index] {
		p.tied[at.index] = true
		c.touch(at.lane)
	}
}

// valueOf returns what the index and the log have of a message.
func (c *closure) valueOf(send, receive ref) (message *checkpoint.Message, logged *loggedMessage) {
	if send.lane >= 0 {
		message = c.index.Message(c.lanes[send.lane].number, c.lanes[send.lane].seq(send.index))
	}
	if receive.lane >= 0 {
		logged = c.lanes[receive.lane].loggedAt(receive.index)
	}
	return message, logged
}

// needFor adds an event, and tells why if that costs more than the one interval that any unlogged message may.
func (c *closure) needFor(at ref, reason string, by ref) {
	if at.lane >= 0 && reason != "" && !c.has(at) {
		l := c.lanes[at.lane]
		if k := l.segmentOf(at.index); !c.whole() || k > 0 && k+2 < len(l.borders) && l.borders[k+2].at <= c.progress[at.lane].wantFrom {
			setback := Setback{Goroutine: l.number, Reason: reason, Other: c.lanes[by.lane].number}
			if at.lane == by.lane {
				setback.Reason, setback.Other = reason+" its later rounds", 0
			}
			c.setBack(setback)
		}
	}
	c.need(at)
}

// needPinned adds the messages that changed memory which their senders kept. No checkpoint is sure to have that change.
func (c *closure) needPinned() {
	const pinned = checkpoint.Kept | checkpoint.Changed
	for i, l := range c.lanes {
		for _, message := range c.index.Messages(l.number) {
			at := ref{int32(i), l.index(message.Seq)}
			if message.Traits&pinned == pinned && int(at.index) < len(l.events) && c.event(at).link.lane >= 0 {
				reason := "it shares the memory of a message with"
				if len(message.Value) == 0 {
					reason = "a closure or other memory that ddgen cannot follow is in its message to"
				}
				if receive := c.event(at).link; len(c.lanes[receive.lane].borders) > 2 {
					c.setBack(Setback{Goroutine: l.number, Reason: reason, Other: c.lanes[receive.lane].number})
				}
				c.needFor(at, reason, c.event(at).link)
			}
		}
	}
}
