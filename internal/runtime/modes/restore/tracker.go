package restore

import (
	"sync"
	"sync/atomic"

	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A Crew accompanies the goroutines of a replay. The replayer tells it of each one's passing the gate.
type Crew struct {
	members  []member // by number
	channels channels
	indexer  *indexer // nil on a route

	desk   sync.Mutex // guards the codec and the indexer
	codec  heapcodec.Codec
	closed atomic.Bool  // the desk's holder has the floor; see floor.go
	loose  atomic.Int64 // members that run the program's own code
}

// A member is a goroutine.
type member struct {
	goID     atomic.Uint64
	loose    atomic.Bool
	restless atomic.Bool // it has outlasted a wait for it, and has not come to the gate since

	part   checkpoint.Part // on a route: what is still to come
	*diary                 // in an index replay
}

func newCrew(goroutines uint64) *Crew {
	c := &Crew{members: make([]member, goroutines)}
	c.codec.Channels = &c.channels
	return c
}

func (c *Crew) memberOf(g *goroutine.G) *member {
	if g.Number < uint64(len(c.members)) {
		return &c.members[g.Number]
	}
	return &c.members[0] // the recording does not have it, so it gets no further than the gate
}

// Arrive comes before g's event.
func (c *Crew) Arrive(g *goroutine.G) { c.rest(c.memberOf(g)) }

// Logged is told the recorded event that g has repeated on o. It does not block.
func (c *Crew) Logged(recorded *trace.Record, o *object.Object) {
	if Makes(recorded) && o.HasChannel {
		c.channels.made(recorded.Object, o)
	}
}

// Makes reports whether an event may make a channel.
func Makes(r *trace.Record) bool { return r.Kind == trace.Make || r.Kind == trace.Arm && r.Order == 1 }

// Depart comes before the program sees the result of g's event.
func (c *Crew) Depart(g *goroutine.G, recorded *trace.Record) {
	m := c.memberOf(g)
	if c.indexer != nil {
		c.indexer.depart(g, m, recorded)
	}
	if recorded.Kind != trace.End {
		m.goID.Store(g.ID)
		c.proceed(m)
	}
}

// Busy reports whether the crew is keeping goroutines waiting, which is no stall.
func (c *Crew) Busy() bool { return c.closed.Load() }

// IsStandIn reports whether o is of a channel that was made in place of one whose making was left out.
func (c *Crew) IsStandIn(o *object.Object) bool { return c.channels.isStandIn(o) }

// Finish is called once, by g, when every event has been replayed.
func (c *Crew) Finish(goroutine uint64) {
	if c.indexer != nil {
		c.rest(&c.members[goroutine])
		c.indexer.finish()
	}
}
