package history

import (
	"iter"
	"slices"
	"sort"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/logging/trace"
)

// A processRecord is a record with the process whose trace holds it.
type processRecord struct {
	process *Process
	*trace.Record
}

// records yields the records of all processes, each after its causes. A process that
// has no connection to another comes as a whole. The rest come last, merged.
func (w *Walk) records() iter.Seq2[processRecord, error] {
	return func(yield func(processRecord, error) bool) {
		w.outflows = map[*Socket]*outflow{}
		var joined []*Process
		for _, p := range w.run.Processes {
			if p.network.joined {
				joined = append(joined, p)
				continue
			}
			for r, err := range causal(p.Trace) {
				if !yield(processRecord{p, r}, err) {
					return
				}
			}
		}
		w.merge(joined, yield)
	}
}

// An input is one trace in a merge.
type input struct {
	process *Process
	rank    int
	next    func() (*trace.Record, error, bool)
	head    *trace.Record
	// lead is added to the trace's Lamport times. It grows whenever an event would not be later than its cause in another process.
	lead clock.Lamport
}

// A merger interleaves traces by Lamport time, and holds back each whose next record awaits another's.
//
// Each trace can be taken in its own order. The runtime stamps a read after all that its process
// had written by then, so a circle of waiting traces would be a circle in real time.
type merger struct {
	ready   []*input           // the one that comes first is last
	waiting map[*Socket]*input // by the end whose event it awaits
	latest  map[*Socket]clock.Lamport
}

func (w *Walk) merge(processes []*Process, yield func(processRecord, error) bool) {
	m := merger{waiting: map[*Socket]*input{}, latest: map[*Socket]clock.Lamport{}}
	for rank, p := range processes {
		next, stop := iter.Pull2(p.Trace.Causal())
		defer stop()
		if err := m.advance(&input{process: p, rank: rank, next: next}); err != nil {
			yield(processRecord{}, err)
			return
		}
	}
	var record trace.Record
	for len(m.ready) > 0 || len(m.waiting) > 0 {
		f := m.choose(w)
		record = *f.head
		var s *Socket
		if record.Kind.IsNetwork() {
			s = f.process.ObjectNumbered(record.Object).Socket()
		}
		if s != nil && s.Peer != nil && (record.Kind == trace.NetAccept || record.Kind == trace.NetRead) {
			if cause := m.latest[s.Peer]; cause >= record.Lamport+f.lead {
				f.lead = cause + 1 - record.Lamport
			}
		}
		record.Lamport += f.lead
		if !yield(processRecord{f.process, &record}, nil) {
			return
		}
		if s != nil && (record.Kind == trace.NetDial || record.Kind == trace.NetWrite || record.Kind == trace.NetClose) {
			m.gave(s, record.Lamport)
		}
		if err := m.advance(f); err != nil {
			yield(processRecord{}, err)
			return
		}
	}
}

func (m *merger) advance(f *input) error {
	r, err, more := f.next()
	if more && err == nil {
		f.head = r
		m.makeReady(f)
	}
	return err
}

// choose removes and returns the input whose record comes next.
func (m *merger) choose(w *Walk) *input {
	for len(m.ready) > 0 {
		f := m.ready[len(m.ready)-1]
		m.ready = m.ready[:len(m.ready)-1]
		if !w.awaitsPeer(f.process, f.head) {
			return f
		}
		m.waiting[f.process.ObjectNumbered(f.head.Object).Socket().Peer] = f
	}
	// Only damage or a wrong guess at a peer leads here. The event that goes first is marked Lost.
	var first *Socket
	for s, f := range m.waiting {
		if first == nil || f.before(m.waiting[first]) {
			first = s
		}
	}
	defer delete(m.waiting, first)
	return m.waiting[first]
}

// gave notes an event on s that its peer may await.
func (m *merger) gave(s *Socket, time clock.Lamport) {
	m.latest[s] = time
	if f := m.waiting[s]; f != nil {
		delete(m.waiting, s)
		m.makeReady(f)
	}
}

func (f *input) before(other *input) bool {
	a, b := f.head.Lamport+f.lead, other.head.Lamport+other.lead
	return a < b || a == b && f.rank < other.rank
}

func (m *merger) makeReady(f *input) {
	m.ready = slices.Insert(m.ready, sort.Search(len(m.ready), func(i int) bool { return m.ready[i].before(f) }), f)
}
