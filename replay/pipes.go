package replay

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
)

// A Pipe is what a replay must know in advance of a pipe that os.Pipe made.
type Pipe struct {
	Number    uint64
	Exposed   bool   // at some time, so that not all of its reads and writes are events
	Reads     uint64 // how many moved bytes
	ReadToEnd bool   // a read found the end of file

	reads  map[uint64][]PipeRead // by goroutine
	writes map[position]PipeWrite
}

// A PipeRead is a recorded read.
type PipeRead struct {
	After   uint64 // the [Goroutine.Repeated] of its goroutine
	IsEvent bool
	Bytes   int
	Turn    uint64      // its place among the reads that moved bytes, from 1
	Traits  byte        // [trace.Drained] and [trace.MadeRoom]
	Flags   trace.Flags // if it moved none
	Caused  bool        // by a recorded write or close

	order uint64 // of its event
}

// A PipeWrite is a recorded write.
type PipeWrite struct {
	IsEvent bool
	Failed  bool
	Bytes   int         // that it wrote before it failed
	Flags   trace.Flags // of its failure
}

// Pipe returns the pipe with that number, whose PipeOpen the recording must have.
func (s *Script) Pipe(number uint64) *Pipe { return s.pipes[number] }

// ReadsOf returns a goroutine's reads, in order.
func (p *Pipe) ReadsOf(goroutine uint64) []PipeRead { return p.reads[goroutine] }

// Write returns the write that a goroutine began once it had repeated that many events. It is no event if the recording has none there.
func (p *Pipe) Write(goroutine, after uint64) PipeWrite { return p.writes[position{goroutine, after}] }

// readPipe notes what a replay must know of r before it comes to it.
func (s *Script) readPipe(r *trace.Record, g *summary) {
	g.blocked = g.blocked && r.Kind != trace.Awaited || r.Kind.IsAwait()
	onPipe := r.Kind.IsPipe() || r.Kind == trace.AwaitRead || r.Kind == trace.Awaited || r.Kind == trace.Exposed
	if !onPipe || r.Object == 0 {
		return
	}
	if r.Seq == 1 && r.Kind != trace.PipeOpen && g.arrival.Creator != "" && g.arrival.Socket == 0 {
		g.arrival.Socket = r.Object
	}
	p := s.pipes[r.Object]
	if p == nil {
		p = &Pipe{Number: r.Object, reads: map[uint64][]PipeRead{}, writes: map[position]PipeWrite{}}
		if s.pipes == nil {
			s.pipes = map[uint64]*Pipe{}
		}
		s.pipes[r.Object] = p
	}
	switch ended := r.AwaitedKind(); {
	case r.Kind == trace.Exposed:
		p.Exposed = true
	case r.Kind == trace.PipeRead:
		var traits byte
		if len(r.Payload) > 0 {
			traits = r.Payload[0]
		}
		p.ReadToEnd = p.ReadToEnd || r.Flags&trace.Closed != 0
		p.reads[r.Goroutine] = append(p.reads[r.Goroutine], PipeRead{
			After: g.events, IsEvent: true, Bytes: int(r.Value), Traits: traits, Flags: r.Flags, Caused: r.Cause.Object != 0, order: r.Order,
		})
	case ended == trace.AwaitRead:
		p.Exposed = true // even if only a goroutine with no records printed to it
		p.reads[r.Goroutine] = append(p.reads[r.Goroutine], PipeRead{After: g.events, Bytes: int(r.Value), Turn: r.Order})
	case r.Kind == trace.PipeWrite:
		p.writes[position{r.Goroutine, g.events}] = PipeWrite{IsEvent: true}
	case ended == trace.AwaitWrite && len(r.Payload) > 1:
		p.writes[position{r.Goroutine, g.events - 1}] = PipeWrite{IsEvent: true, Failed: true, Bytes: int(r.Value), Flags: r.Flags}
	}
}

// numberPipeReads follows the reading of all goroutines. The reads that are events come before the others, whose notes have their turns.
func (s *Script) numberPipeReads() {
	for _, p := range s.pipes {
		var events []*PipeRead
		for _, reads := range p.reads {
			for i, read := range reads {
				if read.Bytes > 0 {
					p.Reads++
				}
				if read.Bytes > 0 && read.IsEvent {
					events = append(events, &reads[i])
				}
			}
		}
		slices.SortFunc(events, func(a, b *PipeRead) int { return cmp.Compare(a.order, b.order) })
		for i, read := range events {
			read.Turn = uint64(i + 1)
		}
	}
}
