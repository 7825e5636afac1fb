package trace_test

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/run/exits"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging/trace"
)

var sites = []site.Text{"app|main|0|main.go|7|2|c|c <- a | b", "app|Pool.run|3|pool.go|40|9|jobs|<-jobs"}

// A writer writes random records, and keeps them for comparison.
type writer struct {
	path    string
	file    *recorder.File
	sites   recorder.Sites
	random  *rand.Rand
	streams [3]recorder.Stream // each serves one goroutine after another
	owners  [3]uint64
	written [][]trace.Record // by goroutine
}

func newWriter(t testing.TB, header ...string) *writer {
	w := &writer{path: filepath.Join(t.TempDir(), "app-42.trace"), random: rand.New(rand.NewPCG(1, 2)), written: [][]trace.Record{nil}}
	file, err := os.Create(w.path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	w.file, err = recorder.Create(file, append(header, "pid=42"), func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// number is often 0 or small, and sometimes as large as can be.
func (w *writer) number() uint64 {
	return []uint64{0, 0, 1, w.random.Uint64N(5), w.random.Uint64() >> w.random.IntN(64), math.MaxUint64}[w.random.IntN(6)]
}

func (w *writer) write(count, maxPayload int) {
	for range count {
		i := w.random.IntN(len(w.streams))
		if w.owners[i] == 0 || w.random.IntN(200) == 0 {
			w.owners[i], w.written = uint64(len(w.written)), append(w.written, nil)
		}
		r := trace.Record{
			Kind:      []trace.Kind{trace.Send, trace.Recv, trace.Declare, trace.Block, trace.Block, 127, 200}[w.random.IntN(7)],
			Goroutine: w.owners[i], Lamport: clock.Lamport(1 + w.random.IntN(300)), Site: w.sites.Number(w.file, sites[w.random.IntN(2)]),
			Flags: trace.Flags(w.number()), Color: w.number(), Era: w.number(), Time: int64(w.number()), Value: int64(w.number()),
		}
		if past := w.written[r.Goroutine]; len(past) > 0 {
			last := past[len(past)-1]
			r.Seq, r.Lamport = last.Seq, r.Lamport+last.Lamport
			if last.Kind.IsEvent() {
				r.Seq++
			}
		}
		r.Object = w.number()
		if r.Object != 0 {
			r.Order = w.number()
		}
		if order := w.number(); order != 0 {
			r.Cause = trace.Ref{Object: []uint64{r.Object, w.number()}[w.random.IntN(2)], Order: order}
		}
		if past := w.written[r.Goroutine]; len(past) > 0 && w.random.IntN(2) == 0 { // much like the last, as in a loop
			last := past[len(past)-1]
			r.Flags, r.Time, r.Value, r.Color, r.Era, r.Object, r.Order = 0, 0, 0, last.Color, last.Era, last.Object, 0
			if r.Object != 0 {
				r.Order = last.Order + w.random.Uint64N(70)
			}
		}
		encoded := r
		if r.Kind == trace.Block {
			payload, n := make([]byte, 20*recorder.MaxWant), 0
			for range []int{0, 1, 1, 1, 2, 20}[w.random.IntN(6)] {
				r.Waits = append(r.Waits, trace.Want{Kind: trace.Recv, Site: 1, Object: w.number()})
				n = recorder.PutWant(payload, n, r.Waits[len(r.Waits)-1])
			}
			encoded.Payload = payload[:n]
		} else if w.random.IntN(10) == 0 {
			r.Payload = slices.Repeat([]byte{byte(w.number())}, 1+int(w.number()%uint64(maxPayload)))
			encoded.Payload = r.Payload
		}
		w.streams[i].Write(w.file, &encoded)
		w.written[r.Goroutine] = append(w.written[r.Goroutine], r)
	}
}

func open(t testing.TB, path string) *trace.File {
	t.Helper()
	f, err := trace.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

// readAll returns the records by goroutine, and their number.
func readAll(t testing.TB, f *trace.File) (records map[uint64][]trace.Record, count int) {
	t.Helper()
	records = map[uint64][]trace.Record{}
	for next, err := range f.Causal() {
		if err != nil {
			t.Fatal(err)
		}
		r := *next
		r.Payload, r.Waits = slices.Clone(r.Payload), append([]trace.Want(nil), r.Waits...)
		records[r.Goroutine], count = append(records[r.Goroutine], r), count+1
	}
	return records, count
}

// checkPrefix checks that each goroutine's records are the first that were written for it.
func (w *writer) checkPrefix(t *testing.T, read map[uint64][]trace.Record) {
	t.Helper()
	for goroutine, records := range read {
		for i, r := range records {
			if goroutine >= uint64(len(w.written)) || i >= len(w.written[goroutine]) {
				t.Fatalf("%+v was never written", r)
			} else if want := w.written[goroutine][i]; !reflect.DeepEqual(r, want) {
				t.Fatalf("read %+v\nwant %+v", r, want)
			}
		}
	}
}

func TestRoundTrip(t *testing.T) {
	w := newWriter(t, "arg=app", "arg=a=b c", "dir=/é", "race=true", "env=1f HOME", "narrowed=+x2dx2dx61", "program=../outside", "later=ignored")
	w.write(20_000, 300)
	w.write(100, 3<<20)
	if err := exits.Record(filepath.Dir(w.path), 42, trace.Exit{Status: -1, Signal: "killed"}); err != nil {
		t.Fatal(err)
	}
	f := open(t, w.path)
	header := trace.Header{Args: []string{"app", "a=b c"}, Dir: "/é", PID: 42, Race: true, Environment: map[string]string{"HOME": "1f"}, Narrowed: "--a"}
	if f.Damage != "" || !reflect.DeepEqual(f.Header, header) || *f.Exit != (trace.Exit{Status: -1, Signal: "killed"}) {
		t.Errorf("damage %q, header %+v, exit %+v", f.Damage, f.Header, f.Exit)
	}
	want := trace.Site{Package: "app", Function: "main", File: "app/main.go", Line: 7, Column: 2, Name: "c", Source: "c <- a | b"}
	if got := f.Site(w.sites.Number(w.file, sites[0])); got != want || f.Site(99) != (trace.Site{}) {
		t.Errorf("got the site %+v", got)
	}
	for _, prepare := range []func() error{func() error { return nil }, f.Preload} {
		if err := prepare(); err != nil {
			t.Fatal(err)
		}
		records, count := readAll(t, f)
		w.checkPrefix(t, records)
		if count != 20_100 || len(slices.Collect(f.Goroutines())) != len(w.written)-1 {
			t.Errorf("read %d records", count)
		}
	}
	var latest clock.Lamport
	for r, err := range f.Causal() {
		if err != nil {
			t.Fatal(err)
		}
		if r.Lamport < latest {
			t.Fatalf("%+v comes after time %d", r, latest)
		}
		latest = r.Lamport
	}
}

func TestReadingWhileWritten(t *testing.T) {
	const rounds, perRound = 20, 1000
	w, progress := newWriter(t), make(chan int)
	go func() {
		defer close(progress)
		for round := range rounds + 1 {
			progress <- round * perRound
			if round < rounds {
				w.write(perRound, 3000)
			}
		}
	}()
	var views []map[uint64][]trace.Record
	for written := range progress {
		f := open(t, w.path)
		records, count := readAll(t, f)
		views = append(views, records)
		if f.Damage != "" || count < written {
			t.Errorf("read %d of at least %d records, with the damage %q", count, written, f.Damage)
		}
	}
	for _, records := range views {
		w.checkPrefix(t, records)
	}
}
