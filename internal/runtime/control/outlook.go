package control

import (
	"runtime"
	"strconv"
	"strings"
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
	accounted := 1 // the director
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
	return d.outlookOfStacks()
}

// isQuiet reports whether a player is known to wait for the director or for another goroutine.
//
//go:norace
func (d *director) isQuiet(p *player) bool {
	return p.bed.asleep || p.g.Blocked && !p.waitsForeign || p.number == 1 && d.tests > 0 || p.inTesting == p.g.Seq+1 && !d.order.Patient
}

//go:norace
func (d *director) outlookOfStacks() outlook {
	players := map[uint64]*player{}
	for _, p := range d.players {
		players[p.goID] = p
	}
	for _, stack := range strings.Split(allStacks(), "\n\n")[1:] { // the first is the director's
		heading, frames, _ := strings.Cut(stack, "\n")
		number, state, _ := strings.Cut(strings.TrimPrefix(heading, "goroutine "), " ")
		_, state, _ = strings.Cut(state, "[")
		id, _ := strconv.ParseUint(number, 10, 64)
		switch p := players[id]; {
		case p != nil && d.isQuiet(p), waitsForOthers(state, frames):
		case strings.HasPrefix(frames, "testing.runExample"): // the example has ended, and the rest of its output is on its way
			return doubtful
		case strings.HasPrefix(frames, "testing.") && strings.HasPrefix(state, "chan receive"):
			if p != nil && p.number != 1 { // which saves reading the stacks again
				p.inTesting = p.g.Seq + 1
			}
		case strings.Contains(frames, "\ncreated by testing.runExample "):
			d.rest.example = true
		default:
			return doubtful
		}
	}
	return certain
}

func allStacks() string {
	buffer := make([]byte, 64<<10)
	n := runtime.Stack(buffer, true)
	for ; n == len(buffer); n = runtime.Stack(buffer, true) {
		buffer = make([]byte, 4*n)
	}
	return string(buffer[:n])
}

// waitsForOthers reports whether only another goroutine can wake one with that stack.
func waitsForOthers(state, frames string) bool {
	for _, passive := range []string{"sync.", "semacquire", "chan send", "select (no cases)", "chan receive (nil", "coroutine", "synctest"} {
		if strings.HasPrefix(state, passive) {
			return true
		}
	}
	return strings.Contains(state, "(durable)") || strings.HasPrefix(frames, "io.(*pipe).")
}
