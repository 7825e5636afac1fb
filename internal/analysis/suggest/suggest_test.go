package suggest_test

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/analysis/suggest"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/query/match"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// requireOwnMatch requires that runs match the model that they suggest together.
func requireOwnMatch(t *testing.T, runs ...*history.Run) {
	t.Helper()
	requireMatch(t, runs, runs...)
}

// requireMatch requires that runs match the model that samples suggest.
func requireMatch(t *testing.T, samples []*history.Run, runs ...*history.Run) {
	t.Helper()
	var sampler suggest.Sampler
	for _, run := range samples {
		if err := sampler.Add(run); err != nil {
			t.Fatal(err)
		}
	}
	text := sampler.Model()
	file, err := model.Parse("suggested.model", text)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	for _, run := range runs {
		result, err := match.Run(run, file, match.Options{})
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		report, err := result.Report()
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		if !report.Matched {
			var answer strings.Builder
			err := (&match.Answer{Report: report}).WriteText(&answer, false)
			t.Fatalf("%s\n%s%v", text, &answer, err)
		}
	}
}

func TestRandomRunsMatchTheirModels(t *testing.T) {
	random := func(seed uint64, steps int) *history.Run {
		return historytest.Open(t, historytest.Random(t, t.TempDir(), seed, steps).Path)
	}
	for seed := range uint64(150) {
		requireOwnMatch(t, random(seed, int(seed)))
	}
	for seed := range uint64(20) {
		requireOwnMatch(t, random(seed, 200), random(seed+100, 300))
	}
}

// A consumer that counts its values may end the program before or after the producer's close.
func TestCloseThatTheSampleDidNotReach(t *testing.T) {
	produce := func(closes bool) *history.Run {
		p := historytest.Start(t, t.TempDir(), "app")
		c := p.Main.At(p.Site(1, "c", "")).Make(0)
		producer := p.Main.Go()
		producer.Hand(c, p.Main)
		if closes {
			producer.Do(trace.Close, c)
		}
		return historytest.Open(t, p.Path)
	}
	requireMatch(t, []*history.Run{produce(false)}, produce(true))
}

func TestSeveralPrograms(t *testing.T) {
	dir := t.TempDir()
	for _, program := range []string{"app", "app", "my app", "my-app", "9"} {
		historytest.Sample(t, dir, program)
	}
	historytest.Start(t, dir, "idle")
	requireOwnMatch(t, historytest.Open(t, dir))
}

func TestAwkwardNames(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	for line, name := range []string{"c", "s.c", "c[i]", "others", "all", "then", "from", "send", "f(\"x\")", "a\nb", "é", ""} {
		site := p.Site(line+1, name, "")
		c := p.Main.At(site).Make(0)
		child := p.Main.Go()
		for range line%3 + 1 {
			child.Hand(c, p.Main)
		}
		child.Do(trace.Close, c)
		child.Log(trace.Record{Kind: trace.Close, Flags: trace.Panicked}, c)
	}
	requireOwnMatch(t, historytest.Open(t, p.Path))
}
