package system

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// NextSignal returns the number of the next signal for package os/signal to hand out. receive waits for a real one.
// Only that package's one receiving goroutine calls it.
//
//go:norace
func NextSignal(at site.Text, receive func() uint32) uint32 {
	g := gate.Current(at)
	if gate.Installed.Recording != nil {
		return replaySignal(g, at, receive)
	}
	gate.Yield(g, at)
	await(g, at, trace.Record{Kind: trace.AwaitSignal})
	number := receiveSignal(receive)
	gate.Before(g, trace.OSSignal, at, nil)
	logSignal(g, at, number)
	return number
}

//go:norace
func logSignal(g *goroutine.G, at site.Text, number uint32) {
	goroutine.NextEra()
	gate.Log(g, at, nil, &trace.Record{Kind: trace.OSSignal, Value: int64(number), Time: goroutine.Now()})
	gate.After(g)
}

// realSignals has the signals that a replay really gets. Somebody must always receive them, since signal.Stop waits for that.
var realSignals chan uint32

//go:norace
func receiveSignal(receive func() uint32) uint32 {
	if realSignals != nil { // a debugger has ended the replay
		return <-realSignals
	}
	return receive()
}

// echoTime is how long a replay in the real world waits for a recorded signal to come again. A program that sends itself
// one must not get it before that, or it might have stopped listening when the real one comes.
const echoTime = 200 * time.Millisecond

//go:norace
func replaySignal(g *goroutine.G, at site.Text, receive func() uint32) uint32 {
	if realSignals == nil {
		realSignals = make(chan uint32, 64)
		goroutine.GoHidden(func() { forwardSignals(receive) })
	}
	recorded := gate.Before(g, trace.OSSignal, at, nil)
	if recorded == nil {
		number := receiveSignal(receive)
		logSignal(g, at, number)
		return number
	}
	number := uint32(recorded.Value)
	timer := time.NewTimer(echoTime)
	defer timer.Stop()
	for echoed := gate.Hermetic(); !echoed; {
		select {
		case got := <-realSignals:
			echoed = got == number
		case <-timer.C:
			echoed = true
		}
	}
	logSignal(g, at, number)
	return number
}

//go:norace
func forwardSignals(receive func() uint32) {
	for {
		number := receive()
		select {
		case realSignals <- number:
		default:
		}
	}
}
