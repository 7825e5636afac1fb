package findings

import (
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

func (a *analysis) reportNearMisses() error {
	for _, p := range a.processes {
		if p.nearMisses == nil {
			continue
		}
		for _, pair := range p.nearMisses.inverted {
			p.warnOfOrder(pair)
		}
		for _, lock := range p.nearMisses.reread {
			p.warnOfReread(p.nearMisses.rereads[lock], p.nearMisses.writes[lock])
		}
		if p.nearMisses.overflown {
			p.note("the run has too many locks or channels to try them all for near misses")
		}
	}
	return a.warnOfClosings()
}

func (p *process) warnOfOrder(pair [2]nesting) {
	d := p.draft(LockOrder, "two locks were taken in both orders", Identify(pair[0].inner.Site), Identify(pair[1].inner.Site))
	for i, n := range pair {
		inner, outer := p.nameAt(n.inner.Site, n.inner.lock), p.nameAt(n.outer.Site, n.outer.lock)
		fact := "locked " + inner + " while it held " + outer + " since " + p.at(n.outer.Site)
		if first := pair[0]; i == 1 && inner == p.nameAt(first.inner.Site, first.inner.lock) && outer == p.nameAt(first.outer.Site, first.outer.lock) {
			fact += ", with the two locks swapped" // the names alone would read as one order
		}
		d.partyTo(n.inner.Ref, fact)
		d.blameTest(n.inner.Goroutine)
	}
	d.blame(pair[0].outer.Site, pair[1].outer.Site)
	d.Doubts = []string{"they deadlock only if both can run at once"}
	d.addTo(&p.report.Warnings)
}

func (p *process) warnOfReread(n nesting, write history.Ref) {
	if !write.Exists() || write.Goroutine == n.inner.Goroutine {
		return
	}
	name := p.nameAt(n.inner.Site, n.inner.lock)
	d := p.draft(NestedRead, "a read lock was taken twice, and a writer between the two would deadlock", Identify(n.inner.Site), Identify(n.outer.Site))
	d.partyTo(n.inner.Ref, "read-locked "+name+", which it had held since "+p.at(n.outer.Site))
	d.blame(n.outer.Site)
	d.partyTo(write, "locked it for writing")
	d.blameTest(n.inner.Goroutine)
	d.Doubts = []string{"they deadlock only if both can run at once"}
	d.addTo(&p.report.Warnings)
}

func (a *analysis) warnOfClosings() error {
	var closings []closing
	for _, p := range a.processes {
		if p.nearMisses != nil && p.Trace.Whole() {
			closings = append(closings, p.nearMisses.closings...)
		}
	}
	raced, err := a.unordered(closings, ordersByChance)
	if err != nil {
		return err
	}
	outright, err := a.unordered(raced, nil)
	if err != nil {
		return err
	}
	isOutright := map[[2]eventID]bool{}
	for _, c := range outright {
		isOutright[[2]eventID{idOf(c.send), idOf(c.close)}] = true
	}
	for _, c := range raced {
		a.processOf[c.close.Goroutine.Process].warnOfClosing(c, isOutright[[2]eventID{idOf(c.send), idOf(c.close)}])
	}
	return nil
}

// unordered returns the closings whose send does not happen before their close, if the events that ignored picks order nothing.
// It walks the run again, with vector clocks that count only the senders in question.
func (a *analysis) unordered(closings []closing, ignored func(*history.Event) bool) (found []closing, _ error) {
	if len(closings) == 0 {
		return nil, nil
	}
	senders, byClose := map[*history.Goroutine]bool{}, map[eventID][]closing{}
	for _, c := range closings {
		key := idOf(c.close)
		senders[c.send.Goroutine], byClose[key] = true, append(byClose[key], c)
	}
	for e, err := range a.run.Walk(history.Options{Vectors: true, SyncedOnly: true, Counted: senders, Unordered: ignored}).Events() {
		if err != nil {
			return nil, err
		}
		if e.Kind != trace.Close {
			continue
		}
		key := idOf(e.Ref)
		for _, c := range byClose[key] {
			if !c.send.HappensBefore(e.Ref) && !c.channel.Foreign() {
				found = append(found, c)
			}
		}
		delete(byClose, key)
		if len(byClose) == 0 {
			break
		}
	}
	return found, nil
}

// warnOfClosing takes outright to say that not even chance ordered the two.
func (p *process) warnOfClosing(c closing, outright bool) {
	fact, doubt := "closed it, and nothing recorded made it wait for that send", "uninstrumented code or I/O may have ordered the two"
	if !outright {
		fact = "closed it, and only package log, or a library's pool or Once, ordered that after the send"
		doubt = "such an order is taken for chance; if the program makes sure of it, there is no race"
	}
	d := p.draft(SendClose, "a send raced with the close of its channel, and would panic if it lost", Identify(c.send.Site), Identify(c.close.Site))
	d.partyTo(c.send, "sent on "+p.describeAt(c.send.Site, c.channel))
	d.partyTo(c.close, fact)
	d.blameTest(c.close.Goroutine)
	d.Doubts = []string{doubt}
	d.addTo(&p.report.Warnings)
}
