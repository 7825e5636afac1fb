package replay_test

import (
	"fmt"
	"log"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// In this recording, main arms a timer and waits, and another goroutine receives from the timer.
// The example stands in for the program, and lets that goroutine come to its receive too early.
func Example() {
	file, err := trace.Open("../logging/trace/testdata/version1-polls-plain/polls-5730.trace")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	r, err := replay.New(file, replay.Options{})
	if err != nil {
		log.Fatal(err)
	}

	// arrive brings g to its next operation. A real program says itself which that is.
	arrive := func(g *replay.Goroutine) *trace.Record {
		cursor := file.Cursor(g.Number)
		next := cursor.Next()
		for !next.Kind.IsEvent() || next.Seq < g.Seq {
			next = cursor.Next()
		}
		at := file.Site(next.Site).ID()
		recorded, _, divergence := g.Arrive(&at, []replay.Option{{Kind: next.Kind, Site: &at, Object: next.Object}})
		if divergence != nil {
			log.Fatal("diverged: ", divergence.Why)
		}
		return recorded
	}
	// run repeats events of g that need not wait.
	run := func(g *replay.Goroutine, events int) {
		for range events {
			recorded := arrive(g)
			if !g.Ready() || g.Logged(recorded) != nil {
				log.Fatal("it waits or diverges")
			}
			g.Leave()
			g.Ready()
		}
	}

	main := r.Start(1, 0)
	run(main, 7) // as far as its go statement
	other := r.Start(2, 0)
	run(other, 1)
	fmt.Println("to repeat:", arrive(other).Kind)
	fmt.Println("ready:", other.Ready(), other.State)

	run(main, 3)
	arrive(main) // where it waited for the timer to fire
	fmt.Println("woken:", r.NextWoken().Number)
	fmt.Println("ready:", other.Ready(), other.State)
	// Output:
	// to repeat: recv
	// ready: false sleeping
	// woken: 2
	// ready: true operating
}
