//go:build race

package rt_test

import (
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/rt"
)

// In these scenarios park fixes the order of events, of which the detector knows nothing.

var shared int

//go:noinline
func touch() { shared++ }

func full(capacity int) chan int {
	c := newChannel(capacity)
	for range capacity {
		rt.Send(here, c, 0)
	}
	return c
}

// inTurn starts each part when the earlier ones have blocked.
// None ends, since the detector often forgets what a goroutine did once it has.
func inTurn(parts ...func()) {
	for _, part := range parts {
		park(func() { part(); select {} })
	}
}

func TestEdgesAreKept(t *testing.T) {
	scenarios := map[string]func(){
		"refill for a foreign receiver": func() {
			c := full(1)
			inTurn(func() { touch(); rt.Send(here, c, 1) }, func() { rt.Recv(here, c) }, func() { <-c; touch() })
		},
		"refill": func() {
			c := full(1)
			inTurn(func() { rt.Send(here, c, 1) }, func() { touch(); rt.Send(here, c, 2) }, func() { receiveMany(c, 3); touch() })
		},
		"semaphore passed by hand": func() {
			c := newChannel(1)
			inTurn(func() { touch(); rt.Recv(here, c) }, func() { rt.Send(here, c, 1) }, func() { rt.Send(here, c, 2); touch() })
		},
		"close by the receiver of a parked sender": func() {
			c := newChannel(0)
			inTurn(func() { rt.Send(here, c, 1) }, func() { rt.Recv(here, c); rt.Close(here, c) })
		},
		"close of a parked select's other channel": func() {
			c, other := newChannel(0), newChannel(0)
			inTurn(func() { choice[int]{channels: [6]chan int{0: c, firstSend: other}}.run() }, func() { rt.Send(here, c, 1); rt.Close(here, other) })
		},
		"go statement": func() { touch(); park(touch) },
	}
	// Whichever side comes first, before happens before after.
	for name, parts := range map[string]func() (before, after func()){
		"send to receive": func() (before, after func()) {
			c := newChannel(0)
			return func() { rt.Send(here, c, 1) }, func() { rt.Recv(here, c) }
		},
		"receive to send": func() (before, after func()) {
			c := newChannel(0)
			return func() { rt.Recv(here, c) }, func() { rt.Send(here, c, 1) }
		},
		"buffer": func() (before, after func()) {
			c := newChannel(2)
			return func() { rt.Send(here, c, 1) }, func() { rt.Recv(here, c) }
		},
		"semaphore": func() (before, after func()) {
			c := full(2)
			return func() { rt.Recv(here, c) }, func() { rt.Send(here, c, 1) }
		},
		"close": func() (before, after func()) {
			c := newChannel(0)
			return func() { rt.Close(here, c) }, func() { rt.Recv(here, c) }
		},
		"select and reflect": func() (before, after func()) {
			c := newChannel(0)
			return func() { choice[int]{channels: [6]chan int{firstSend: c}}.run() }, func() { rt.Reflected(here, reflect.ValueOf(c)).Recv() }
		},
		"foreign sender": func() (before, after func()) {
			c := newChannel(0)
			return func() { c <- 1 }, func() { rt.Recv(here, c) }
		},
	} {
		for first := range 2 {
			scenarios[fmt.Sprint(name, " ", first)] = func() {
				before, after := parts()
				sides := []func(){func() { touch(); before() }, func() { after(); touch() }}
				inTurn(sides[first], sides[1-first])
			}
		}
	}
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			if inChild(t) {
				scenario()
			}
		})
	}
}

func TestRacesAreStillReported(t *testing.T) {
	// across races a write before some work with a write after the same work on another goroutine.
	across := func(work func(side int)) func() {
		return func() { inTurn(func() { touch(); spawn(func() { work(0) }) }, func() { work(1); touch() }) }
	}
	sendAndClose := func(capacity int) func() {
		return func() {
			c := newChannel(capacity)
			inTurn(func() { rt.Recv(here, c) }, func() { rt.Send(here, c, 1) }, func() { rt.Close(here, c) })
		}
	}
	for name, scenario := range map[string]func(){
		"goroutine reuse": func() {
			// Each goroutine waits once, and with one processor it takes the place of the last that ended.
			runtime.GOMAXPROCS(1)
			first, second := newChannel(0), newChannel(0)
			inTurn(func() { touch(); spawn(func() { rt.Recv(here, first) }) }, func() { rt.Send(here, first, 1) },
				func() { rt.Recv(here, second); touch() }, func() { rt.Send(here, second, 1) })
		},
		"unrelated channels": across(func(int) {
			c := newChannel(0)
			spawn(func() { rt.Send(here, c, 1); rt.Close(here, c) })
			receiveMany(c, 2)
		}),
		"trace growth": across(func(int) {
			for range 40_000 {
				rt.Poll(here)
			}
		}),
		"site registration": across(func(side int) { rt.Poll([]rt.Site{here + "first", here + "second"}[side]) }),
		"adoption": func() {
			go func() { touch(); rt.Poll(here); select {} }()
			settle()
			go func() { rt.Poll(here); touch() }()
			settle()
		},
		"polls of one channel": func() {
			c := newChannel(0)
			across(func(int) { tryReceive(c) })()
		},
		"sends to one buffer": func() {
			c := newChannel(2)
			across(func(int) { rt.Send(here, c, 1) })()
		},
		"waiting sends to one buffer": func() {
			c := full(2)
			across(func(int) { rt.Send(here, c, 1) })()
			park(func() { receiveMany(c, 2) })
		},
		"receive to a send with room": func() {
			c := newChannel(1)
			inTurn(func() { touch(); rt.Recv(here, c) }, func() { rt.Send(here, c, 1); touch() })
		},
		"the case that was not taken": func() {
			c, other := newChannel(0), newChannel(0)
			inTurn(func() { touch(); choice[int]{channels: [6]chan int{c, other}}.run() }, func() { rt.Send(here, c, 1) },
				func() { trySend(other, 1); touch() })
		},
		"send and close":          sendAndClose(0),
		"buffered send and close": sendAndClose(1),
	} {
		t.Run(name, func(t *testing.T) {
			if isChild() {
				scenario()
				return
			}
			cmd, _ := command(t, os.Args[0], t.Name())
			output, _ := cmd.CombinedOutput()
			culprit := "rt_test.touch()"
			if strings.HasSuffix(name, "close") {
				culprit = "runtime.closechan()"
			}
			if strings.Count(string(output), "WARNING: DATA RACE") != 1 || !strings.Contains(string(output), culprit) {
				t.Errorf("want one race, in %s:\n%s", culprit, output)
			}
		})
	}
}
