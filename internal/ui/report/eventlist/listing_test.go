package eventlist_test

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/internal/ui/report/eventlist"
)

func TestSample(t *testing.T) {
	run := historytest.Open(t, historytest.Sample(t, t.TempDir(), "server").Path)
	for _, test := range []struct {
		golden  string
		format  eventlist.Format
		vectors bool
	}{
		{"sample.txt", eventlist.Text(run), false},
		{"vectors.txt", eventlist.Text(run), true},
		{"vectors.jsonl", eventlist.JSON(run), true},
	} {
		var text strings.Builder
		if err := eventlist.Write(&text, run.Walk(history.Options{Vectors: test.vectors}).Events(), test.format); err != nil {
			t.Fatal(err)
		}
		historytest.Golden(t, test.golden, text.String())
	}
}
