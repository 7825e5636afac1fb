package algorithm

// li is Li, Radhakrishnan and Venkatesh, §3.1.4. The snapshot's number is the
// paper's Marker_no, with which the system tags every message. No channel is
// asked for its state. Each goroutine's observer counts what it has sent and
// received, and the root works out: in transit = before + sent − received.
type li struct{ *network }

func newLi(n *network) protocol { return &li{n} }

func (l *li) initiate([]Process) { l.receive(message{kind: Marker, to: l.Root()}) }

func (l *li) receive(m message) {
	if m.kind == Marker {
		l.descend(Marker, m.to, m.from).state.links = l.Links(m.to)
	}
	c := l.collectors[m.to]
	if !l.answered(c, m.state) {
		return
	}
	l.assemble(c.state)
	for p := range c.state.all {
		for _, link := range p.links {
			span, known := l.result.Channels[link.Channel]
			if !known {
				span = l.Previous(link.Channel)
			}
			l.result.Channels[link.Channel] = Span{span.First + link.Received, span.Count + link.Sent - link.Received}
		}
	}
	l.carryForward()
}
