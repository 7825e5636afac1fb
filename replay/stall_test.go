package replay_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

const ms = time.Millisecond

func writeCrash(t *testing.T, file *trace.File, text string) {
	if err := os.WriteFile(strings.TrimSuffix(file.Path, wire.TraceSuffix)+wire.CrashSuffix, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

const asleep = "goroutine 1 [chan receive]:\n"

func TestJudge(t *testing.T) {
	const brief, long, timeout = 10 * ms, 100 * ms, 5 * time.Second
	type statuses = [3]replay.Status // after being idle for each of those
	for _, test := range []struct {
		name  string
		crash string
		exit  *trace.Exit
		run   []uint64
		want  statuses
	}{
		{"events are left", asleep, nil, []uint64{1}, statuses{replay.Going, replay.Going, replay.Stalled}},
		{"a deadlock", asleep, nil, []uint64{1, 2}, statuses{replay.InDeadlock, replay.InDeadlock, replay.InDeadlock}},
		{"killed", "", &trace.Exit{Signal: "killed"}, []uint64{1, 2}, statuses{replay.Going, replay.Stopped, replay.Stopped}},
		{"cut short", "", nil, []uint64{1, 2}, statuses{replay.Going, replay.Stopped, replay.Stopped}},
		{"it should have exited", "", &trace.Exit{}, []uint64{1, 2}, statuses{replay.Going, replay.Going, replay.Stalled}},
	} {
		file := recording(t, func(p *process) {
			p.Main.Go().Do(trace.End, nil)
			p.Main.Block(historytest.Want(trace.Recv, nil))
		})
		file.Exit = test.exit
		writeCrash(t, file, test.crash)
		d := newDriver(t, file, nil)
		d.run(test.run...)
		if got := (statuses{d.Judge(brief), d.Judge(long), d.Judge(timeout)}); got != test.want {
			t.Errorf("%s: %v, want %v", test.name, got, test.want)
		}
	}
}

func TestARecordingThatIsCutShortLetsItsGoroutinesRunOn(t *testing.T) {
	d := newDriver(t, recording(t, func(p *process) { p.Main.Do(trace.Now, nil) }), nil)
	d.expect("1:now", 1)
	if d.Judge(time.Second) != replay.Going || d.Judge(d.Timeout) != replay.Stopped {
		t.Errorf("after a second %v, and at the timeout %v", d.Judge(time.Second), d.Judge(d.Timeout))
	}
}

func TestGoroutinesJoinADeadlockLast(t *testing.T) {
	file := recording(t, func(p *process) {
		reader, worker := p.Main.Go(), p.Main.Go()
		p.Main.Block(historytest.Want(trace.Lock, nil))
		reader.Block(historytest.Want(trace.RLock, nil))
		worker.Do(trace.End, nil)
	})
	writeCrash(t, file, asleep)
	d := newDriver(t, file, nil)
	d.run(1, 2)
	if d.tasks[1].joined {
		t.Error("main blocks while events are left")
	}
	d.expect("3:exit", 1, 2, 3)
	if !d.tasks[1].joined || d.tasks[2].joined {
		t.Errorf("main blocks: %t, and the reader, which could get ahead of it: %t", d.tasks[1].joined, d.tasks[2].joined)
	}
}

// sleepers has goroutines 2 and 3 asleep behind goroutine 4, which does not move. Goroutine 3 slept for 100 ms, and woke first.
func sleepers(t *testing.T) *driver {
	d := newDriver(t, recording(t, func(p *process) {
		late, early := p.Main.Go(), p.Main.Go()
		p.Main.Go()
		early.Note(record{Kind: trace.Block, Time: int64(ms)})
		early.Log(record{Kind: trace.Sleep, Era: 1, Time: int64(101 * ms)}, nil)
		p.Main.Log(record{Kind: trace.Now, Era: 1}, nil)
		late.Log(record{Kind: trace.Sleep, Era: 2}, nil)
	}), nil)
	for d.tasks[4] == nil {
		d.step(d.tasks[1])
	}
	d.expect("", 2, 3)
	return d
}

func TestRelentEndsTheEarliestSleep(t *testing.T) {
	for _, test := range []struct {
		idle    time.Duration
		hurry   bool
		timeout time.Duration
		want    string
	}{
		{240 * ms, false, time.Second, ""},
		{260 * ms, false, time.Second, "3:sleep"},
		{10 * ms, true, time.Second, "3:sleep"},
		{100 * ms, false, 200 * ms, "3:sleep"},
	} {
		d := sleepers(t)
		d.Timeout = test.timeout
		progress := d.Progress
		d.Relent(test.idle, test.hurry)
		if moved := d.Progress != progress; moved != (test.want != "") {
			t.Errorf("%+v: progress %t", test, moved)
		}
		d.expect(test.want, 2, 3)
	}
}

func TestHastenWaitsForAllToBeInside(t *testing.T) {
	d := sleepers(t)
	if d.Hasten(3) || !d.Hasten(2) {
		t.Error("two goroutines wait in the replay")
	}
	d.expect("3:sleep", 2, 3)
}

// Main's last event may be followed by a log.Fatal.
func TestUncertainExit(t *testing.T) {
	for name, release := range map[string]func(d *driver){
		"the others finish": func(d *driver) { d.expect("2:exit", 2) },
		"patience runs out": func(d *driver) { d.Relent(300*ms, false) },
		"it is abandoned":   (*driver).Abandon,
	} {
		t.Run(name, func(t *testing.T) {
			file := recording(t, func(p *process) {
				p.Main.Go().Do(trace.End, nil)
				p.Main.Do(trace.Now, nil)
			})
			file.Exit = &trace.Exit{Status: 1}
			d := newDriver(t, file, nil)
			d.expect("1:now", 1)
			d.Relent(290*ms, true)
			d.run(1)
			d.expectState(1, replay.Exiting)
			release(d)
			d.run(1)
			d.expectState(1, replay.Running)
			if complete := d.CompletedBy == 2; complete != (name == "the others finish") {
				t.Errorf("completed by %d", d.CompletedBy)
			}
			if main := d.tasks[1]; !main.WaiveExit() || main.MustLeave() {
				t.Error("the exit cannot be waived")
			}
		})
	}
}
