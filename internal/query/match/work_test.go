package match

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

// workOf returns the steps that the last pass of a match took.
func workOf(t *testing.T, run *history.Run, text string) int64 {
	t.Helper()
	file, err := model.Parse("app.model", text)
	if err != nil {
		t.Fatal(err)
	}
	result, err := Run(run, file, Options{})
	if err != nil {
		t.Fatal(err)
	}
	left := result.left
	result.refill(model.Position{})
	return result.left - left
}

// Each of these models takes exponential time in a matcher that goes back on its choices.
func TestWorkIsPolynomial(t *testing.T) {
	const never = "\nmain: go worker\n" // which has been done
	models := map[string]func(n int) string{
		"nested loops": func(n int) string {
			return strings.Repeat("for { ", n) + "some worker: recv jobs" + strings.Repeat(" }", n) + never
		},
		"a row of loops":   func(n int) string { return strings.Repeat("for { some worker: recv jobs }\n", n) + never },
		"a row of options": func(n int) string { return strings.Repeat("maybe { some worker: recv jobs }\n", n) + never },
		"a row of choices": func(n int) string {
			return strings.Repeat("either { any worker: recv jobs } or { any worker: recv }\n", n) + never
		},
		"nested choices": func(n int) string {
			return strings.Repeat("either { ", n) + "worker: recv jobs+" + never + strings.Repeat("} or {\nworker: recv jobs+"+never+"}\n", n)
		},
		"empty rounds": func(n int) string {
			return strings.Repeat("for 1000000000 { ", n) + "any worker: recv jobs?" + strings.Repeat(" }", n) + never
		},
		"subsets of goroutines": func(n int) string { return fmt.Sprintf("for { %d worker: recv jobs }", n/2) + never },
	}
	for _, n := range []int{8, 16, 32} {
		run := historytest.Open(t, pool{workers: n, rounds: n}.write(t))
		events := int64(4 * n * n)
		for name, body := range models {
			work := workOf(t, run, "model M {\nmain: go worker+\nthen\n"+body(n)+"}")
			if limit := 20 * int64(n) * events; work == 0 || work > limit {
				t.Errorf("%s of size %d took %d steps on %d events, want at most %d", name, n, work, events, limit)
			}
		}
	}
}

func TestGivesUpOnTooMuchWork(t *testing.T) {
	run := historytest.Open(t, pool{workers: 20, rounds: 1000}.write(t))
	_, _, err := tryMatch(run, poolModel+"assert Pool: all(Job, all(Job, true))")
	if want := "app.model:10:8: gave up here"; !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

// FuzzMatch requires an answer or a placed error from every model that parses.
func FuzzMatch(f *testing.F) {
	f.Add(poolModel + "let Round.n = len(Job)\nassert Round: precedes(previous, this)\npartition Job by pos")
	f.Add(roundsModel)
	f.Add("model M {\nignore send to main\neither A { 1..2 worker as W: prefix(mark working where (n > 1); ...) } or { each others: !go* }\n}")
	run := historytest.Open(f, pool{workers: 3, rounds: 2, marks: true, odd: 2}.write(f))
	f.Fuzz(func(t *testing.T, text string) {
		result, report, err := tryMatch(run, text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "app.model:") {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		textOfReport(t, report)
		for _, m := range report.Mismatches {
			if _, err := result.Find(m.Path); err != nil {
				t.Fatal(err)
			}
		}
	})
}
