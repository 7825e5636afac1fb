package diagram

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func random(t *testing.T, seed uint64, steps int, wanted filter.Filter) *Index {
	return must(Build(historytest.Open(t, historytest.Random(t, t.TempDir(), seed, steps).Path), wanted))
}

// barrier returns a run in which so many goroutines finish that the two who wait for them share their causes.
func barrier(t *testing.T) *Index {
	p := historytest.Start(t, t.TempDir(), "app")
	wg := p.Main.At(p.Site(1, "wg", "wg.Add(n)")).Touch(trace.ClassWaitGroup)
	p.Main.Log(trace.Record{Kind: trace.Add, Value: 65}, wg)
	other := p.Main.Go()
	for range 65 {
		p.Main.Go().Log(trace.Record{Kind: trace.Done, Value: -1}, wg)
	}
	p.Main.Do(trace.Wait, wg)
	other.Do(trace.Wait, wg)
	x := must(Build(historytest.Open(t, p.Path), filter.Filter{}))
	if x.Barrier(Node(x.Len())) == None {
		t.Fatal("the run has no barrier")
	}
	return x
}

func whole(x *Index, lens Lens) Window {
	w := Window{Lens: lens, To: x.Layout(lens).Extent, Bin: 1}
	for lane := range x.Lanes {
		w.Rows = append(w.Rows, [2]int32{int32(lane), 1})
	}
	return w
}

// The walk's vector clocks are worked out in another way, and judge the cones.
func TestConesAgreeWithVectorClocks(t *testing.T) {
	for _, x := range []*Index{random(t, 1, 80, filter.Filter{}), random(t, 2, 80, filter.Filter{Kinds: []string{"recv"}}), barrier(t)} {
		var events []history.Ref
		for e := range x.Selection.Events(x.Run.Walk(history.Options{Vectors: true})) {
			events = append(events, e.Ref)
		}
		if len(events) != x.Events || x.Events == 0 {
			t.Fatalf("the index has %d events, and the walk %d", x.Events, len(events))
		}
		for _, e := range events {
			var want [3]int
			for _, other := range events {
				switch {
				case other.ID() == e.ID():
				case other.HappensBefore(e):
					want[0]++
				case e.HappensBefore(other):
					want[1]++
				default:
					want[2]++
				}
			}
			d := must(x.Detail(Choice{ID: e.ID()}))
			if got := [3]int{d.Past, d.Future, d.Concurrent}; got != want {
				t.Fatalf("%s: past, future and concurrent are %v, want %v", e.ID(), got, want)
			}
			vector := map[string]uint64{}
			for index, count := range e.Vector().All() {
				vector[x.laneID(x.laneOf[index])] = count
			}
			if d.VectorSize != len(vector) || slices.ContainsFunc(d.Vector, func(c Count) bool { return vector[c.Goroutine] != c.Events }) {
				t.Fatalf("%s: the vector is %v, want %v", e.ID(), d.Vector, vector)
			}
		}
	}
}

func TestNoEffectIsDrawnBeforeItsCause(t *testing.T) {
	// The second process's clock is a second behind, so its read seems to come before the write.
	dir := t.TempDir()
	a, b := historytest.Start(t, dir, "a", "started=1700000001000000000"), historytest.Start(t, dir, "b", "started=1700000000000000000")
	dialed, accepted := a.Main.Link(b.Main, "80")
	a.Main.Log(trace.Record{Kind: trace.Now, Time: 5000}, nil)
	a.Main.Transmit(dialed, "hello")
	b.Main.Take(accepted, "hello")
	b.Main.Log(trace.Record{Kind: trace.Now, Time: 10}, nil)
	skewed := must(Build(historytest.Open(t, dir), filter.Filter{}))
	if arrows := must(skewed.Scene(whole(skewed, Lens{}))).Arrows; !slices.ContainsFunc(arrows, func(a Arrow) bool { return a.Message && a.From.Lane != a.To.Lane }) {
		t.Errorf("no message joins the processes: %v", arrows)
	}
	for _, x := range []*Index{skewed, random(t, 3, 500, filter.Filter{}), barrier(t)} {
		for _, lens := range []Lens{{}, {Wall: true}} {
			at := x.axisOf(lens).at
			for n := Node(1); int(n) <= x.Len(); n++ {
				for _, cause := range x.Causes(nil, n) {
					if at[cause] >= at[n] {
						t.Fatalf("under %+v node %d is at %v, and its cause at %v", lens, n, at[n], at[cause])
					}
				}
			}
		}
	}
}

func TestSnapshotIsAStraightLine(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	jobs, worker := p.Main.Make(1), p.Main.Go()
	sent := p.Main.Do(trace.Send, jobs)
	for range 5 {
		p.Main.Do(trace.Len, jobs)
	}
	worker.Log(trace.Record{Kind: trace.Now, Color: 1}, nil)
	worker.Log(trace.Record{Kind: trace.Recv, Color: 1}, jobs, sent)
	x := must(Build(historytest.Open(t, p.Path), filter.Filter{}))
	if bands := x.Layout(Lens{}).Bands; len(bands) != 2 || bands[0].End >= bands[1].Begin {
		t.Errorf("the bands are %+v", bands)
	}
	if !slices.ContainsFunc(must(x.Scene(whole(x, Lens{}))).Arrows, func(a Arrow) bool { return a.Message && a.From.Level == 0 && a.To.Level == 1 }) {
		t.Error("no message crosses the cut")
	}
}

func TestSceneHasEachEventAndMessageOnce(t *testing.T) {
	x := random(t, 4, 1500, filter.Filter{}) // several blocks
	at := x.axisOf(Lens{}).at
	for _, stretch := range [][2]float64{{0, math.Inf(1)}, {300, 340}, {-20, 3}} {
		w := whole(x, Lens{})
		w.From, w.To, w.Bin = stretch[0], min(w.To, stretch[1]), 4
		events, messages := 0, 0
		for n := Node(1); int(n) <= x.Len(); n++ {
			from := x.From(n)
			if w.From <= at[n] && at[n] <= w.To {
				events++
			}
			if from != None && at[from] <= w.To && w.From <= at[n] {
				messages++
			}
		}
		scene := must(x.Scene(w))
		for _, row := range scene.Rows {
			for _, mark := range row.Marks {
				events -= int(mark.Count)
			}
		}
		messages -= len(slices.DeleteFunc(scene.Arrows, func(a Arrow) bool { return !a.Message }))
		if events != 0 || messages != 0 {
			t.Errorf("from %v to %v the scene lacks %d events and %d messages", w.From, w.To, events, messages)
		}
	}
}

func TestSceneIsBounded(t *testing.T) {
	x := random(t, 5, 40_000, filter.Filter{})
	w := whole(x, Lens{})
	w.Bin = math.Ceil(w.To / maxBins)
	scene, marks := must(x.Scene(w)), 0
	for _, row := range scene.Rows {
		marks += len(row.Marks)
	}
	if marks > maxMarks || len(scene.Arrows) > 2*maxArrows || len(scene.Arrows) < maxArrows/4 || scene.Crossed < 4*maxArrows {
		t.Errorf("%d marks, and %d of %d arrows", marks, len(scene.Arrows), scene.Crossed)
	}
}

func TestFindGoesThroughEveryMatch(t *testing.T) {
	x := random(t, 6, 200, filter.Filter{})
	var sends Term
	want := 0
	for number, shape := range x.Shapes {
		if shape.Kind == "send" {
			sends.Shapes, want = append(sends.Shapes, int32(number)), want+shape.Count
		}
	}
	var orders [2][]Brief
	for i := range orders {
		search := Search{Terms: []Term{sends}, Backward: i == 1, Limit: 7}
		for found := must(x.Find(search)); len(found.Events) > 0; found = must(x.Find(search)) {
			if found.Total != want || found.Passed != len(orders[i]) {
				t.Fatalf("passed %d of %d, want %d of %d", found.Passed, found.Total, len(orders[i]), want)
			}
			orders[i] = append(orders[i], found.Events...)
			search.Beyond = orders[i][len(orders[i])-1].ID
		}
	}
	slices.Reverse(orders[1])
	if len(orders[0]) != want || !slices.Equal(orders[0], orders[1]) || !slices.IsSortedFunc(orders[0], func(a, b Brief) int { return cmp.Compare(a.X, b.X) }) {
		t.Errorf("forwards %v\nbackwards %v", orders[0], orders[1])
	}
}

func TestExtractSaysWhatItLacks(t *testing.T) {
	x := random(t, 7, 300, filter.Filter{Kinds: []string{"recv"}})
	if e := x.Extract(x.Events, x.Len()); e.Dropped != 0 || !e.Vectors || !e.Paths {
		t.Errorf("with room for all: dropped %d, vectors %v, paths %v", e.Dropped, e.Vectors, e.Paths)
	}
	if e := x.Extract(10, 0); len(e.Lane) != 10 || e.Dropped != x.Events-10 || e.Vectors || e.Paths {
		t.Errorf("with room for 10: %d nodes, dropped %d, vectors %v, paths %v", len(e.Lane), e.Dropped, e.Vectors, e.Paths)
	}
}

func FuzzScene(f *testing.F) {
	x := must(Build(historytest.Open(f, historytest.Sample(f, f.TempDir(), "app").Path), filter.Filter{}))
	f.Add(0.0, 20.0, 1.0, int32(0), int32(2), "main@3", false)
	f.Add(5.0, 5.0, 1e-300, int32(1), int32(math.MaxInt32), "main:1", true)
	f.Add(math.NaN(), math.Inf(1), math.Inf(1), int32(-1), int32(1), "@", false)
	f.Add(0.0, 0.0, math.Inf(1), int32(0), int32(1), "main@18446744073709551615", true)
	f.Fuzz(func(t *testing.T, from, to, bin float64, first, count int32, id string, wall bool) {
		terms := []Term{{Not: wall, IDs: []string{id}, Shapes: []int32{first}, Folds: []int32{count}, Value: id, Tag: id, Part: id}}
		scene, err := x.Scene(Window{Lens: Lens{Wall: wall}, From: from, To: to, Bin: bin, Rows: [][2]int32{{first, count}}, Selected: id, Search: terms})
		if err == nil && len(scene.Rows[0].Marks) > maxBins+1 {
			t.Errorf("%d marks in a row", len(scene.Rows[0].Marks))
		}
		if d, err := x.Detail(Choice{Lens: Lens{Only: terms}, Node: Node(first)}); err == nil && x.Lookup(d.ID) != Node(first) {
			t.Errorf("node %d has the id %s of another", first, d.ID)
		}
	})
}
