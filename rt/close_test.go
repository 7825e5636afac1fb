//go:build !race

package rt_test

import (
	"sync/atomic"
	"testing"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/rt"
)

// To the race detector, closing a channel on which senders wait is a race.

func TestCloseEndsEveryWaitingSend(t *testing.T) {
	for name, closer := range map[string]func(chan int){"recorded": func(c chan int) { rt.Close(here, c) }, "foreign": func(c chan int) { close(c) }} {
		t.Run(name, func(t *testing.T) {
			eachCapacity(t, func(t *testing.T, c chan int) {
				other := newChannel(0)
				var panics atomic.Int64
				for range cap(c) + 5 {
					park(func() {
						if panicOf(func() { choice[int]{channels: [6]chan int{other, firstSend: c}}.run() }) != nil {
							panics.Add(1)
						}
					})
				}
				rt.Recv(here, c) // which disarms the senders of a buffer
				settle()
				closer(c)
				if name == "recorded" && trySend(other, 1) {
					t.Error("a select took another case after the close")
				}
				settle()
				if panics.Load() != 4 {
					t.Errorf("%d of 4 senders panicked", panics.Load())
				}
				r, logged := readOwn(t), 0
				for _, e := range r.byRef {
					if e.Flags&trace.Panicked != 0 && (r.byRef[e.Cause].Kind == trace.Close) == (e.Flags&trace.Foreign == 0) {
						logged++
					}
				}
				if logged != 4 {
					t.Errorf("the trace explains %d of 4 panics", logged)
				}
			})
		})
	}
}
