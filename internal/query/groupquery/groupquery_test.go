package groupquery

import (
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/query/predicate"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

// exchange writes one more message of a run. Each is a group of its own.
type exchange func(channel string)

// startRun begins a run whose main goroutine sends to a worker on the channels jobs and results.
func startRun(t *testing.T) (string, exchange) {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app")
	channels := map[string]*historytest.Object{}
	for i, name := range []string{"jobs", "results"} {
		channels[name] = p.Main.At(p.Site(i+1, name, "make(chan int)")).Make(0)
	}
	worker := p.Main.At(p.Site(3, "worker", "go worker()")).Go()
	return dir, func(channel string) { p.Main.Hand(channels[channel], worker) }
}

func chosen(s *Selection) (ids []string) {
	for g := range s.Groups() {
		ids = append(ids, s.Partition.ID(g))
	}
	return ids
}

func TestChoicesNarrowEachOther(t *testing.T) {
	dir, send := startRun(t)
	for _, channel := range []string{"jobs", "results", "jobs", "jobs", "jobs"} {
		send(channel)
	}
	s, err := Select(historytest.Open(t, dir), Options{Filter: filter.Filter{Objects: []string{"jobs"}, Kinds: []string{"send"}, Limit: 1}})
	if err != nil {
		t.Fatal(err)
	}
	jobs := chosen(s)
	if len(jobs) != 4 {
		t.Fatalf("the filter chose %v, want four groups whatever its limit", jobs)
	}
	p, err := predicate.Parse(`main.times("send") >= 3`)
	if err != nil {
		t.Fatal(err)
	}
	if settled, err := s.KeepWhere(p, predicate.Options{}); !settled || err != nil || !slices.Equal(chosen(s), jobs[1:]) {
		t.Errorf("the predicate left %v (%v, %v), want %v", chosen(s), settled, err, jobs[1:])
	}
	if kept := s.Limit(2); kept != 2 || !slices.Equal(chosen(s), jobs[1:3]) {
		t.Errorf("the limit left %d: %v, want %v", kept, chosen(s), jobs[1:3])
	}
	if err := s.KeepShape(len(s.Shapes) + 1); err == nil {
		t.Error("a shape that does not exist was accepted")
	}
}

func TestFollowerWritesEachGroupOnce(t *testing.T) {
	for _, limit := range []int{0, 6} {
		dir, send := startRun(t)
		var written []string
		f := Follower{
			Options: Options{Filter: filter.Filter{Limit: limit}}, Path: dir, passed: map[goroutineKey]uint64{},
			Open:  func() (*history.Run, error) { return history.Open(dir) },
			Write: func(s *Selection) error { written = append(written, chosen(s)...); return nil },
		}
		const steps = 4
		for i := 1; i <= steps && (limit == 0 || f.written < limit); i++ {
			send("jobs")
			send("results")
			if _, err := f.step(i == steps); err != nil || len(written) == 0 {
				t.Fatalf("step %d wrote %v: %v", i, written, err)
			}
		}
		all, err := Select(historytest.Open(t, dir), Options{})
		if err != nil {
			t.Fatal(err)
		}
		all.Limit(limit)
		if !slices.Equal(written, chosen(all)) {
			t.Errorf("with the limit %d it wrote %v, want %v", limit, written, chosen(all))
		}
	}
}
