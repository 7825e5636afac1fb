package predicate

import (
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func TestFindAnswersBothQuestions(t *testing.T) {
	dir := t.TempDir()
	historytest.Sample(t, dir, "app")
	run := historytest.Open(t, dir)
	for text, want := range map[string][2]Verdict{
		`main.did("close")`:                           {Yes, Yes},
		`main.did("close") && !worker[0].did("make")`: {Yes, No},
		`main.times("send") > 9`:                      {No, No},
	} {
		p, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		result, err := p.Find(run, Options{}, false)
		if err != nil {
			t.Fatal(err)
		}
		if got := [2]Verdict{result.Possibly.Verdict, result.Definitely.Verdict}; got != want || (result.Witness != nil) != (want[0] == Yes) {
			t.Errorf("%s: got %v with the witness %v, want %v", text, got, result.Witness, want)
		}
	}
}
