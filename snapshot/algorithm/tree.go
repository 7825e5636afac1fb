package algorithm

// tree is the debugger of §4, on the spawn tree. A goroutine freezes when the
// marker reaches it, and the states come back up. The root evaluates the
// breakpoint, sends halt down if it holds, and in the end sends restart.
//
// The paper's channels are synchronous and so have no state. Here each goroutine also records the buffers that it has used.
type tree struct {
	*network
	unhalted int
}

func newTree(n *network) protocol { return &tree{network: n} }

func (t *tree) initiate([]Process) { t.receive(message{kind: Marker, to: t.Root()}) }

// receive is the root's, an intermediate's and a leaf's: a leaf has no children to wait for, and the root no parent to tell.
func (t *tree) receive(m message) {
	switch m.kind {
	case Marker:
		t.Freeze(m.to)
		c := t.descend(Marker, m.to, m.from)
		for _, link := range t.Links(m.to) {
			c.state.add(t.record(link.Channel))
		}
		fallthrough
	case Report:
		if c := t.collectors[m.to]; t.answered(c, m.state) {
			t.formGlobalState(c.state)
		}
	case Halt:
		t.passDown(m)
		t.unhalted--
		if t.unhalted == 0 {
			t.Halted()
			t.receive(message{kind: Restart, to: t.Root()})
		}
	case Restart:
		t.passDown(m)
		t.Restart(m.to)
	}
}

func (t *tree) formGlobalState(collected *part) {
	t.assemble(collected)
	next := Restart
	t.unhalted = len(t.result.Goroutines)
	if t.Breakpoint(t.result) {
		next = Halt
	}
	t.receive(message{kind: next, to: t.Root()})
}

func (t *tree) passDown(m message) {
	for _, child := range t.Children(m.to) {
		t.send(message{kind: m.kind, from: m.to, to: child})
	}
}
