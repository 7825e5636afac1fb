package replay_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

const printing = trace.Output | trace.Print

func exchange(g *historytest.Goroutine, manner trace.Manner, request, answer string) {
	g.Note(record{Kind: trace.Exchange, Value: int64(manner), Payload: append(wire.AppendBytes(nil, request), answer...)})
}

func hermeticDriver(t *testing.T, options replay.Options, write func(p *process)) *driver {
	t.Helper()
	options.Hermetic = true
	return newDriverWith(t, recording(t, write), options)
}

// ask has a goroutine make a request that need not wait, and requires its verdict and answer.
func (d *driver) ask(number uint64, manner trace.Manner, request string, verdict replay.Verdict, answer string) replay.Reply {
	d.t.Helper()
	g := d.tasks[number]
	reply, divergence := g.Ask([]byte(request), manner)
	d.require(divergence)
	if !g.Ready() || reply.Verdict != verdict || string(reply.Answer) != answer {
		d.t.Fatalf("%s is %s with the verdict %d and the answer %q, want %d and %q", request, g.State, reply.Verdict, reply.Answer, verdict, answer)
	}
	g.Told()
	return reply
}

// event takes a goroutine through its next event alone.
func (d *driver) event(number uint64) {
	d.t.Helper()
	for before := len(d.logged); len(d.logged) == before; {
		if !d.step(d.tasks[number]) {
			d.t.Fatalf("goroutine %d is %s", number, d.tasks[number].State)
		}
	}
}

func TestARequestMustComeInItsPlace(t *testing.T) {
	write := func(p *process) {
		exchange(p.Main, 0, "open", "3")
		p.Main.Do(trace.Now, nil)
		exchange(p.Main, trace.Output, "write\x00\x00old", "")
	}
	for _, test := range []struct {
		name          string
		act           func(d *driver) *replay.Divergence
		recorded, now string
	}{
		{"another", func(d *driver) *replay.Divergence {
			_, divergence := d.tasks[1].Ask([]byte("unlink"), 0)
			return divergence
		}, "open", "unlink"},
		{"one more", func(d *driver) *replay.Divergence {
			d.ask(1, 0, "open", replay.Answered, "3")
			_, divergence := d.tasks[1].Ask([]byte("write"), trace.Output)
			return divergence
		}, "", "write"},
		{"one less", func(d *driver) *replay.Divergence {
			_, _, divergence := d.tasks[1].Arrive(new(trace.SiteID), []replay.Option{{Kind: trace.Now, Site: new(trace.SiteID)}})
			return divergence
		}, "open", ""},
	} {
		d := hermeticDriver(t, replay.Options{}, write)
		d.event(1)
		if got := test.act(d); got == nil || string(got.Recorded) != test.recorded || string(got.Now) != test.now {
			t.Errorf("%s: got %+v, want %q against %q", test.name, got, test.now, test.recorded)
		}
	}
}

func TestAReplayIsCompleteOnlyAfterItsLastPrint(t *testing.T) {
	d := hermeticDriver(t, replay.Options{}, func(p *process) {
		exchange(p.Main.Go(), printing, "write", "")
		p.Main.Do(trace.Quit, nil)
	})
	d.expect("", 1, 2)
	d.expectState(1, replay.Exiting)
	d.ask(2, printing, "write\x00\x00other data is the driver's to compare", replay.Answered, "")
	d.expect("1:quit", 1)
	d.ask(2, printing, "write", replay.Late, "")
	d.tasks[2].Ask([]byte("read"), 0)
	if d.tasks[2].Ready() {
		t.Error("a read after the end of the recording returns")
	}
}

func TestAnAnswerThatWasWaitedForComesInItsEra(t *testing.T) {
	d := hermeticDriver(t, replay.Options{}, func(p *process) {
		reader := p.Main.Go()
		exchange(p.Main, trace.Output, "write", "")
		reader.Note(record{Kind: trace.Exchange, Era: 1, Value: int64(trace.Waited), Payload: wire.AppendBytes(nil, "read")})
		p.Main.Log(record{Kind: trace.Quit, Era: 1}, nil)
	})
	d.event(1)
	d.event(1)
	d.event(2)
	d.tasks[2].Ask([]byte("read"), trace.Waited)
	if d.tasks[2].Ready() {
		t.Fatal("the read returns before the write")
	}
	d.ask(1, trace.Output, "write", replay.Answered, "")
	if woken := d.NextWoken(); woken == nil || !woken.Ready() || woken.State != replay.Running {
		t.Errorf("the write wakes %+v", woken)
	}
}

func TestOptionalRequestsMayComeOrNot(t *testing.T) {
	d := hermeticDriver(t, replay.Options{}, func(p *process) {
		exchange(p.Main, trace.Optional, "flush", "")
		exchange(p.Main, trace.Optional, "clock", "1")
		exchange(p.Main, trace.Optional, "clock", "2")
		p.Main.Do(trace.Now, nil)
		exchange(p.Main, trace.Optional, "clock", "3")
	})
	d.event(1)
	d.ask(1, trace.Optional, "random", replay.Unanswered, "")
	d.ask(1, trace.Optional, "clock", replay.Answered, "1")
	d.ask(1, trace.Optional, "flush", replay.Unanswered, "")
	d.event(1)
	d.ask(1, trace.Optional, "clock", replay.Answered, "3")
}

func TestAnEditMayPrintOtherwise(t *testing.T) {
	d := hermeticDriver(t, replay.Options{Edited: true}, func(p *process) {
		exchange(p.Main, printing, "write(1)", "")
		exchange(p.Main, 0, "read", "x")
		p.Main.Do(trace.Quit, nil)
	})
	d.event(1)
	d.ask(1, 0, "read", replay.Answered, "x")
	d.ask(1, printing, "write(2)", replay.Unanswered, "")
	d.expect("1:quit", 1)
}

func TestPiecesComeFromAnyGoroutine(t *testing.T) {
	d := hermeticDriver(t, replay.Options{}, func(p *process) {
		p.Main.Go().Note(record{Kind: trace.Stored, Value: 1, Payload: []byte("far ")})
		p.Main.Note(record{Kind: trace.Stored, Value: 2, Payload: []byte("near ")})
		exchange(p.Main, trace.InPieces, "read", string(wire.AppendNumbers(nil, 2, 1, 1, 1, 2, 2, 2, 1, 1)))
		p.Main.Do(trace.Quit, nil)
	})
	d.event(1)
	d.event(1)
	d.ask(1, 0, "read", replay.Answered, "far near far ")
}

func TestABranchGetsItsInputInOrder(t *testing.T) {
	d := hermeticDriver(t, replay.Options{}, func(p *process) {
		exchange(p.Main, 0, "open(a)", "3")
		exchange(p.Main, printing, "write(1)", "")
		p.Main.Do(trace.Now, nil)
		exchange(p.Main, trace.Output, "write(3)", "")
		exchange(p.Main, 0, "open(b)", "4")
		exchange(p.Main.Go(), 0, "open(c)", "5")
	})
	d.event(1)
	d.Abandon()
	d.ask(1, 0, "open(b)", replay.Unrecorded, "")
	d.ask(1, trace.Output, "unlink", replay.Unanswered, "")
	if d.ask(1, 0, "open(a)", replay.Answered, "3").Skipped || !d.ask(1, 0, "open(b)", replay.Answered, "4").Skipped {
		t.Error("only the second open comes after a write that was left out")
	}
	d.start(7)
	d.start(8)
	d.ask(7, 0, "open(c)", replay.Answered, "5")
	d.ask(8, 0, "open(c)", replay.Unrecorded, "")
}
