package flow_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/flow"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestEdgesAgreeWithCounting(t *testing.T) {
	for seed := range uint64(20) {
		run := historytest.Open(t, historytest.Random(t, t.TempDir(), seed, 60).Path)
		for _, wanted := range [][]string{nil, {"main"}} {
			kept := func(g *history.Goroutine) bool { return wanted == nil || g.Origin == history.Main }
			want, got := map[string]int{}, map[string]int{}
			for e := range run.Walk(history.Options{}).Events() {
				if e.IsMessage() && kept(e.Goroutine) {
					want[fmt.Sprintln(e.Goroutine.Function(), e.Object.Name(), "")]++
				}
				if from := e.From.Goroutine; from != nil && kept(from) {
					want[fmt.Sprintln(from.Function(), e.Object.Name(), "")]--
				}
				if from := e.From.Goroutine; from != nil && (kept(from) || kept(e.Goroutine)) {
					want[fmt.Sprintln(from.Function(), e.Object.Name(), e.Goroutine.Function())]++
				}
			}
			maps.DeleteFunc(want, func(_ string, count int) bool { return count == 0 })
			selection, _ := filter.Filter{Goroutines: wanted}.Select(run)
			result, err := flow.Of(run, selection)
			if err != nil {
				t.Fatal(err)
			}
			for _, edge := range result.Edges {
				switch edge.Kind {
				case flow.Sends:
					got[fmt.Sprintln(edge.From.Name, edge.Channel.Name, edge.To.Name)] = int(edge.Messages)
				case flow.Unreceived:
					got[fmt.Sprintln(edge.From.Name, edge.Channel.Name, "")] = int(edge.Messages)
				}
			}
			if !maps.Equal(got, want) {
				t.Fatalf("seed %d, goroutines %v: got %v, want %v", seed, wanted, got, want)
			}
		}
	}
}

func TestStatistics(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	jobs := p.Main.At(p.Site(1, "jobs", "")).Make(3)
	mu := p.Main.At(p.Site(2, "mu", "")).Touch(trace.ClassMutex)
	spawn, take := p.Site(3, "work\x1b[31m", ""), p.Site(9, "jobs", "")
	workers := []*historytest.Goroutine{p.Main.At(spawn).Go(), p.Main.Go()}
	sends := []historytest.Event{p.Main.At(p.Site(4, "jobs", "")).Do(trace.Send, jobs), p.Main.Do(trace.Send, jobs), p.Main.Do(trace.Send, jobs)}
	for i, worker := range workers {
		worker.At(take).Note(trace.Record{Kind: trace.Block, Time: 1000})
		worker.Log(trace.Record{Kind: trace.Recv, Time: int64(3000 + 1000*i)}, jobs, sends[i])
	}
	p.Main.At(p.Site(5, "mu", "")).Note(trace.Record{Kind: trace.Block, Time: 5000})
	p.Main.Log(trace.Record{Kind: trace.Lock, Time: 1_239_567}, mu)
	workers[0].Block(historytest.Want(trace.Lock, mu))
	run := historytest.Open(t, p.Path)
	run.Path = "run"
	var text strings.Builder
	for _, of := range []func(*history.Run, *filter.Selection) (*flow.Flow, error){flow.Of, flow.OfEach} {
		result, err := of(run, nil)
		if err != nil || result.WriteText(&text, false) != nil || result.WriteJSON(&text) != nil {
			t.Fatal(err)
		}
	}
	historytest.Golden(t, "statistics.txt", text.String())
}
