package stacks_test

import (
	"context"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ddgen/ddgen/internal/base/stacks"
)

func TestParse(t *testing.T) {
	const stack = `goroutine 7 gp=0xc0 m=0 [chan send, 2 minutes, locked to thread]:
sync.(*Mutex).Lock(...)
	/go/src/sync/mutex.go:46
example.com/app.(*pool[...]).run(0x1, {0x2, 0x3})
	C:/my files/pool.go:12 +0x1d fp=0xc1 sp=0xc2 pc=0x3
...5 frames elided...
created by example.com/app.start in goroutine 1
	/app/main.go:8 +0x25
[originating from goroutine 1]:
main.main(...)
	/app/main.go:3 +0x25
`
	dump := stacks.Parse("panic: first\n\tgoroutine 9 [quoted]:\n\n" + stack + "\nrax    0xca\n")
	want := stacks.Dump{Message: "panic: first\n\tgoroutine 9 [quoted]:", Goroutines: []*stacks.Goroutine{{
		ID: 7, State: "chan send", Parent: 1, Text: stack,
		Creator: stacks.Frame{Function: "example.com/app.start", File: "/app/main.go", Line: 8},
		Frames: []stacks.Frame{
			{Function: "sync.(*Mutex).Lock", File: "/go/src/sync/mutex.go", Line: 46},
			{Function: "example.com/app.(*pool[...]).run", File: "C:/my files/pool.go", Line: 12},
		},
	}}}
	if !reflect.DeepEqual(dump, want) {
		t.Fatalf("got %q and %v with %+v", dump.Message, dump.Err, dump.Goroutines[0])
	}
	if top := dump.Goroutines[0].Top(); top.Line != 12 {
		t.Errorf("the top frame is %+v", top)
	}
}

func TestHeadings(t *testing.T) {
	for heading, want := range map[string]stacks.Goroutine{
		`goroutine 7 [select]:`: {State: "select"},
		`goroutine 7 [chan receive (nil chan) (leaked) (scan), 3 minutes]:`: {State: "chan receive (nil chan)"},
		`goroutine 7 [select (durable), synctest bubble 3]:`:                {State: "select", Durable: true, Bubble: 3},
		`goroutine 7 [sleep labels:{"a": "], synctest bubble 4 [x]"}]:`:     {State: "sleep"},
		`goroutine 7 [sleep, synctest bubble 3 labels:{"a": "b"}]:`:         {State: "sleep", Bubble: 3},
		`goroutine 7 [sleep] {a: b, c: " labels:{ [running]:"}:`:            {State: "sleep"},
	} {
		want.ID, want.Text = 7, heading+"\n"
		if dump := stacks.Parse(want.Text); dump.Err != nil || !reflect.DeepEqual(dump.Goroutines, []*stacks.Goroutine{&want}) {
			t.Errorf("%s: got %+v, %v", heading, dump.Goroutines, dump.Err)
		}
	}
}

func TestUnreadableDumpsAreNotJudged(t *testing.T) {
	const known, frame = "goroutine 1 [select]:\nmain.main()\n\t/a.go:1\n", "main.work()\n\t/a.go:2\n"
	for name, text := range map[string]string{
		"a new heading":          known + "\ngoroutine 2 <sleep>:\n" + frame,
		"a new first heading":    "goroutine 2 [sleep] since noon:\n" + frame + "\n" + known,
		"no heading":             known + "\ng2 [sleep]:\n" + frame,
		"no heading, and no gap": known + "created by main.a\n\t/a.go:3\ng2 [sleep]:\n" + frame,
		"cut short":              known + "\ngorou",
	} {
		dump := stacks.Parse(text)
		if dump.Err == nil || dump.Asleep() {
			t.Errorf("%s: the dump was judged; its error is %v", name, dump.Err)
		}
	}
	whole := stacks.Parse(known + "\ngoroutine 2 [some new state]:\n" + frame).ByID()
	if whole[1].Activity() != stacks.Receiving || whole[2].Activity() != stacks.Computing || whole[3].Activity() != stacks.Ended {
		t.Errorf("got the activities %d, %d and %d", whole[1].Activity(), whole[2].Activity(), whole[3].Activity())
	}
}

func TestAsleep(t *testing.T) {
	for text, want := range map[string]bool{
		"\ngoroutine 1 [select]:\nmain.main()\n":                true,
		"\nruntime stack:\nruntime.checkdead()\n":               true,
		"\nruntime stack:\nruntime.newstack()\n":                false,
		"\ngoroutine 2 [running]:\n\ngoroutine 1 [select]:\n":   false,
		"SIGQUIT: quit\n\ngoroutine 1 [select]:\nmain.main()\n": false,
		"": false,
	} {
		if got := stacks.Parse(text).Asleep(); got != want {
			t.Errorf("got %v for %q", got, text)
		}
	}
}

// TestDumpsOfThisToolchain holds the parser against what Go really prints, with labels.
func TestDumpsOfThisToolchain(t *testing.T) {
	t.Setenv("GODEBUG", "tracebacklabels=1")
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	signals, end, sent := make(chan os.Signal, 1), make(chan struct{}), make(chan int)
	signal.Notify(signals, os.Interrupt)
	defer signal.Stop(signals)
	defer close(end)
	var mutex sync.Mutex
	mutex.Lock()
	defer mutex.Unlock()
	defer func() { <-sent }()

	parent := stacks.OwnHeading().ID
	for _, test := range []struct {
		state string
		want  stacks.Activity
		wait  func()
	}{
		{"chan receive", stacks.Receiving, func() { <-end }},
		{"chan send", stacks.Parked, func() { sent <- 1 }},
		{"sync.Mutex.Lock", stacks.Parked, mutex.Lock},
		{"sleep", stacks.Outside, func() { time.Sleep(time.Hour) }},
		{"IO wait", stacks.Outside, func() { _, _ = reader.Read(make([]byte, 1)) }},
	} {
		if test.state == "IO wait" && runtime.GOOS == "windows" {
			continue
		}
		ids := make(chan uint64)
		go pprof.Do(t.Context(), pprof.Labels("key", "]:\n"+strings.Repeat("long ", 50)), func(context.Context) {
			ids <- stacks.OwnHeading().ID
			test.wait()
		})
		for id := <-ids; ; runtime.Gosched() {
			dump := stacks.All()
			g := dump.ByID()[id]
			if dump.Err != nil || g == nil || g.Parent != parent || !strings.Contains(g.Text, "long long") {
				t.Fatalf("goroutine %d is %+v: %v", id, g, dump.Err)
			}
			if g.State == test.state {
				if g.Activity() != test.want {
					t.Errorf("%s is the activity %d", g.State, g.Activity())
				}
				break
			}
		}
	}
	synctest.Test(t, func(t *testing.T) {
		if stacks.OwnHeading().Bubble == 0 || !stacks.Own().Calls("testing.tRunner") {
			t.Errorf("in a bubble, the caller is %+v", stacks.Own())
		}
	})
}
