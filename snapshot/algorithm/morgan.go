package algorithm

// morgan is §3.2. All processes read one clock, and record their states at a
// time that was agreed in advance. The only control messages are the reports.
// A channel reports if it has held a message at this cut or since the previous one.
type morgan struct{ *network }

func newMorgan(n *network) protocol { return morgan{n} }

func (m morgan) initiate(initiators []Process) {
	m.Agree()
	reported := map[Process]bool{}
	report := func(p Process) {
		if reported[p] {
			return
		}
		// No process has had a white event since the agreed time, so this only fetches its state.
		reported[p] = true
		if p == initiators[0] {
			m.assemble(m.record(p))
		} else {
			m.send(message{kind: Report, from: p, to: initiators[0], state: m.record(p)})
		}
	}
	for unseen := []Process{m.Root()}; len(unseen) > 0; {
		goroutine := unseen[len(unseen)-1]
		report(goroutine)
		unseen = append(unseen[:len(unseen)-1], m.Children(goroutine)...)
		for _, link := range m.Links(goroutine) {
			if link.Sent+link.Received > 0 {
				report(link.Channel)
			}
		}
	}
	for _, channel := range m.Occupied() {
		report(channel)
	}
}

func (m morgan) receive(report message) { m.assemble(report.state) }
