package goroutine

import (
	"runtime"
	"strconv"
	"strings"
)

// An Activity is what Go says that a goroutine is doing.
type Activity uint8

// The activities.
const (
	Parked    Activity = iota // only another goroutine can wake it, or it has ended
	Outside                   // it waits for the system or for time
	Computing                 // or it could be
)

// Activities returns those of all goroutines but the caller, by Go's own ids. It stops the world.
func Activities() map[uint64]Activity {
	var dump []byte
	for size := 1 << 16; len(dump) == cap(dump); size *= 4 {
		dump = make([]byte, size)
		dump = dump[:runtime.Stack(dump, true)]
	}
	activities := map[uint64]Activity{}
	for _, stack := range strings.Split(string(dump), "\n\ngoroutine ")[1:] {
		heading, _, _ := strings.Cut(stack, "\n")
		word, _, _ := strings.Cut(heading, " ")
		_, state, _ := strings.Cut(heading, "[")
		id, _ := strconv.ParseUint(word, 10, 64) // no goroutine has 0
		for _, known := range activityOfState {
			if strings.HasPrefix(state, known.beginning) {
				activities[id] = known.Activity
			}
		}
	}
	return activities
}

var activityOfState = [...]struct {
	beginning string
	Activity
}{
	{"run", Computing}, {"preempted", Computing}, {"copystack", Computing}, {"GC ", Computing},
	{"syscall", Outside}, {"IO wait", Outside}, {"sleep", Outside},
}
