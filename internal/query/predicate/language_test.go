package predicate

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func valueOf(t testing.TB, text string) *captured.Value {
	v, err := captured.Parse([]byte(text), func(uint64) history.Object { return history.Object{} })
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func sampleState(t testing.TB) *State {
	return &State{
		Goroutines: []Goroutine{
			{ID: "app/main", Func: "main", Process: "app", Events: 9, Holds: []string{"s.mu"}, Vars: valueOf(t, `{
				"id": 7, "ratio": 0.5, "name": "nuts", "none": null, "list": [3, 1, 2], "stock": {"nuts": 11, "5": 1},
				"pairs": {"$map": [[true, "yes"], [1.5, "no"]]}, "long": [1, {"$cut": "90 more"}], "unread": {"$deep": "map[int]int"},
				"ring": {"items": [{"n": 4}], "current": {"$ref": "ring.items[0]"}, "self": {"$ref": "ring"}}}`)},
			{
				ID: "app/main.1", Func: "pool.worker", Process: "app", Events: 3, Vars: valueOf(t, `{"cash": 30, "busy": true}`),
				Latest: &Event{Kind: "recv", Name: "p.jobs", Value: valueOf(t, `{"size": 2}`)}, Next: &Event{Kind: "send", Name: "results", File: "/src/pool.go", Line: 12},
				Calls: []Event{{Kind: "call", Name: "pool.write", Vars: valueOf(t, `{"page": 5}`)}},
			},
			{ID: "app/main.2", Func: "pool.worker", Process: "app", Events: 4, Vars: valueOf(t, `{"cash": 60, "busy": false}`)},
			{ID: "app/main.3", Func: "idler", Process: "app", Events: 2, Ended: true},
		},
		Transit: []Message{{Kind: "send", Name: "wires", Value: valueOf(t, `{"amount": 10}`)}, {Kind: "send", Name: "done", Value: valueOf(t, `true`)}},
	}
}

var verdicts = map[Verdict][]string{
	Yes: {
		`main.id == 7 && main.id() == "app/main"`, `cash > 50`, `busy && cash == 30`, `main.ratio * 2 == 1`, `worker[1].cash == 60`,
		`sum(worker, .cash) + sum(transit, .value.amount) == 100`, `sum(goroutines, cash ?? 0) == 90`, `count(worker, busy) == 1`,
		`one(worker, .busy) and none(worker, .ended()) and all(worker, .started())`, `len(filter(goroutines, .cash > 0)) == 2`,
		`max(map(goroutines, .cash)) == 60`, `any(worker, let a = #; any(worker, # != a && .cash == 2 * a.cash))`,
		`goroutines("main.3").ended() && goroutines("app/idler").events() == 2 && idler.func() == "idler" && idler.process() == "app"`,
		`did("recv", "jobs") && will("send") && at("pool.go:12") && latest().value.size == 2 && next().line == 12`,
		`within("write") && call("pool.write").vars.page == 5`, `main.holds("mu")`, `len(transit("wires")) == 1`, `all(transit, .kind == "send")`,
		`main.list[-1] == 2 && main.list[1:] == [1, 2] && sum(main.list) == 6 && 3 in main.list && sort(main.list)[0] == 1`,
		`all(main.list, # < 4) && count(main.list, # > 1) == 2 && filter(main.list, # > 2) == [3] && any(1..3, # == main.list[0])`,
		`main.stock.nuts == 11 && main.stock[5] == 1 && 5 in main.stock && keys(main.stock) == ["nuts", "5"] && (main.stock.bolts ?? 0) == 0`,
		`main.pairs[true] == "yes" && main.pairs[1.5] == "no"`, `main.none == nil && len(main.none) == 0 && none(main.none, # > 0)`,
		`main.name matches "^n" && upper(main.name) + "!" == "NUTS!"`, `main.ring.current.n == 4 && main.long[0] == 1`,
		`main.unread == 1 || true`, `idler.cash > 0 || main.id == 7`, `!any(goroutines, cash > 100)`, `1 < main.id < 9`,
		`sum(pool.worker, .cash) == 90 && pool.worker[1].cash == 60`, `let pool = main.stock; (pool.worker ?? 1) == 1`,
		`7 / 2 == 3`, `main.id / 2 == 3`, `main.id ^ 2 == 5`, `(main.list[9] ?? 0) == 0`, `any(transit, .value == true)`,
		`if main.id > 5 { true } else { false }`, "\uFEFFmain.id // seven\r\n == 7\r\n",
	},
	No: {
		`busy && cash == 60`, `idler.cash > 0`, `!(idler.cash > 0)`, `sum(goroutines, cash) != 0`, `all(goroutines, cash > 0)`, `!all(goroutines, cash > 0)`,
		`any(later, .busy)`, `later.busy`, `at("ool.go:12")`, `did("recv", "results")`,
		`main.unread == 1 && false`, `false && main.name > 1`, `any(transit("done"), .value == false)`,
	},
	Unknown: {
		`main.unread == 1`, `len(main.long) == 2`, `main.long[5] == 1`, `main.long[-1] == 1`, `main.ring.self.items == nil`, `none(goroutines, unread == 1)`,
		`main.ring == main.ring`, `main.list[9] == 0`, `main.none > 1`, `main.none.field == 1`, `main.id % (main.id - 7) == 0`, `main.id == "7"`,
	},
}

func TestHolds(t *testing.T) {
	state := sampleState(t)
	for want, texts := range verdicts {
		for _, text := range texts {
			p, err := Parse(text)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := p.Holds(state); got.Verdict != want || err != nil {
				t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
			}
		}
	}
}

// faults maps a predicate to how its error begins, in a random run.
var faults = map[string]string{
	``:                             `1:1: expected a value, found the end`,
	`a &&`:                         `1:5: expected a value, found the end`,
	`(a > 1`:                       `1:7: expected an operator or ')', found the end`,
	`a b`:                          `1:3: expected an operator or the end, found 'b'`,
	"a > 1 &&\n  é = 2":            `2:5: expected an operator or the end, found '='; write == to compare`,
	`any(worker .x)`:               `1:14: expected a list and a condition`,
	`f(1 2)`:                       `1:5: expected an operator, ',' or ')', found '2'`,
	`a ? b`:                        `1:6: expected an operator or ':', found the end`,
	`let x = 1`:                    `1:10: expected an operator or ';', found the end`,
	`main. > 1`:                    `1:6: expected a name after the dot`,
	`.busy`:                        `1:1: expected a value, found '.'; a leading dot goes only within a quantifier`,
	`did("send)`:                   `1:5: expected the closing quote`,
	`did(“send”)`:                  `1:5: expected a value, found '“'; write strings in straight quotes`,
	`main.2 > 1`:                   `1:5: expected an operator or the end, found '.2'; write a goroutine's id as goroutines("main.1")`,
	`a; b`:                         `1:4: expected one condition`,
	`main.witin("f")`:              `1:6: unknown method "witin"; did you mean within`,
	`cuont(worker, true)`:          `1:1: unknown function "cuont"; did you mean count`,
	`main.at()`:                    `1:6: expected arguments as in at("main.go:12")`,
	`main.did(1)`:                  `1:10: expected a name in quotes`,
	`now() > 1`:                    `1:1: unknown function "now"`,
	`before(true)`:                 `1:1: expected two or more conditions`,
	`did("sned")`:                  `1:1: unknown kind of event "sned"; did you mean send?`,
	`did("send", "c11")`:           `1:1: unknown object "c11"; did you mean c1`,
	`at("main.go:23")`:             `1:1: no recorded operation is there: unknown position "main.go:23"; did you mean main.go:2`,
	`holds("c1")`:                  `1:1: c1 is never locked`,
	`within("write")`:              `1:1: the run has no calls; record it with --calls write`,
	`goroutines("wroker").ended()`: `1:12: unknown goroutine "wroker"; did you mean worker?`,
	`worker.ended()`:               `1:1: expected one goroutine, found 3; write any(worker, …)`,
	`worker[3].ended()`:            `1:7: expected a number from 0 to 2`,
	`worker > 1`:                   `1:8: expected values on both sides of >, found a goroutine`,
	`main.events()`:                `1:6: expected a condition, found int`,
	`main.events() > "a"`:          `1:15: cannot apply > to int and string`,
	`any(transit, .lien > 1)`:      `1:15: events and messages have no field "lien"; did you mean line?`,

	`main.events() % worker[0].events() == -1`:                 ``,
	`main.events() / 0 == 1`:                                   `1:15: division by zero`,
	`main.events() == "a"`:                                     `1:15: mismatched types int and string`,
	`main.events() == worker[0].latest().kind`:                 `1:15: mismatched types int and string`,
	`int8(main.events()) + int64(worker[0].events()) < 0`:      `1:21: mismatched types int8 and int64`,
	`main.events()[0] == 1`:                                    `1:14: cannot index int`,
	`before(main.ended() == worker[0].started(), did("send"))`: ``,
	`before(main.started() && worker[0].started(), did("go"))`: `1:23: expected a condition on one goroutine`,
	strings.Repeat("!", 300) + "true":                          `1:202: the expression is nested more than 200 deep`,
	`let a = repeat("ab", 300000); len(a + a) > 0`:             `1:37: a value here has more than`,
	`len(1..100000000) > 0`:                                    `1:6: a value here has more than`,
}

func sampleRun(t testing.TB) *history.Run {
	for seed := uint64(0); ; seed++ {
		if run := historytest.Open(t, historytest.Random(t, t.TempDir(), seed, 30).Path); len(run.Goroutines) == 4 {
			return run
		}
	}
}

func callMethod(text string, run *history.Run) error {
	p, err := Parse(text)
	if err != nil {
		return err
	}
	b, err := p.Bind(run, Options{NoReplay: true, Cuts: 1000, Budget: time.Hour})
	if err != nil {
		return err
	}
	answer, err := b.Definitely()
	b.Explain(answer.Witness)
	b.Caveats()
	return err
}

func TestFaults(t *testing.T) {
	run := sampleRun(t)
	for text, want := range faults {
		if err := callMethod(text, run); want == "" && err != nil || want != "" && (err == nil || !strings.HasPrefix(err.Error(), "predicate:"+want)) {
			t.Errorf("%.60s: got %v\nwant %s", text, err, want)
		}
	}
	for text, want := range map[string]string{strings.Repeat(" ", MaxBytes+1): "longer than", "a\xff": "not UTF-8", "a\x00": "not UTF-8"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	p, _ := Parse(`before(did("send"), did("recv"))`)
	if _, err := p.Holds(sampleState(t)); err == nil || !p.Needs().Past {
		t.Error("one state answered for the past")
	}
}

// A sum of several goroutines' numbers is solved by a flow, which knows nothing of wrapping around or of panics.
func TestAcrossGoroutines(t *testing.T) {
	run := sampleRun(t)
	for text, want := range map[string]Verdict{
		`int8(main.started() ? 100 : 0) + int8(worker[0].started() ? 100 : 0) < 0`:   Yes,
		`int8(main.started() ? 100 : 0) + int8(worker[0].started() ? 100 : 0) > 100`: No,
		`uint(main.events()) - uint(worker[0].events()) - 1000 > 1<<63`:              Yes,
		`int8(main.started() ? 10 : 0) + int8(worker[0].started() ? 10 : 0) < 0`:     No,
		`main.events() / worker[0].events() < 0`:                                     Unknown,
		`main.events() / worker[0].events() >= 0`:                                    Yes,
		`worker[0].started() && main.events() / worker[0].events() < 0`:              No,
		`[1][main.events()] == 2`:                                                    Unknown,
		`!worker[0].started() && main.events() == 0 && [1][main.events()] == 2`:      No,
		`worker[0].started() && [1][main.started() ? 0 : 1] == 2`:                    No,
	} {
		got, err := mustBind(t, run, text, Options{NoReplay: true, Budget: time.Hour}).Possibly()
		if got.Verdict != want || err != nil {
			t.Errorf("%s: got %+v, %v; want %v", text, got, err, want)
		}
	}
}

func TestErrorShowsNoEscape(t *testing.T) {
	_, err := Parse("\"\x1b[2J\" \x1b")
	if want := "\n  \"\\x1b[2J\" \\x1b\n            ^"; err == nil || !strings.HasSuffix(err.Error(), want) || strings.Contains(err.Error(), "\x1b") {
		t.Errorf("got %q", err)
	}
}

func FuzzPredicate(f *testing.F) {
	for text := range faults {
		f.Add(text)
	}
	for _, texts := range verdicts {
		for _, text := range texts {
			f.Add(text)
		}
	}
	run, state := sampleRun(f), sampleState(f)
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Parse(text); err == nil {
			_, _ = p.Holds(state) // it must not panic
		}
		if fault, ok := errors.AsType[*Error](callMethod(text, run)); ok {
			lines := strings.FieldsFunc(" "+strings.NewReplacer("\n", "\n ", "\r", "\r ").Replace(text), func(r rune) bool { return r == '\n' || r == '\r' })
			if fault.Line < 1 || fault.Line > len(lines) || fault.Column < 1 || fault.Column > len(text)+1 || strings.Count(fault.Error(), "\n") != 2 {
				t.Errorf("the error is not three lines about a place in the text: %q", fault)
			}
		}
	})
}
