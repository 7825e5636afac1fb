package match

import (
	"testing"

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
