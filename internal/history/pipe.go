package history

import (
	"github.com/ddgen/ddgen/logging/trace"
)

// A Pipe is the state of an os.Pipe at the end of the trace.
type Pipe struct {
	Written, Read              uint64 // bytes. Writes that are no events are not counted
	ReaderClosed, WriterClosed bool
	Exposure                   int64 // 0, [trace.ToPrints] or [trace.ToAnybody]

	needed map[*Goroutine]uint64 // how many bytes must have been read before each one's latest write can end
}

// Pipe returns what is known of o if it is a pipe, else nil.
func (o Object) Pipe() *Pipe {
	if !o.Exists() {
		return nil
	}
	return o.process.pipes[o.number]
}

// scanPipe reads a record of g, which may be of a pipe.
func (p *Process) scanPipe(g *Goroutine, r *trace.Record) {
	onPipe := r.Kind.IsPipe() || r.Kind == trace.AwaitRead || r.Kind == trace.AwaitWrite || r.Kind == trace.Awaited || r.Kind == trace.Exposed
	if !onPipe || r.Object == 0 {
		return
	}
	pipe := p.pipes[r.Object]
	if pipe == nil {
		pipe = &Pipe{needed: map[*Goroutine]uint64{}}
		if p.pipes == nil {
			p.pipes = map[uint64]*Pipe{}
		}
		p.pipes[r.Object] = pipe
	}
	switch count := uint64(max(r.Value, 0)); {
	case r.Kind == trace.PipeWrite:
		pipe.Written += count
	case r.Kind == trace.PipeRead, r.AwaitedKind() == trace.AwaitRead:
		pipe.Read += count
	case r.Kind == trace.PipeClose && r.Value == trace.ShutWrite:
		pipe.WriterClosed = true
	case r.Kind == trace.PipeClose:
		pipe.ReaderClosed = true
	case r.Kind == trace.AwaitWrite:
		pipe.needed[g] = r.Order
	case r.Kind == trace.Exposed:
		pipe.Exposure = max(pipe.Exposure, r.Value)
	}
}

// awaitedKinds has what a goroutine wants while it is in a wait that the system ends.
var awaitedKinds = map[trace.Kind]trace.Kind{
	trace.AwaitRead: trace.PipeRead, trace.AwaitWrite: trace.PipeWrite, trace.AwaitExit: trace.AwaitExit, trace.AwaitSignal: trace.OSSignal,
}

// blockOf returns the Block that says the same as a note for which [trace.Kind.IsAwait] holds.
func blockOf(await *trace.Record) trace.Record {
	want := trace.Want{Kind: awaitedKinds[await.Kind], Site: await.Site, Object: await.Object}
	return trace.Record{Kind: trace.Block, Site: await.Site, Time: await.Time, Value: await.Value, Waits: []trace.Want{want}}
}

// endStateOnPipe returns the end state of a goroutine that waits to read from a pipe or to write to it.
func endStateOnPipe(g *Goroutine, want Want) EndState {
	p, reads := want.Object.Pipe(), want.Kind == trace.PipeRead
	switch {
	case p == nil || p.Exposure == trace.ToAnybody || p.Exposure == trace.ToPrints && reads || g.Process.Trace.Horizon != 0:
		return Wakeable
	case p.ReaderClosed, p.WriterClosed, reads && p.Written > p.Read, !reads && p.Read >= p.needed[g]:
		return Released
	}
	return Blocked
}
