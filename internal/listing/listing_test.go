package listing_test

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/historytest"
	"github.com/ddgen/ddgen/internal/listing"
)

func TestSample(t *testing.T) {
	run := historytest.Open(t, historytest.Sample(t, t.TempDir(), "server").Path)
	for _, test := range []struct {
		golden  string
		format  listing.Format
		vectors bool
	}{
		{"sample.txt", listing.Text(run), false},
		{"vectors.txt", listing.Text(run), true},
		{"vectors.jsonl", listing.JSON(run), true},
	} {
		var text strings.Builder
		if err := listing.Write(&text, run.Walk(history.Options{Vectors: test.vectors}).Events(), test.format); err != nil {
			t.Fatal(err)
		}
		historytest.Golden(t, test.golden, text.String())
	}
}
