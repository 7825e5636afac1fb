package algorithm

// A network carries one snapshot's control messages. It need not keep their order.
type network struct {
	System
	pending    []message
	result     Result
	collectors map[Process]*collector // of the goroutines that descend has reached
}

func (n *network) send(m message) {
	n.result.Control[m.kind]++
	n.pending = append(n.pending, m)
}

func (n *network) run(p protocol, initiators []Process) {
	for p.initiate(initiators); len(n.pending) > 0; {
		next := n.Deliver(len(n.pending))
		m := n.pending[next]
		n.pending[next], n.pending = n.pending[0], n.pending[1:]
		p.receive(m)
	}
}

// A part is the recorded state of one process, with those that have been reported to it.
// Parts are linked rather than copied, so that a deep tree costs no more than a flat one.
type part struct {
	process Process
	span    Span      // of a channel
	links   []Link    // of a goroutine, where the algorithm reports them
	borders []Process // the initiators of other regions that it has heard of
	below   []*part
}

func (p *part) add(other *part) { p.below = append(p.below, other) }

func (p *part) all(yield func(*part) bool) {
	for stack := []*part{p}; len(stack) > 0; {
		top := stack[len(stack)-1]
		stack = append(stack[:len(stack)-1], top.below...)
		if !yield(top) {
			return
		}
	}
}

// record has a process record its state, if it has not yet.
func (n *network) record(p Process) *part {
	if p.Channel {
		return &part{process: p, span: n.Mark(p)}
	}
	n.Record(p)
	return &part{process: p}
}

// assemble forms the global state from what an initiator has collected.
func (n *network) assemble(collected *part) {
	for p := range collected.all {
		if p.process.Channel {
			n.result.Channels[p.process] = p.span
		} else {
			n.result.Goroutines = append(n.result.Goroutines, p.process)
		}
	}
}

// carryForward takes the state of each channel that nobody has spoken of from the previous snapshot.
func (n *network) carryForward() {
	for _, channel := range n.Occupied() {
		if _, known := n.result.Channels[channel]; !known {
			n.result.Channels[channel] = n.Previous(channel)
		}
	}
}

// neighbours returns those with whom a red process shares an edge. The edges of
// the spawn tree count, since goroutines need not be connected by channels.
func (n *network) neighbours(p Process) []Process {
	if p.Channel {
		return n.Users(p)
	}
	neighbours := n.Children(p)
	if p != n.Root() {
		neighbours = append(neighbours, n.Parent(p))
	}
	for _, link := range n.Links(p) {
		neighbours = append(neighbours, link.Channel)
	}
	return neighbours
}

// A collector is a process that waits for answers before it reports.
type collector struct {
	state   *part
	parent  Process // zero for an initiator
	awaited int
}

// answered counts an answer. Once there are all, it sends the report, or returns true if c is an initiator.
func (n *network) answered(c *collector, state *part) (complete bool) {
	if state != nil {
		c.state.add(state)
	}
	c.awaited--
	if c.awaited > 0 {
		return false
	}
	if c.parent != (Process{}) {
		n.send(message{kind: Report, from: c.state.process, to: c.parent, state: c.state})
	}
	return c.parent == Process{}
}

// descend records a goroutine of the spawn tree and passes a message on to its
// children. The caller must call answered once for its own part.
func (n *network) descend(kind Kind, goroutine, parent Process) *collector {
	c := &collector{state: n.record(goroutine), parent: parent, awaited: 1}
	n.collectors[goroutine] = c
	for _, child := range n.Children(goroutine) {
		n.send(message{kind: kind, from: goroutine, to: child})
		c.awaited++
	}
	return c
}
