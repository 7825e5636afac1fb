package rt_test

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/rt"
)

// A test that needs a trace, or a process to itself, runs again in a child process.

const here = "rt_test|test|0|child_test.go|1|1|c|"

func isChild() bool { return os.Getenv(rt.ChildVariable) != "" }

// command returns the command that runs one test of a test binary, and the folder in which it records.
func command(t *testing.T, binary, test string, env ...string) (*exec.Cmd, string) {
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), binary, "-test.v", "-test.timeout=2m",
		"-test.run=^"+strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^")+"$")
	cmd.Env = slices.Concat(os.Environ(), []string{rt.ChildVariable + "=1", "DDGEN_OUT=" + dir, "GORACE=atexit_sleep_ms=0"}, env)
	return cmd, dir
}

// inChild reports whether this is the child. If not, it runs the child, and passes on its verdict.
func inChild(t *testing.T, env ...string) bool {
	t.Helper()
	if isChild() {
		return true
	}
	cmd, _ := command(t, os.Args[0], t.Name(), env...)
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("the child failed: %v\n%s", err, output)
	}
	return false
}

// A recording is all that a trace holds.
type recording struct {
	*trace.File
	events  map[uint64][]trace.Record // by goroutine
	byRef   map[trace.Ref]trace.Record
	blocked map[uint64]trace.Record // the Block of each goroutine that has had no event since
}

func read(t *testing.T, dir string) *recording {
	t.Helper()
	paths, err := trace.List(dir)
	if len(paths) != 1 {
		t.Fatalf("the run has the traces %q: %v", paths, err)
	}
	file, err := trace.Open(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	r := &recording{file, map[uint64][]trace.Record{}, map[trace.Ref]trace.Record{}, map[uint64]trace.Record{}}
	for next, err := range file.Causal() {
		if err != nil {
			t.Fatal(err)
		}
		record := *next
		record.Payload, record.Waits = slices.Clone(record.Payload), slices.Clone(record.Waits)
		if record.Kind == trace.Block {
			r.blocked[record.Goroutine] = record
		} else if record.Kind.IsEvent() {
			delete(r.blocked, record.Goroutine)
			r.events[record.Goroutine] = append(r.events[record.Goroutine], record)
			if ref := (trace.Ref{Object: record.Object, Order: record.Order}); record.Object != 0 {
				if _, taken := r.byRef[ref]; taken {
					t.Fatalf("order: two events are %v", ref)
				}
				r.byRef[ref] = record
			}
		}
	}
	return r
}

// readOwn returns what this process has recorded so far.
func readOwn(t *testing.T) *recording {
	t.Helper()
	r := read(t, os.Getenv("DDGEN_OUT"))
	if r.Damage != "" {
		t.Fatal(r.Damage)
	}
	return r
}

// of returns a goroutine's events of one kind.
func (r *recording) of(goroutine uint64, kind trace.Kind) []trace.Record {
	return slices.DeleteFunc(slices.Clone(r.events[goroutine]), func(e trace.Record) bool { return e.Kind != kind })
}

// self returns the number of the calling goroutine.
func self() uint64 { return gate.Current(here).Number }

func spawn(f func()) { go rt.Go(here, f)() }

// park starts f, and returns when it has ended or blocked.
func park(f func()) {
	spawn(f)
	settle()
}

var dump = make([]byte, 64<<10)

// settle returns when every other goroutine waits on a channel. It orders nothing in the race detector's eyes.
func settle() {
	for ; ; time.Sleep(20 * time.Microsecond) {
		runtime.Gosched()
		n := runtime.Stack(dump, true)
		if n == len(dump) {
			dump = make([]byte, 4*n)
			continue
		}
		count := func(text string) int { return bytes.Count(dump[:n], []byte(text)) }
		if count("\n\ngoroutine ") == count(" [select")+count(" [chan ") {
			return
		}
	}
}

// panicOf returns what f panics with, or nil.
func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

// A choice is a select over three receives and three sends, of which those on a nil channel are unused.
type choice[T any] struct {
	channels [6]chan T
	value    T // to send
	poll     bool
}

const firstSend = 3

// run does the select as rewritten code would.
func (c choice[T]) run() (chosen int, received T, ok bool) {
	r0, r1, r2 := rt.Receiving(here, c.channels[0]), rt.Receiving(here, c.channels[1]), rt.Receiving(here, c.channels[2])
	s0, s1, s2 := rt.Sending(here, c.channels[3], c.value), rt.Sending(here, c.channels[4], c.value), rt.Sending(here, c.channels[5], c.value)
	if c.poll {
		chosen = rt.Poll(here, r0.Case(), r1.Case(), r2.Case(), s0.Case(), s1.Case(), s2.Case())
	} else {
		chosen = rt.Select(here, func(debugger rt.Debugger) rt.Choice {
			select {
			case r0.Value, r0.OK = <-r0.Chan():
				return 0
			case r1.Value, r1.OK = <-r1.Chan():
				return 1
			case r2.Value, r2.OK = <-r2.Chan():
				return 2
			case s0.Chan() <- s0.Value:
				return 3
			case s1.Chan() <- s1.Value:
				return 4
			case s2.Chan() <- s2.Value:
				return 5
			case debugger <- struct{}{}:
				return rt.Interrupted
			}
		}, r0.Case(), r1.Case(), r2.Case(), s0.Case(), s1.Case(), s2.Case())
	}
	if chosen < 0 || chosen >= firstSend {
		return chosen, received, false
	}
	return chosen, [...]T{r0.Value, r1.Value, r2.Value}[chosen], [...]bool{r0.OK, r1.OK, r2.OK}[chosen]
}

func trySend[T any](c chan T, value T) bool {
	chosen, _, _ := choice[T]{channels: [6]chan T{firstSend: c}, value: value, poll: true}.run()
	return chosen >= 0
}

func tryReceive[T any](c chan T) (T, bool) {
	_, value, ok := choice[T]{channels: [6]chan T{c}, poll: true}.run()
	return value, ok
}

func newChannel(capacity int) chan int { return rt.Made(here, make(chan int, capacity)) }

func wantValues[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
