package goroutine

import "runtime"

const spawnsPerTurn = 512

// PaceSpawning lets other goroutines run now and then while g starts many.
// Recording slows its children more than g, so they would pile up as they do not natively.
//
//go:norace
func (g *G) PaceSpawning() {
	g.spawns++
	if g.spawns%spawnsPerTurn == 0 {
		runtime.Gosched()
	}
}

// GrowStack gives a new goroutine the stack that its first wait will need.
// Go adjusts every frame when it moves a stack, so that is cheapest while there are none.
//
//go:noinline
func GrowStack() {
	if never { // the frame need only be asked for, not cleared
		var frame [tooLarge]byte
		use(&frame)
	}
}

// tooLarge is a frame that does not fit in what Go leaves of a first stack of 2 KiB, but does in one of 4.
const tooLarge = 1536

var never bool

//go:noinline
func use(*[tooLarge]byte) {}
