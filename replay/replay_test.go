package replay_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// nowhere is the site of a made-up event that was given none.
var nowhere = new(trace.SiteID)

// In each case goroutine 2 would run first, and must wait in a state for main.
func TestWaits(t *testing.T) {
	for _, test := range []struct {
		name   string
		write  func(main, other *historytest.Goroutine)
		before string // what 2 can do alone
		state  replay.State
		after  string
	}{
		{"the order on an object", func(main, other *historytest.Goroutine) {
			mu := main.Touch(trace.ClassMutex)
			main.Do(trace.Lock, mu)
			main.Do(trace.Unlock, mu)
			main.Do(trace.Now, nil)
			other.Do(trace.Lock, mu)
		}, "", replay.Queued, "1:lock 1:unlock 2:lock 1:now"},
		{"no order between objects", func(main, other *historytest.Goroutine) {
			main.Do(trace.Lock, main.Touch(trace.ClassMutex))
			other.Do(trace.Lock, other.Touch(trace.ClassMutex))
			other.Do(trace.End, nil)
		}, "2:lock 2:exit", replay.Running, "1:lock"},
		{"a receive begins with its send", func(main, other *historytest.Goroutine) {
			main.Hand(main.Touch(trace.ClassChannel), other)
		}, "", replay.Operating, "1:send 2:recv"},
		{"a sleep ends with the eras before it", func(main, other *historytest.Goroutine) {
			main.Do(trace.Now, nil)
			main.Log(record{Kind: trace.Sleep, Era: 1}, nil)
			other.Log(record{Kind: trace.Sleep, Era: 3}, nil) // and era 2 is empty
			main.Log(record{Kind: trace.Now, Era: 3}, nil)
		}, "", replay.Sleeping, "1:now 1:sleep 2:sleep 1:now"},
		{"only what waited for time waits for its era", func(main, other *historytest.Goroutine) {
			main.Log(record{Kind: trace.Sleep, Era: 1}, nil)
			other.Log(record{Kind: trace.Now, Era: 1}, nil)
			other.Log(record{Kind: trace.End, Era: 1}, nil)
		}, "2:now 2:exit", replay.Running, "1:sleep"},
		{"a context outlives those below it", func(main, other *historytest.Goroutine) {
			root, middle, leaf := other.Touch(trace.ClassContext), other.Touch(trace.ClassContext), other.Touch(trace.ClassContext)
			other.Do(trace.Context, leaf, other.Do(trace.Context, middle, other.Do(trace.Context, root)))
			main.Log(record{Kind: trace.Cancel, Value: 1}, leaf)
			other.Log(record{Kind: trace.Cancel, Value: 1}, root)
		}, "2:context 2:context 2:context", replay.Cancelling, "1:cancel 2:cancel"},
		{"an exit comes last", func(main, other *historytest.Goroutine) {
			other.Do(trace.Quit, nil)
			main.Do(trace.Now, nil)
		}, "", replay.Exiting, "1:now 2:quit"},
		{"so does a panic", func(main, other *historytest.Goroutine) {
			other.Log(record{Kind: trace.End, Flags: trace.Panicked}, nil)
			main.Do(trace.Now, nil)
		}, "", replay.Exiting, "1:now 2:exit"},
		{"a goroutine stays where it was blocked", func(main, other *historytest.Goroutine) {
			other.Block(historytest.Want(trace.Recv, other.Touch(trace.ClassChannel)))
			main.Do(trace.Quit, nil)
		}, "", replay.Blocked, "1:quit"},
	} {
		t.Run(test.name, func(t *testing.T) {
			file := recording(t, func(p *process) {
				other := p.Main.Announce()
				other.Log(record{Kind: trace.Start, Value: 2}, nil)
				test.write(p.Main, other)
			})
			d := newDriver(t, file, nil)
			for d.tasks[2] == nil {
				d.step(d.tasks[1])
			}
			d.expect(test.before, 2)
			d.expectState(2, test.state)
			if d.CompletedBy != 0 {
				t.Error("it is complete too early")
			}
			d.expect(test.after, 2, 1)
			if d.CompletedBy == 0 {
				t.Error("it is not complete")
			}
		})
	}
}

// An unbuffered send cannot end until its receiver has been woken.
func TestAReceiveIsWokenBeforeItsSend(t *testing.T) {
	d := newDriver(t, recording(t, func(p *process) {
		channel, receiver := p.Main.Touch(trace.ClassChannel), p.Main.Go()
		p.Main.Go().Do(trace.Len, channel)
		p.Main.Hand(channel, receiver)
	}), nil)
	d.expect("", 1, 2)
	d.expectState(2, replay.Queued)
	d.expect("3:len", 3, 2)
	d.expectState(2, replay.Operating)
	d.expect("1:send 2:recv", 1, 2)
}

func TestEveryScheduleKeepsEachObjectsOrder(t *testing.T) {
	for seed := range uint64(30) {
		d := newDriver(t, open(t, historytest.Random(t, t.TempDir(), seed, 100).Path), nil)
		random := rand.New(rand.NewPCG(seed, 1))
		for moved := true; moved; {
			moved = slices.ContainsFunc(random.Perm(len(d.tasks)), func(i int) bool { return d.step(d.tasks[uint64(i+1)]) })
		}
		orders := map[uint64]uint64{}
		for _, r := range d.logged {
			if r.Object != 0 && r.Order != orders[r.Object]+1 {
				t.Fatalf("seed %d: event %d of object %d follows event %d", seed, r.Order, r.Object, orders[r.Object])
			}
			orders[r.Object] = r.Order
		}
		if d.CompletedBy == 0 {
			t.Errorf("seed %d: it stalls after %d events", seed, len(d.logged))
		}
	}
}

func TestArrive(t *testing.T) {
	here, elsewhere := &trace.SiteID{Package: "app", Function: "main"}, &trace.SiteID{Package: "app", Function: "main", Ordinal: 1}
	const twin, other, agrees = 70, 71, "-" // twin is the number that the recorded channel has in the replay
	option := func(kind trace.Kind, object uint64) replay.Option {
		return replay.Option{Kind: kind, Site: here, Object: object}
	}
	cases := []replay.Option{option(trace.Recv, other), option(trace.Send, twin), option(trace.Default, 0)}
	for _, test := range []struct {
		name     string
		recorded record
		options  []replay.Option
		index    int
		why      string
	}{
		{"a select takes its recorded case", record{Kind: trace.Send, Value: 1}, cases, 1, agrees},
		{"or its default", record{Kind: trace.Default}, cases, 2, agrees},
		{"a TryLock fails again", record{Kind: trace.Busy}, []replay.Option{option(trace.Lock, other)}, 0, agrees},
		{"the case is gone", record{Kind: trace.Send, Value: 1}, cases[:1], -1, ""},
		{"the default is gone", record{Kind: trace.Default}, cases[:2], -1, ""},
		{"an empty select", record{Kind: trace.Default}, nil, -1, ""},
		{"another kind", record{Kind: trace.Send}, cases, -1, ""},
		{"another site", record{Kind: trace.Send}, []replay.Option{{Kind: trace.Send, Site: elsewhere, Object: twin}}, -1, ""},
		{"another channel", record{Kind: trace.Recv}, cases, 0, "it uses another channel than it did"},
		{"a nil channel", record{Kind: trace.Close}, []replay.Option{option(trace.Close, 0)}, 0, "its channel is nil now"},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := newDriver(t, recording(t, func(p *process) {
				p.Main.Log(test.recorded, p.Main.At(p.Site(1, "", "")).Make(1))
			}), nil)
			main := d.tasks[1]
			for range 3 { // as far as arriving at the Make
				d.step(main)
			}
			d.require(main.Logged(&record{Kind: trace.Make, Object: twin}))
			recorded, index, divergence := main.Arrive(here, test.options)
			why := agrees
			if divergence != nil {
				why = divergence.Why
			} else if recorded.Kind != test.recorded.Kind {
				t.Errorf("it is to repeat a %v", recorded.Kind)
			}
			if index != test.index || why != test.why {
				t.Errorf("option %d and divergence %q, want %d and %q", index, why, test.index, test.why)
			}
		})
	}
}

func TestDivergenceAfterTheStart(t *testing.T) {
	arrive := func(g *replay.Goroutine, kind trace.Kind) *replay.Divergence {
		_, _, d := g.Arrive(nowhere, []replay.Option{{Kind: kind, Site: nowhere}})
		return d
	}
	key := func(p *process) {
		p.Main.Note(record{Kind: trace.Key, Value: 7})
		p.Main.Do(trace.Now, nil)
	}
	for _, test := range []struct {
		name  string
		write func(p *process)
		do    func(g *replay.Goroutine) *replay.Divergence
		why   string
	}{
		{"another result", func(p *process) { p.Main.Log(record{Kind: trace.Load, Value: 1}, nil) }, func(g *replay.Goroutine) *replay.Divergence {
			arrive(g, trace.Load)
			return g.Logged(&record{Kind: trace.Load, Value: 2})
		}, "its result was 1, and is now 2"},
		{"a map is left early", key, func(g *replay.Goroutine) *replay.Divergence { return arrive(g, trace.Now) }, "in the recording it was still iterating"},
		{"a map has one key more", key, func(g *replay.Goroutine) *replay.Divergence {
			if first, _ := g.Key(nowhere); first.Value != 7 {
				return nil
			}
			_, d := g.Key(nowhere)
			return d
		}, ""},
		{"it blocks elsewhere", func(p *process) { p.Main.At(p.Site(1, "", "")).Block() }, func(g *replay.Goroutine) *replay.Divergence {
			return arrive(g, trace.Recv)
		}, ""},
		{"it does not stay blocked", func(p *process) { p.Main.Block() }, func(g *replay.Goroutine) *replay.Divergence {
			arrive(g, trace.Recv)
			return g.Logged(&record{Kind: trace.Recv})
		}, "it was blocked here for good"},
	} {
		d := newDriver(t, recording(t, test.write), nil)
		main := d.tasks[1]
		d.step(main)
		d.step(main)
		if got := test.do(main.Goroutine); got == nil || got.Goroutine.Seq != 1 || !strings.HasPrefix(got.Why, test.why) || test.why == "" && got.Why != "" {
			t.Errorf("%s: got %+v, want %q at event 1", test.name, got, test.why)
		}
	}
}

func TestIdentify(t *testing.T) {
	d := newDriver(t, recording(t, func(p *process) {
		for _, parent := range []int64{7, 8, 8} { // goroutines 2, 3 and 4
			g := p.NewGoroutine()
			g.Log(record{Kind: trace.Start, Flags: trace.Foreign, Payload: []byte("pool.start")}, nil)
			g.Note(record{Kind: trace.Parent, Value: parent})
		}
		p.NewGoroutine().Log(record{Kind: trace.Start, Payload: []byte("TestX")}, nil)
		p.NewGoroutine().Do(trace.Start, p.Main.Touch(trace.ClassTimer))
	}), nil)
	for _, test := range []struct {
		arrival replay.Arrival
		number  uint64
		absent  []uint64 // afterwards
	}{
		{replay.Arrival{Creator: "other.start"}, 0, []uint64{2, 3, 4, 5}},
		{replay.Arrival{Creator: "pool.start", Parent: 8}, 3, []uint64{2, 4, 5}},
		{replay.Arrival{Creator: "pool.start", Parent: 9}, 2, []uint64{4, 5}},
		{replay.Arrival{Creator: "pool.start", Parent: 7}, 4, []uint64{5}},
		{replay.Arrival{Creator: "pool.start", Parent: 8}, 0, []uint64{5}},
		{replay.Arrival{Test: "TestX"}, 5, nil},
		{replay.Arrival{Timer: 1}, 6, nil},
		{replay.Arrival{Timer: 1}, 0, nil},
	} {
		if got := d.Identify(test.arrival); got != test.number || !slices.Equal(d.Absent(), test.absent) {
			t.Errorf("%+v is goroutine %d, and %v are absent; want %d and %v", test.arrival, got, d.Absent(), test.number, test.absent)
		}
	}
	if got := d.Script.Firings(1); got != 1 {
		t.Errorf("the timer fired %d times", got)
	}
	stranger := d.Start(9, 0)
	if recorded, _, _ := stranger.Arrive(nowhere, nil); recorded != nil || stranger.Ready() || stranger.State != replay.Beyond {
		t.Errorf("a goroutine that the recording lacks is %s", stranger.State)
	}
}

func TestOnlyItsOwnBubbleWakesADurableWait(t *testing.T) {
	file := recording(t, func(p *process) {
		group := p.Main.Touch(trace.ClassWaitGroup)
		first, second := p.NewGoroutine(), p.NewGoroutine()
		first.Log(record{Kind: trace.Start, Flags: trace.Bubbled}, nil)
		second.Log(record{Kind: trace.Start, Flags: trace.Bubbled}, nil)
		second.Block(historytest.Want(trace.Wait, group))
		first.Do(trace.Done, group)
		second.Do(trace.Wait, group)
	})
	for bubble, wakes := range map[uint64]bool{1: true, 2: false} {
		r := newDriver(t, file, nil)
		first, second := r.Start(2, bubble), r.Start(3, 1)
		do := func(g *replay.Goroutine, kind trace.Kind) *replay.Divergence {
			if recorded, _, _ := g.Arrive(nowhere, []replay.Option{{Kind: kind, Site: nowhere}}); g.Ready() {
				return g.Logged(recorded)
			}
			return nil
		}
		do(first, trace.Start)
		do(second, trace.Start)
		do(second, trace.Wait)
		divergence := do(first, trace.Done)
		if !second.Durable || (r.NextWoken() == second) != wakes || (divergence != nil && divergence.Goroutine == second) == wakes {
			t.Errorf("from bubble %d: durable %t, divergence %+v", bubble, second.Durable, divergence)
		}
	}
}

func TestTheRecordedExitWins(t *testing.T) {
	for want, exit := range map[string]*trace.Exit{"1:quit": {Status: 3}, "2:quit": {Status: 4}, "3:quit": nil} {
		file := recording(t, func(p *process) {
			second, third := p.Main.Go(), p.Main.Go()
			p.Main.Log(record{Kind: trace.Quit, Value: 3, Time: int64(2 * time.Second)}, nil)
			second.Log(record{Kind: trace.Quit, Value: 4, Time: int64(3 * time.Second)}, nil)
			third.Log(record{Kind: trace.Quit, Value: 5, Time: int64(time.Second)}, nil)
		})
		file.Exit = exit
		newDriver(t, file, nil).expect(want, 1, 2, 3)
	}
}
