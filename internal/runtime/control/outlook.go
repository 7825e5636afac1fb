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
	known, accounted := map[uint64]bool{}, 1 // the director
	for i := len(d.players) - 1; i >= 0; i-- {
		switch p := d.players[i]; {
		case p.g.ID != p.goID: // uninstrumented code started it, and it has ended
			d.dismiss(p)
		case p.bed.asleep || p.g.Blocked && !p.waitsForeign || p.number == 1 && d.tests > 0:
			known[p.goID] = true
			accounted++
		case p.g.Blocked:
			return doubtful
		}
	}
	if runtime.NumGoroutine() <= accounted {
		return certain
	}
	for _, stack := range strings.Split(allStacks(), "\n\n")[1:] { // the first is the director's
		if strings.Contains(stack, "\ncreated by testing.runExample ") {
			d.rest.example = true
		} else if !waitsForOthers(stack, known) {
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

// waitsForOthers reports whether only another goroutine can wake the one whose stack this is.
func waitsForOthers(stack string, known map[uint64]bool) bool {
	heading, frames, _ := strings.Cut(stack, "\n")
	number, state, _ := strings.Cut(strings.TrimPrefix(heading, "goroutine "), " ")
	_, state, _ = strings.Cut(state, "[")
	id, _ := strconv.ParseUint(number, 10, 64)
	for _, passive := range []string{"sync.", "semacquire", "chan send", "select (no cases)", "chan receive (nil", "coroutine", "synctest"} {
		if strings.HasPrefix(state, passive) {
			return true
		}
	}
	return known[id] || strings.Contains(state, "(durable)") || strings.HasPrefix(frames, "io.(*pipe).") ||
		strings.HasPrefix(frames, "testing.") && strings.HasPrefix(state, "chan receive")
}
