//ddgen:ignore runtime.Stack would be an event each time

package main

import (
	"bytes"
	"runtime"
)

// awaitEnds has no event, and returns once the scene's goroutines have ended, so that every recording has the same events.
func awaitEnds() {
	for stacks := make([]byte, 1<<16); bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("created by main.")); {
		runtime.Gosched()
	}
}
