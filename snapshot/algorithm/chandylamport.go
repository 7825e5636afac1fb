package algorithm

// chandyLamport is §3.1.1. It sends a marker along every edge in each direction.
// Each state then goes straight to the initiator, where the paper floods it to every process.
type chandyLamport struct {
	*network
	initiator Process
	warned    map[Process]bool
}

func newChandyLamport(n *network) protocol {
	return &chandyLamport{network: n, warned: map[Process]bool{}}
}

func (c *chandyLamport) initiate(initiators []Process) {
	c.initiator = initiators[0]
	c.assemble(c.turnRed(c.initiator))
}

// turnRed is the paper's Turn_Red.
func (c *chandyLamport) turnRed(p Process) *part {
	c.warned[p] = true
	state := c.record(p)
	for _, neighbour := range c.neighbours(p) {
		c.send(message{kind: Marker, from: p, to: neighbour})
	}
	return state
}

// receive is the paper's Get_Warning for a marker.
func (c *chandyLamport) receive(m message) {
	if m.kind == Report {
		c.assemble(m.state)
	} else if !c.warned[m.to] {
		c.send(message{kind: Report, from: m.to, to: c.initiator, state: c.turnRed(m.to)})
	}
}
