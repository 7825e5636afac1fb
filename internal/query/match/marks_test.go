package match

import (
	"reflect"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestHashesKeepEveryDigit(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	for _, hash := range []string{"18446744073709551614", "18446744073709551615"} {
		p.Main.At(p.Site(1, "m", "")).Log(trace.Record{Kind: trace.Mark, Payload: []byte(`{"hash":` + hash + "}")}, nil)
	}
	_, report := mustMatch(t, historytest.Open(t, p.Path), "model M { main: mark m+ }\nassert m: hash != previous.hash\npartition m by hash")
	if !report.Matched || len(report.Partitions[0].Classes) != 2 {
		t.Errorf("two hashes were taken for one:\n%s", textOfReport(t, report))
	}
}

// FuzzParseFlat requires that the short way reads a mark as the decoder does.
func FuzzParseFlat(f *testing.F) {
	for _, text := range []string{
		`{"n":-12,"ok":true,"s":"a b"}`, `{"s":"a,\"t\":1"}`, `{"s":"a:b"}`, `{"a:b":1}`, `{"$text":"NaN"}`, `{"x":1.5}`, `{"l":[1,2]}`, `{"n":01}`, `{}`, `{":":"}`,
	} {
		f.Add(text)
	}
	if parseFlat(`{"n":1,"s":"a"}`) == nil {
		f.Error("a flat mark does not take the short way")
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := parseFlat(text); got != nil {
			want, err := snapshots.ParseValue([]byte(text), func(uint64) history.Object { return history.Object{} })
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v, want %+v, %v", text, got, want, err)
			}
		}
	})
}
