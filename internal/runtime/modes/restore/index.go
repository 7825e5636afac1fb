package restore

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"os"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/ops/loops"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// An indexer writes the index. The desk guards it.
type indexer struct {
	*Crew
	out      *bufio.Writer
	file     *os.File
	progress *os.File
	avoided  []string // what earlier attempts died of reading
	record   []byte
	events   uint64
	clock    uint64 // orders captures and messages
	finished bool

	scribes  []*scribe
	holdings []holding
	letters  []*letter
	inFlight map[trace.Ref]*letter
	carried  map[trace.Ref][]heapcodec.Callee // by the messages in flight
	posted   int                              // bytes of messages
}

// A diary is what the indexer keeps of a goroutine.
type diary struct {
	checkpoints map[uint64][]stop // by loop
	unenclosed  []*letter         // sent since its latest head
	unwatched   []*letter         // received since its latest head, and since it last synchronised
	broods      []*brood          // that it started, by Seq; the last is alive
	kin         *brood            // that it belongs to
	received    []receivedCallee
}

// A stop is a checkpoint.
type stop struct {
	round, epoch, entered uint64
	flat                  bool
}

// A brood is a goroutine with its descendants.
type brood struct {
	within *brood
	parent *diary
	seq    uint64 // of the go statement
	alive  int
}

// Index returns the crew that writes the index of a recording to a file. avoid has a line for each
// thing that is not to be read. It must be called before the first event.
func Index(recording *trace.File, goroutines uint64, path, avoid string) (*Crew, error) {
	x := &indexer{Crew: newCrew(goroutines), avoided: strings.Split(avoid, "\n"), inFlight: map[trace.Ref]*letter{}, carried: map[trace.Ref][]heapcodec.Callee{}}
	var err, other error
	x.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	x.progress, other = os.OpenFile(path+checkpoint.ProgressSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	err = cmp.Or(err, other)
	if err != nil {
		return nil, err
	}
	x.out, x.indexer = bufio.NewWriterSize(x.file, 1<<16), x
	for number := range x.members {
		x.members[number].diary = &diary{checkpoints: readCheckpoints(recording, uint64(number))}
	}
	loops.Guide = x.escort
	channel.SetCarrier(x)
	return x.Crew, nil
}

func readCheckpoints(recording *trace.File, goroutine uint64) (stops map[uint64][]stop) {
	cursor := recording.Cursor(goroutine)
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		if r.Kind != trace.Checkpoint {
			continue
		}
		if note, ok := checkpoint.ParseNote(r.Payload); ok {
			if stops == nil {
				stops = map[uint64][]stop{}
			}
			stops[note.Loop] = append(stops[note.Loop], stop{note.Round, r.Epoch, note.Entered, note.Flat})
		}
	}
	return stops
}

// write adds a record that was appended to x.record[:0].
func (x *indexer) write(record []byte) {
	x.record = record
	_, _ = x.out.Write(record) // Flush has the error
}

// risk notes what is about to be read, or "" once it has been, in case the process dies of that.
// It reports false if an earlier one did.
func (x *indexer) risk(what string) bool {
	if what != "" && slices.Contains(x.avoided, what) {
		return false
	}
	_, _ = x.progress.WriteAt([]byte(what+"\n"), 8) // without it a crash costs the whole index
	return true
}

const eventsPerReport = 1024

func (x *indexer) depart(g *goroutine.G, m *member, event *trace.Record) {
	x.desk.Lock()
	defer x.leaveDesk()
	x.events++
	if x.events%eventsPerReport == 0 {
		_, _ = x.progress.WriteAt(binary.LittleEndian.AppendUint64(nil, x.events), 0) // it is only for show
	}
	x.noteAcquisition(g, m, event)
	x.noteCallees(m, event)
	switch event.Kind {
	case trace.Go:
		child := &brood{within: m.kin, parent: m.diary, seq: event.Seq}
		x.members[event.Value].kin, m.broods = child, append(m.livingBroods(), child)
		child.count(1)
	case trace.End:
		m.kin.count(-1)
	}
}

func (b *brood) count(more int) {
	for ; b != nil; b = b.within {
		// Each counts as one in the brood around it.
		b.alive += more
		if b.alive != max(more, 0) {
			return
		}
	}
}

func (d *diary) livingBroods() []*brood {
	for len(d.broods) > 0 && d.broods[len(d.broods)-1].alive == 0 {
		d.broods = d.broods[:len(d.broods)-1]
	}
	return d.broods
}

// broodsSince reports whether a goroutine is alive that descends from an event at or after seq.
func (d *diary) broodsSince(seq uint64) bool {
	living := d.livingBroods()
	return len(living) > 0 && living[len(living)-1].seq >= seq
}

func (x *indexer) finish() {
	x.desk.Lock()
	defer x.leaveDesk()
	x.finished = true
	x.findChanges()
	x.findSharing()
	for _, l := range x.letters {
		x.write(checkpoint.AppendTraits(x.record[:0], l.sender, l.seq, l.conclude()))
	}
	for _, s := range x.scribes {
		if !s.blind {
			x.write(checkpoint.AppendLast(x.record[:0], s.loop, s.last))
		}
	}
	x.write(checkpoint.AppendEnd(x.record[:0]))
	if err := cmp.Or(x.out.Flush(), x.file.Close()); err != nil {
		_, _ = os.Stderr.WriteString("ddgen: cannot write the index: " + err.Error() + "\n")
	}
}
