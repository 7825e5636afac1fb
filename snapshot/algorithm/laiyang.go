package algorithm

// laiYang is §3.1.5. There are no markers: a goroutine turns red before it takes
// part in a red operation. Only one that is still white when the initiator looks
// is sent a sweep, as it might be idle for good. Each reports its logs, and what is
// in transit is the white messages that were sent and not received while white.
type laiYang struct {
	*network
	initiator Process
	collected part
	awaited   int
}

func newLaiYang(n *network) protocol { return &laiYang{network: n} }

func (l *laiYang) initiate(initiators []Process) {
	l.initiator, l.awaited = initiators[0], 1
	l.Record(l.initiator)
	l.look([]Process{l.Root()})
	l.hear()
}

// look has the red among some goroutines report, and sweeps the others.
func (l *laiYang) look(unseen []Process) {
	for len(unseen) > 0 {
		goroutine := unseen[len(unseen)-1]
		unseen = unseen[:len(unseen)-1]
		if !l.Red(goroutine) {
			l.send(message{kind: Sweep, from: l.initiator, to: goroutine})
			l.awaited++
			continue
		}
		unseen = append(unseen, l.Children(goroutine)...)
		if state := (&part{process: goroutine, links: l.Links(goroutine)}); goroutine == l.initiator {
			l.collected.process, l.collected.links = goroutine, state.links
		} else {
			l.send(message{kind: Report, from: goroutine, to: l.initiator, state: state})
			l.awaited++
		}
	}
}

func (l *laiYang) receive(m message) {
	if m.kind == Sweep {
		l.Record(m.to)
		l.look([]Process{m.to})
	} else {
		l.collected.add(m.state)
	}
	l.hear()
}

func (l *laiYang) hear() {
	l.awaited--
	if l.awaited == 0 {
		l.compare()
	}
}

// compare takes the logs of receives from those of sends.
func (l *laiYang) compare() {
	l.assemble(&l.collected)
	type history struct {
		balance map[uint64]int // by message: 1 if it was sent, less 1 if it was received
		next    uint64         // the place after the last that was sent
	}
	histories := map[Process]*history{}
	for p := range l.collected.all {
		for _, link := range p.links {
			h := histories[link.Channel]
			if h == nil {
				before := l.Previous(link.Channel)
				h = &history{map[uint64]int{}, before.First + before.Count}
				for i := range before.Count {
					h.balance[before.First+i]++
				}
				histories[link.Channel] = h
			}
			for _, place := range link.SentLog {
				h.balance[place], h.next = h.balance[place]+1, max(h.next, place+1)
			}
			for _, place := range link.ReceivedLog {
				h.balance[place]--
			}
		}
	}
	for channel, h := range histories {
		span := Span{First: h.next}
		for place, balance := range h.balance {
			if balance > 0 {
				span = Span{min(span.First, place), span.Count + 1}
			}
		}
		l.result.Channels[channel] = span
	}
	l.carryForward()
}
