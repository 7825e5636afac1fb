package readout

import (
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/base/valuefile"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
	"github.com/ddgen/ddgen/logging/trace"
)

var here = site.Site{Package: "app", Line: 7}.Encode()

// An observed is a goroutine that tells a reader of its operations as the runtime would.
type observed struct {
	goroutine.G
	reader goroutine.Observer
}

// observe must be called on the goroutine that is to play the part.
func observe(reader goroutine.Observer, number uint64) *observed {
	g := &observed{reader: reader}
	g.Number, g.ID = number, stacks.OwnHeading().ID
	g.log(trace.Start)
	return g
}

func (g *observed) log(kind trace.Kind) {
	g.Seq++
	g.reader.Logged(&g.G, nil, trace.Record{Kind: kind, Seq: g.Seq - 1})
	g.reader.Depart(&g.G)
}

func (g *observed) send(message []int, names string, values ...any) {
	g.reader.Variables(&g.G, here, names, values)
	g.reader.Arrive(&g.G, here)
	g.reader.Sending(&g.G, reflect.TypeOf(message), unsafe.Pointer(&message))
	g.log(trace.Send)
}

// lines returns what was written after the first line, with spaces for tabs.
func lines(out *strings.Builder) string {
	return strings.ReplaceAll(strings.TrimPrefix(out.String(), "n\t0\t\n"), "\t", " ")
}

func TestOperations(t *testing.T) {
	out := new(strings.Builder)
	r := newOperationReader(newWriter(out), valuefile.Request{Variables: []string{"id", "total"}, Messages: true})
	g, total, message := observe(r, 2), 10, []int{1}
	g.send(message, "id &total other", 4, &total, 0)
	total, message[0] = 11, 2
	g.send(message, "id &total other", 4, &total, 1)
	g.log(trace.End)
	got := regexp.MustCompile(`\{"\$typed\S*?(\[\d\]|\d+)\S*`).ReplaceAllString(lines(out), "$1") // without the types
	if want := "n 1 id &total other\ns 2 1 1 4 10\nm 2 1 [1]\ns 2 2 1  11\nm 2 2 [2]\n"; got != want || len(r.goroutines) > 0 {
		t.Errorf("wrote\n%swant\n%s", got, want)
	}
}

// Go would end the process if a map were read while another goroutine writes it.
func TestOperationsStopTheWritersOfAMap(t *testing.T) {
	out := new(strings.Builder)
	r := newOperationReader(newWriter(out), valuefile.Request{Variables: []string{"counts"}})
	r.barrier.Patience.Computing = time.Hour
	counts := [...]map[int]int{{}, {}, {}}
	var all sync.WaitGroup
	for own := range counts {
		all.Go(func() {
			g := observe(r, uint64(own+1))
			for range 100 {
				counts[own][777] = 1
				runtime.Gosched()
				delete(counts[own], 777)
				g.send(nil, "counts", counts)
			}
			g.log(trace.End)
		})
	}
	all.Wait()
	if got := lines(out); strings.Contains(got, "777") || strings.Count(got, "\ns ") != 300 {
		t.Errorf("wrote\n%s", got)
	}
}

func TestFullFileEndsTheReplay(t *testing.T) {
	out, status := new(strings.Builder), 0
	w := newWriter(out)
	w.room, w.exit = 10, func(s int) { status = s }
	w.writeLine(valuefile.MessageLine, []uint64{1, 1}, "1")
	w.writeLine(valuefile.MessageLine, []uint64{1, 2}, "2")
	if got := lines(out); got != "m 1 1 1\nf\n" || status == 0 {
		t.Errorf("wrote %q, and exited with %d", got, status)
	}
}

func stopAt(goroutine, seq uint64, mode valuefile.Mode) valuefile.Stop {
	return valuefile.Stop{Event: valuefile.Event{Goroutine: goroutine, Seq: seq}, Mode: mode, Place: placeOf(here)}
}

// readerOf returns a reader of one cut. A second, which is never reached, keeps it from ending the process.
func readerOf(out *strings.Builder, cut valuefile.Cut) *cutReader {
	never := valuefile.Cut{Number: 99, Stops: []valuefile.Stop{stopAt(1, 99, valuefile.Anywhere), stopAt(2, 99, valuefile.Anywhere)}}
	return newCutReader(newWriter(out), string(never.Append(cut.Append(nil))))
}

func TestCutShowsSharedMemoryAsItIsThere(t *testing.T) {
	out := new(strings.Builder)
	r := readerOf(out, valuefile.Cut{
		Number:   5,
		Stops:    []valuefile.Stop{stopAt(1, 2, valuefile.Reading), stopAt(2, 4, valuefile.Anywhere)},
		Messages: []valuefile.Event{{Goroutine: 1, Seq: 1}},
	})
	rounds := []int{0, 0}
	var all sync.WaitGroup
	for own := range rounds {
		all.Go(func() {
			g := observe(r, uint64(own+1))
			for range 9 {
				rounds[own]++
				g.send(rounds, "rounds", rounds)
			}
		})
	}
	all.Wait()
	if got, want := lines(out), "k 5 1 {\"rounds\":[2,4]} 1@1 [2,4]\n"; got != want {
		t.Errorf("wrote %q, want %q", got, want)
	}
}

func TestCutGivesUpWaiting(t *testing.T) {
	for _, test := range []struct {
		name  string
		stop  valuefile.Stop // of a goroutine that has had one event
		state string
		after time.Duration
		want  string
	}{
		{"it has had its events", stopAt(1, 1, valuefile.Anywhere), "IO wait", shortWait, "k 5\n"},
		{"it should come to an operation", stopAt(1, 1, valuefile.Reading), "syscall", longWait, "k 5\n"},
		{"it lacks events", stopAt(1, 2, valuefile.Anywhere), "select", lastWait, "x 5\n"},
		{"it computes", stopAt(1, 1, valuefile.Anywhere), "runnable", time.Hour, ""},
	} {
		out := new(strings.Builder)
		r := readerOf(out, valuefile.Cut{Number: 5, Stops: []valuefile.Stop{test.stop}})
		view := quiesce.ViewOf(stacks.Dump{Goroutines: []*stacks.Goroutine{{ID: observe(r, 1).ID, State: test.state}}})
		after := func(idle time.Duration) string {
			r.giveUpWaiting(idle, func() quiesce.View { return view })
			r.advance()
			return lines(out)
		}
		if early, got := after(test.after-1), after(test.after); early != "" || got != test.want {
			t.Errorf("%s: wrote %q early and %q in time, want %q", test.name, early, got, test.want)
		}
	}
}
