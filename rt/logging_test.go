package rt_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/epoch"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/rt"
)

// loopHead takes a checkpoint if one is due, as a rewritten loop does.
func loopHead() {
	if g := gate.Current(here); g.Interval.Epoch() != goroutine.Epoch() {
		epoch.Checkpoint(g, here, nil)
	}
}

// ring passes laps tokens round four goroutines, over channels of every sort. A message is its sender's number and its count of events.
func ring(laps int) {
	type token struct{ Goroutine, Seq uint64 }
	var links [4]chan token
	for i := range links {
		links[i] = make(chan token, i%2*2)
		if i < 2 {
			rt.Made(here, links[i])
		} else {
			rt.MadeConfined(here, links[i])
		}
	}
	send := func(to int) { rt.Send(here, links[to%len(links)], token{self(), gate.Current(here).Seq}) }
	for i := 1; i < len(links); i++ {
		spawn(func() {
			for range 2 * laps {
				loopHead()
				rt.Recv(here, links[i])
				send(i + 1)
			}
		})
	}
	for range laps {
		loopHead()
		send(1)
		send(1)
		rt.Recv(here, links[0])
		rt.Recv(here, links[0])
	}
	settle()
}

// A delivery is a message as the trace has it.
type delivery struct {
	send             trace.Record
	sender, receiver uint64 // the epochs of their intervals
	picked           bool
	value            string
}

func deliveries(t *testing.T, file *trace.File) (all []delivery) {
	intervals, sends, notes := map[uint64]uint64{}, map[trace.Ref]delivery{}, map[uint64]delivery{}
	for r, err := range file.Causal() {
		if err != nil {
			t.Fatal(err)
		}
		switch r.Kind {
		case trace.Go:
			intervals[uint64(r.Value)] = intervals[r.Goroutine]
		case trace.Checkpoint:
			intervals[r.Goroutine] = uint64(r.Value)
		case trace.Send:
			sends[trace.Ref{Object: r.Object, Order: r.Order}] = delivery{send: *r, sender: intervals[r.Goroutine]}
		case trace.Message:
			value, _ := file.AppendMessage(nil, r) // none if it is withheld
			notes[r.Goroutine] = delivery{picked: true, value: string(value)}
		case trace.Recv:
			d := sends[r.Cause]
			if d.send.Epoch > r.Epoch {
				t.Errorf("%+v is of an earlier epoch than its send", r)
			}
			d.receiver, d.picked, d.value = intervals[r.Goroutine], notes[r.Goroutine].picked, notes[r.Goroutine].value
			all = append(all, d)
			delete(notes, r.Goroutine)
		}
	}
	return all
}

func TestPoliciesInARunningProgram(t *testing.T) {
	const laps, every, messages = 500, 200, 500 * 8
	for name, expect := range map[string]struct{ least, most int }{
		"epoch": {1, messages / 5}, "domino": {1, messages / 5}, "bounded:6": {1, messages / 2}, "all": {messages, messages}, "none": {0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			if !inChild(t, "DDGEN_LOG="+name, "DDGEN_CHECKPOINT_EVERY="+strconv.Itoa(every)) {
				return
			}
			ring(laps)
			r, picked := readOwn(t), 0
			for _, d := range deliveries(t, r.File) {
				if name == "epoch" && d.picked != (d.sender != d.receiver) {
					t.Fatalf("against the epoch rule: %+v", d)
				}
				if !d.picked {
					continue
				}
				picked++
				if d.value != fmt.Sprintf(`{"Goroutine":%d,"Seq":%d}`, d.send.Goroutine, d.send.Seq) {
					t.Fatalf("not the value that was sent: %+v", d)
				}
			}
			if picked < expect.least || picked > expect.most || r.Epochs() != messages/every+1 && r.Epochs() != messages/every || r.Header.Policy != name {
				t.Errorf("%d of %d messages are logged by %q in %d epochs", picked, messages, r.Header.Policy, r.Epochs())
			}
		})
	}
}

func TestDataCanBeKeptOut(t *testing.T) {
	type login struct {
		User     string
		Password string `ddgen:"secret"`
	}
	for _, values := range []string{"flat", "none", "misspelt"} {
		t.Run(values, func(t *testing.T) {
			if !inChild(t, "DDGEN_LOG=all", "DDGEN_VALUES="+values) {
				return
			}
			logins, names := rt.Made(here, make(chan login, 1)), rt.Made(here, make(chan string, 1))
			rt.Send(here, logins, login{"ann", "hunter2"})
			rt.Send(here, names, "plain text")
			rt.Recv(here, logins)
			rt.Recv(here, names)
			r := readOwn(t)
			raw, err := os.ReadFile(r.Path)
			if err != nil || strings.Contains(string(raw), "hunter2") || strings.Contains(string(raw), "plain text") != (values == "flat") {
				t.Errorf("the trace has the wrong values: %v", err)
			}
			if all := deliveries(t, r.File); len(all) != 2 || !all[0].picked || !all[1].picked {
				t.Errorf("the trace does not say which were picked: %+v", all)
			}
		})
	}
}

func TestSizeLimitDropsTheOldestEpochs(t *testing.T) {
	const limit, laps = 1_000_000, 20_000
	// With no count of messages, the size alone must make epochs.
	for _, every := range []string{"1000", "0"} {
		t.Run(every, func(t *testing.T) {
			if !inChild(t, "DDGEN_MAX_SIZE=1MB", "DDGEN_CHECKPOINT_EVERY="+every) {
				return
			}
			ring(laps / 10)
			idle := newChannel(0)
			park(func() { rt.Recv(here, idle) })
			ring(laps)
			r := readOwn(t)
			if r.Size > limit || r.Horizon < 2 || r.Whole() {
				t.Fatalf("%d bytes, from epoch %d on", r.Size, r.Horizon)
			}
			if events := len(r.byRef); events < limit/50 {
				t.Errorf("only %d events are left", events)
			}
			for ref, e := range r.byRef {
				_, followed := r.byRef[trace.Ref{Object: ref.Object, Order: ref.Order + 1}]
				if e.Epoch < r.Horizon || !followed && ref.Order != 1+4*laps {
					t.Fatalf("%+v is before the horizon, or before a gap", e)
				}
			}
			waiting := 0
			for number := range r.blocked {
				waiting += 1 - min(len(r.events[number]), 1)
			}
			if first := r.Kept(1).Next(); waiting != 1 || first == nil || first.Kind != trace.Start {
				t.Errorf("%d goroutines wait since before the horizon, and main begins with %+v", waiting, first)
			}
		})
	}
}

func TestSizeLimitWithNothingToDrop(t *testing.T) {
	if isChild() {
		never := newChannel(0)
		for range 12_000 { // each keeps a chunk open
			spawn(func() { rt.Recv(here, never) })
		}
		settle()
		ring(100)
		return
	}
	if race.Enabled {
		t.Skip("too many goroutines for the race detector")
	}
	cmd, dir := command(t, os.Args[0], t.Name(), "DDGEN_MAX_SIZE=1MB")
	output, err := cmd.CombinedOutput()
	if err != nil || strings.Count(string(output), "ddgen: ") != 1 || !strings.Contains(string(output), "size limit") {
		t.Fatalf("want success and one warning: %v\n%s", err, output)
	}
	if r := read(t, dir); r.Size > 1_000_000 || !strings.Contains(r.Damage, "recording failed after") {
		t.Errorf("%d bytes and the damage %q", r.Size, r.Damage)
	}
}
