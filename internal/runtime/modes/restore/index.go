package restore

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"os"
	"slices"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// An indexer writes the index. The barrier's lock guards it.
type indexer struct {
	*Tracker
	recording *trace.File
	out       *bufio.Writer
	file      *os.File
	progress  *os.File
	avoided   []string // what earlier attempts died of reading
	record    []byte
	events    uint64
	clock     uint64 // orders captures and messages
	finished  bool

	indexed      []indexedGoroutine                        // by number
	byLoop       map[checkpoint.Point][]recordedCheckpoint // never changes once the replay has begun
	loops        []*loopIndexer
	claims       []claim
	messages     []*message
	inFlight     map[trace.Ref]*message           // by their sends
	callees      map[trace.Ref][]heapcodec.Callee // of the messages in flight
	messageBytes int
}

// An indexedGoroutine is what the indexer keeps of one.
type indexedGoroutine struct {
	sent     []*message // since its latest head
	received []*message // since its latest head, and since it last synchronised
	subtree  *subtree   // of which it is the root, or nil if no go statement started it
	children []*subtree // by Seq
	callees  []receivedCallee
}

type recordedCheckpoint struct{ round, epoch, entered uint64 }

// Index returns the tracker that writes the index of a recording to a file. avoid names what is not to be read.
func Index(recording *trace.File, goroutines uint64, path string, avoid []string) (*Tracker, error) {
	x := &indexer{
		Tracker: newTracker(goroutines), recording: recording, avoided: avoid, indexed: make([]indexedGoroutine, goroutines),
		byLoop: map[checkpoint.Point][]recordedCheckpoint{}, inFlight: map[trace.Ref]*message{}, callees: map[trace.Ref][]heapcodec.Callee{},
	}
	var err, other error
	x.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	x.progress, other = os.OpenFile(path+checkpoint.ProgressSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err := cmp.Or(err, other); err != nil {
		return nil, err
	}
	x.out, x.indexer = bufio.NewWriterSize(x.file, 1<<16), x
	for number := range goroutines {
		x.readCheckpoints(recording, number)
	}
	x.Hooks = gate.Hooks{EnterLoop: x.enterLoop, Relay: x}
	return x.Tracker, nil
}

func (x *indexer) readCheckpoints(recording *trace.File, goroutine uint64) {
	cursor := recording.Cursor(goroutine)
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		if r.Kind != trace.Checkpoint {
			continue
		}
		if note, ok := checkpoint.ParseNote(r.Payload); ok {
			loop := checkpoint.Point{Goroutine: goroutine, Head: note.Head}.Whole()
			x.byLoop[loop] = append(x.byLoop[loop], recordedCheckpoint{note.Round, r.Epoch, note.Entered})
		}
	}
}

// write adds a record that was appended to x.record[:0].
func (x *indexer) write(record []byte) {
	x.record = record
	_, _ = x.out.Write(record) // Flush has the error
}

// mayRead notes what is about to be read, in case the process dies of that. It reports false if an earlier attempt did.
func (x *indexer) mayRead(what string) bool {
	if slices.Contains(x.avoided, what) {
		return false
	}
	_, _ = x.progress.WriteAt([]byte(what+"\n"), 8) // without it a crash costs the whole index
	return true
}

// doneReading ends what mayRead began.
func (x *indexer) doneReading() { _, _ = x.progress.WriteAt([]byte("\n"), 8) }

const eventsPerReport = 1024

func (x *indexer) noteEvent(g *goroutine.G, event *trace.Record) {
	x.barrier.Lock()
	defer x.barrier.Unlock()
	x.events++
	if x.events%eventsPerReport == 0 {
		_, _ = x.progress.WriteAt(binary.LittleEndian.AppendUint64(nil, x.events), 0) // it is only for show
	}
	indexed := &x.indexed[x.slot(g)]
	x.noteAcquisition(indexed, g.Number, event)
	x.noteCallees(indexed, event)
	switch event.Kind {
	case trace.Go:
		indexed.start(&x.indexed[event.Value], event.Seq)
	case trace.End:
		indexed.subtree.add(-1)
	}
}

func (x *indexer) finish() {
	x.barrier.Lock()
	defer x.barrier.Unlock()
	x.finished = true
	x.findChanges()
	for at, refusal := range findSharing(x.claims) {
		x.write(refusal.Append(x.record[:0], at))
	}
	for _, m := range x.messages {
		x.write(checkpoint.AppendTraits(x.record[:0], m.sender, m.seq, m.conclude()))
	}
	for _, l := range x.loops {
		if !l.incomplete {
			x.write(checkpoint.AppendLast(x.record[:0], l.loop, l.last))
		}
	}
	x.write(checkpoint.AppendEnd(x.record[:0]))
	if err := cmp.Or(x.out.Flush(), x.file.Close()); err != nil {
		_, _ = os.Stderr.WriteString("ddgen: cannot write the index: " + err.Error() + "\n")
	}
}
