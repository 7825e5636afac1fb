package match

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func TestOneOddWorkerInAThousand(t *testing.T) {
	_, report := mustMatch(t, historytest.Open(t, pool{workers: 1000, rounds: 5, odd: 617}.write(t)), poolModel)
	text := textOfReport(t, report)
	historytest.Golden(t, "odd.txt", text)
	if lines := strings.Count(text, "\n"); lines > 40 {
		t.Errorf("%d lines do not fit on a screen", lines)
	}
	if g := report.Mismatches[0].Groups[0]; g.Count != 1 || g.Goroutines[0] != "app/main.617" || g.Found.Pos != "app/main.go:23" {
		t.Errorf("the first group is %+v, want main.617 alone at main.go:23", g)
	}
}

// Each model is held against two rounds of three workers, whose jobs are numbered 0 to 5.
func TestAnswers(t *testing.T) {
	run := historytest.Open(t, pool{workers: 3, rounds: 2, marks: true}.write(t))
	const marked = "behavior Job = recv jobs; mark working; send results\n" +
		"model M { for Round {\nmain as Boss: send jobs+; recv results+\nall worker as Crew: Job\n} }\n"
	for _, c := range []struct {
		model   string
		matched bool
		says    string
	}{
		{"model M { 3 worker: recv jobs{2} }", true, "matches, 6 events"},
		{"model M { 2 worker: recv jobs{2} }", false, "expected 2 to take part, found 3 of 3"},
		{"model M { worker: recv jobs }", false, "found recv jobs (main.1@4) app/main.go:20"},
		{"model M { worker: recv jobs{3} }", false, "worker ×3 (such as main.1), 3 of 3: stopped short"},
		{"model M { for { worker: recv jobs } }", true, "matches, 6 events"},
		{"model M { for 3 { worker: recv jobs } }", false, "stopped short"},
		{"model M { for 1 { worker: recv jobs } }", false, "the model ended, but the run went on"},
		{"model M { worker except main.2: recv jobs+ }", true, "matches, 4 events"},
		{"model M { worker at main.go:12: recv jobs at main.go:20+ }", true, "matches, 6 events"},
		{"model M { worker in app: recv jobs from main+ }", true, "matches, 6 events"},
		{"model M { worker: recv jobs from worker+ }", false, "did something else"},
		{"model M { main: (send jobs to main.1; send jobs{2})+ }", true, "matches, 6 events"},
		{"set Crew = main.1, main.2\nmodel M {\nCrew: recv jobs+\n1 others except main: recv jobs+\n}", true, "matches, 6 events"},
		{"model M {\nmain: send jobs+\nall worker except worker: recv jobs\n}", false, "the run has no such goroutine"},
		{"model M {\nmain: send jobs+\neach worker except worker: recv jobs\n}", true, "matches, 6 events"},
		{"model M { lookup: recv jobs }", false, "the run has no such goroutine; there are only worker, main"},
		{"model M { worker: recv jobs{2}; go | lock | unlock | wait | done | add | once | load | store | put }", false, "or load or 2 other events found"},
		{"model M { each worker: recv jobs{3} }", false, "stopped short"},
		{"model M {\nworker: recv jobs+\nthen\nmain: send jobs+\n}", false, "depends on an event that the model did not take"},
		{"model M { for 2 {\nmain: send jobs+\nthen\nworker: recv jobs+\n} }", true, "matches, 12 events"},
		{"model M {\nmain: send jobs+\nthen\nworker: recv jobs+\n}", false, "main: came too late for its part at app.model:2:1"},
		{"model M {\nwatch send\nworker: recv jobs+\n}", false, "found send results"},
		{"model M {\nignore mark working where (n > 2)\nworker: mark working\n}", true, "matches, 3 events"},
		{"model M { worker: mark working where (n != 4)+ }", false, "found mark working n=4 (main.2@5) app/main.go:21"},
		{"model M { worker: (recv jobs; lock jobs?)+ }", true, "note: no goroutine of M did any of: lock jobs"},
		{"model M { each lookup: recv jobs }", false, "the run has none of the goroutines of M"},
		{"model M { each lookup: recv jobs }\nmodel N { worker: recv jobs+ }", true, "matches, 6 events"},
		{"model M {\nworker: recv jobs*\nrequire worker: send results, mark working where (n > 4)\n}", true, "matches, 6 events"},
		{"model M {\nworker: recv jobs*\nrequire worker: recv jobs, send jobs\n}", false, "3:28: no goroutine of worker did send jobs, which the model requires"},
		{"model M {\nworker: recv jobs*\nrequire lookup: recv jobs\n}", false, "the run has no lookup, which the model requires to do recv jobs"},
		{"model M { worker: lock* }", true, "note: M watches no event of this run"},
		{"event E { worker: recv jobs }\nmodel M {\neither { worker: recv jobs{3} } or E\nE\n}", true, "E[2] worker ×3 (main.1, main.2, main.3) recv jobs"},
		{marked + "let Round.total = sum(working.n)", true, "total = 3, 12"},
		{marked + "partition Job by goroutine", true, `"main.3" ×2 Round[1].Crew[main.3].Job[1], Round[2].Crew[main.3].Job[1]`},
		{marked + "partition working by n % 2 == 0", true, "false ×3"},
		{marked + "assert Round: Crew.goroutines == 3 && overlaps(Boss, Crew) && Job.events == 9", true, "matches, 30 events"},
		{marked + "assert Crew: precedes(previous, this)", true, "matches"},
		{marked + "assert Round: precedes(Boss, Crew)", false, "the first overlaps the second"},
		{marked + "assert working: n/2*2 + n&1 == n && len(`é`) == 2", true, "matches"},
		{marked + "assert working: n < 5", false, "false for 1 of 6 working: n < 5 Round[2].Crew[main.3].working[1] n = 5"},
	} {
		_, report := mustMatch(t, run, c.model)
		text := textOfReport(t, report)
		if report.Matched != c.matched || !strings.Contains(strings.Join(strings.Fields(text), " "), c.says) {
			t.Errorf("%s\nwant matched %v and %q, got\n%s", c.model, c.matched, c.says, text)
		}
	}
}

func TestAPartOfARunIsNoMatch(t *testing.T) {
	run := historytest.Open(t, pool{workers: 3, rounds: 2}.write(t))
	run.Damage = append(run.Damage, "the end is missing")
	for text, unknown := range map[string]bool{
		"model M { worker: recv jobs+ }":              true,
		"model M { worker: recv jobs{3} }":            true,
		"model M { worker: send results; recv jobs }": false,
	} {
		if _, report := mustMatch(t, run, text); report.Matched || report.Unknown != unknown {
			t.Errorf("%s: want no match, and unknown %v; got\n%s", text, unknown, textOfReport(t, report))
		}
	}
}

func TestFaultsThatOnlyARunShows(t *testing.T) {
	run := historytest.Open(t, pool{workers: 3, rounds: 2, marks: true}.write(t))
	const marks = "model M { worker: mark working+ }\n"
	for text, want := range map[string]string{
		"model M { wroker: recv jobs }":                                                `1:11: unknown goroutine "wroker"; did you mean worker?`,
		"model M { worker: recv jbos }":                                                `1:24: unknown channel "jbos"; did you mean jobs?`,
		"model M { worker: mark workign }":                                             `1:24: unknown mark "workign"; did you mean working?`,
		"model M { worker: recv jobs from mian }":                                      `1:34: unknown goroutine "mian"; did you mean main?`,
		"model M in ap { worker: recv jobs }":                                          `1:12: unknown process "ap"; did you mean app?`,
		"model M { worker: recv jobs at main.go:29 }":                                  `1:32: unknown position "main.go:29"; did you mean`,
		"model M { worker: mark working where (m > 0) }":                               `1:39: mark working (main.1@2, app/main.go:21) has no value m; there are only n`,
		"model M { worker: mark working where (n + 1) }":                               `1:39: expected true or false, found 1`,
		marks + "assert working: n % (n - n) == 0":                                     `2:19: division by zero, for M[main.1].working[1]`,
		"model M {\nignore mark working\nworker: recv jobs+\n}\nassert working: false": `5:8: no pattern takes the marks working`,
		marks + "assert M: precedes(1, this)":                                          `2:11: expected an event, found 1`,
		marks + "partition M by working.n":                                             `2:16: expected a number, a boolean or a string`,
		marks + "assert M: len(1..1000000000) > 0":                                     `2:16: a value here has more than`,
		marks + "assert M: all(1..99999, len(1..99999) > 0)":                           `2:8: gave up here`,
		marks + `assert working: n != "1"`:                                             `2:19: mismatched types int and string`,
	} {
		if _, _, err := tryMatch(run, text); !strings.HasPrefix(fmt.Sprint(err), "app.model:"+want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestBadMoments(t *testing.T) {
	result, _ := mustMatch(t, historytest.Open(t, pool{workers: 3, rounds: 2}.write(t)), poolModel)
	for name, want := range map[string]string{
		"":                         "is not a moment",
		"during Round[1]":          "is not a moment",
		"before":                   "is not a moment",
		"before Round":             "Round names 2 instances; choose one, as in Round[1]",
		"before Rond[1]":           "did you mean Round?",
		"after Round[3]":           "there is no Round[3]; they count from 1 to 2",
		"after Round[0]":           "there is no Round[0]",
		"after Round[1":            `lacks a "]"`,
		"after Round[1].":          "no model has an event",
		"after Job[1].Round":       "Job[1] holds no Round",
		"after Round[1].Job[main]": "main takes no part in Round[1].Job",
		"mismatch":                 "no goroutine differs",
	} {
		if _, err := result.Cut(name); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
	}
}
