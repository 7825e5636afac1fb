package goroutine

import (
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/race"
)

// handOver passes a function to the goroutine that is to run it. [GoHidden] locks it, and that goroutine unlocks it.
var handOver struct {
	mutex race.Mutex
	body  func()
}

// GoHidden runs body on a goroutine that Go takes for one of its own. No stack dump or profile shows it,
// not even to ddgen, and runtime.NumGoroutine does not count it. So body must not do an operation of the program's.
//
//go:norace
func GoHidden(body func()) {
	handOver.mutex.Lock()
	handOver.body = body
	go runHidden()
}

// Go knows its own goroutines by the name of their first function. With an argument, that would be a wrapper of the compiler's.
// Where the runtime is copied into a module, each name that begins like this one is made unique to that copy.
//
//go:linkname runHidden runtime.ddgenHiddenGoroutine
//go:norace
func runHidden() {
	body := handOver.body
	handOver.body = nil
	handOver.mutex.Unlock()
	body()
}
