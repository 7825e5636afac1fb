package historytest

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/ddgen/ddgen/logging/trace"
)

// Random writes into dir the trace of a few goroutines that take about so many
// random steps on buffered and unbuffered channels, a mutex and a wait group.
// The same seed gives the same trace.
func Random(t testing.TB, dir string, seed uint64, steps int) *Process {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	p := Start(t, dir, "app")
	type channel struct {
		*Object
		capacity         int
		buffer           []Event
		sending, getting uint32
	}
	var channels []*channel
	for i, capacity := range []int{0, 1, 3} {
		name := "c" + strconv.Itoa(i)
		made := p.Main.At(p.Site(10+i, name, name+" := make(chan int)")).Make(uint64(capacity))
		channels = append(channels, &channel{made, capacity, nil, p.Site(20+i, name, name+" <- 1"), p.Site(30+i, name, "<-"+name)})
	}
	spawn, locking, counting := p.Site(15, "worker", "go worker()"), p.Site(40, "mu", "mu.Lock()"), p.Site(41, "wg", "wg.Wait()")
	mu, wg := p.Main.At(locking).Touch(trace.ClassMutex), p.Main.At(counting).Touch(trace.ClassWaitGroup)
	alive := []*Goroutine{p.Main, p.Main.At(spawn).Go()}
	var holder *Goroutine
	for range steps {
		g, other, c := alive[random.IntN(len(alive))], alive[random.IntN(len(alive))], channels[random.IntN(len(channels))]
		switch choice := random.IntN(12); {
		case choice == 0 && len(alive) < 4:
			alive = append(alive, g.At(spawn).Go())
		case choice <= 2 && holder == nil:
			holder = g
			g.At(locking).Do(trace.Lock, mu)
		case choice <= 2:
			holder.At(locking).Do(trace.Unlock, mu)
			holder = nil
		case choice == 3:
			g.At(counting).Log(trace.Record{Kind: trace.Add, Value: 1}, wg)
			g.Log(trace.Record{Kind: trace.Done, Value: -1}, wg)
		case choice == 4:
			g.At(counting).Do(trace.Wait, wg)
		case c.capacity == 0 && g != other:
			g.At(c.sending).Hand(c.Object, other.At(c.getting))
		case len(c.buffer) < c.capacity && (choice%2 == 0 || len(c.buffer) == 0):
			c.buffer = append(c.buffer, g.At(c.sending).Do(trace.Send, c.Object))
		case len(c.buffer) > 0:
			g.At(c.getting).Do(trace.Recv, c.Object, c.buffer[0])
			c.buffer = c.buffer[1:]
		}
	}
	return p
}
