package control

import (
	"runtime"

	"github.com/ddgen/ddgen/internal/base/stacks"
)

// An outlook is whether anything can happen unless the director acts.
type outlook int

const (
	certain  outlook = iota // nothing, unless uninstrumented code has set an AfterFunc
	doubtful                // something waits for I/O or perhaps for real time
	busy                    // something is running
)

//go:norace
func (d *director) outlook() outlook {
	if d.rest.running > 0 {
		return busy
	}
	accounted := 0 // Go does not count the director
	for i := len(d.players) - 1; i >= 0; i-- {
		switch p := d.players[i]; {
		case p.g.ID != p.goID: // uninstrumented code started it, and it has ended
			d.dismiss(p)
		case d.isQuiet(p):
			accounted++
		case p.g.Blocked:
			return doubtful
		}
	}
	if runtime.NumGoroutine() <= accounted {
		return certain
	}
	return d.outlookOf(stacks.All())
}

// isQuiet reports whether a player is known to wait for the director or for another goroutine.
//
//go:norace
func (d *director) isQuiet(p *player) bool {
	return p.bed.asleep || p.g.Blocked && !p.waitsForeign || p.number == 1 && d.tests > 0 || p.inTesting == p.g.Seq+1 && !d.order.Patient
}

//go:norace
func (d *director) outlookOf(dump stacks.Dump) outlook {
	players := map[uint64]*player{}
	for _, p := range d.players {
		players[p.goID] = p
	}
	if dump.Err != nil {
		return doubtful
	}
	for _, g := range dump.Goroutines {
		switch p := players[g.ID]; {
		case p != nil && d.isQuiet(p), g.Activity() == stacks.Parked, g.Durable, g.Top().In("io.(*pipe)."):
		case g.Top().In("testing.runExample"): // the example has ended, and the rest of its output is on its way
			return doubtful
		case g.Top().In("testing.") && g.State == "chan receive":
			if p != nil && p.number != 1 { // which saves reading the stacks again
				p.inTesting = p.g.Seq + 1
			}
		case g.Creator.Function == "testing.runExample":
			d.rest.example = true
		default:
			return doubtful
		}
	}
	return certain
}
