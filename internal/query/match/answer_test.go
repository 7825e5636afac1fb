package match

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func TestAskSavesCutsUnderPlainNames(t *testing.T) {
	file, err := model.Parse("jobs.model", "model Jobs {\n for 3 Round {\n main: send jobs\n }\n}\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		questions Questions
		want      string // a part of the text or of the error
	}{
		{Questions{Cuts: []string{"before Round[2]", "before Round[2]"}}, "\n\nsaved the cut before-round-2,"},
		{Questions{Cuts: []string{"before Round[2]", "before  Round[2]"}}, "would both be saved as before-round-2"},
		{Questions{Relations: []string{"Round[1] Round[2]"}}, "Round[1] precedes Round[2]"},
		{Questions{Relations: []string{"Round[1]"}}, "--relate: expected two paths"},
	} {
		dir := t.TempDir()
		historytest.Sample(t, dir, "app")
		var out strings.Builder
		answer, err := Ask(historytest.Open(t, dir), file, c.questions, t.Errorf)
		if err == nil {
			err = answer.WriteText(&out, false)
		}
		if got := fmt.Sprint(&out, err); strings.Count(got, c.want) != 1 {
			t.Errorf("%+v: got %s", c.questions, got)
		}
	}
}
