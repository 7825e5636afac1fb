package eventgraph

import (
	"time"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/history"
)

// Columns are the optional facts about each event that a [Graph] is to keep. One that is not kept reads as zero.
type Columns uint8

// The columns.
const (
	Lamports Columns = 1 << iota
	Objects
	Times
)

// A column is a number for each Node. Each half of the bits takes memory only once some number
// needs it, so a column costs nothing while all are 0, and 4 bytes an event while all fit in 32 bits.
type column struct{ low, high []uint32 }

func (c *column) at(n Node) (number uint64) {
	if int(n) < len(c.low) {
		number = uint64(c.low[n])
	}
	if int(n) < len(c.high) {
		number |= uint64(c.high[n]) << 32
	}
	return number
}

// set gives a number to a node that has none. room is how many nodes are expected.
func (c *column) set(n Node, number uint64, room int) {
	if low := uint32(number); low != 0 {
		c.low = reach(c.low, n, room)
		c.low[n] = low
	}
	if high := uint32(number >> 32); high != 0 {
		c.high = reach(c.high, n, room)
		c.high[n] = high
	}
}

// reach returns half, with zeros added if it has no place for n.
func reach(half []uint32, n Node, room int) []uint32 {
	if int(n) < len(half) {
		return half
	}
	longer := make([]uint32, max(room, int(n)+1))
	copy(longer, half)
	return longer
}

// Lamport returns the Lamport time of n. A [Trace] always has it; for a Graph see [Lamports].
func (g *dag) Lamport(n Node) clock.Lamport { return clock.Lamport(g.lamport.at(n)) }

// Object returns the object that n acted on, which may be none; see [Objects].
func (g *Graph) Object(n Node) history.Object {
	return g.Goroutine(n).Process.ObjectNumbered(g.object.at(n))
}

// Recorded returns the time of n since its process began, or 0 if the trace has none; see [Times].
func (g *Graph) Recorded(n Node) time.Duration { return time.Duration(g.time.at(n)) }

// Waited returns how long n's goroutine was blocked just before, where that was recorded; see [Times].
func (g *Graph) Waited(n Node) time.Duration { return time.Duration(g.waited.at(n)) }

// Era returns [trace.Record.Era] of n.
func (t *Trace) Era(n Node) uint64 { return t.era.at(n) }

// Epoch returns [trace.Record.Epoch] of n, in a trace from [ReadTrace].
func (t *Trace) Epoch(n Node) uint64 { return t.epoch.at(n) }
