package algorithm

// venkatesan is §3.1.3. An initiation travels the spawn tree, and a goroutine
// sends markers only to the channels that it has used since its previous cut.
// The state of every other channel is carried forward. Report is the paper's "snapshot complete".
type venkatesan struct{ *network }

func newVenkatesan(n *network) protocol { return &venkatesan{n} }

func (v *venkatesan) initiate([]Process) { v.begin(v.Root(), Process{}) }

func (v *venkatesan) begin(goroutine, parent Process) {
	c := v.descend(Initiate, goroutine, parent)
	for _, link := range v.Links(goroutine) {
		if link.Sent+link.Received > 0 {
			v.send(message{kind: Marker, from: goroutine, to: link.Channel})
			c.awaited++
		}
	}
	v.hear(c, nil)
}

func (v *venkatesan) receive(m message) {
	switch m.kind {
	case Initiate:
		v.begin(m.to, m.from)
	case Marker:
		v.send(message{kind: Ack, from: m.to, to: m.from, state: v.record(m.to)})
	default:
		v.hear(v.collectors[m.to], m.state)
	}
}

func (v *venkatesan) hear(c *collector, state *part) {
	if v.answered(c, state) {
		v.assemble(c.state)
		v.carryForward()
	}
}
