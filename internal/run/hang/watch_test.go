package hang

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/job"
)

func TestAllMustBeAsleepTwiceInARow(t *testing.T) {
	var w Watch
	for i, asleep := range []bool{true, false, true, true} {
		want := ""
		if i == 3 {
			want = findings.AllAsleep
		}
		if got := w.judge(job.Dump{Asleep: asleep}, func(text string) { t.Error(text) }); got != want {
			t.Errorf("dump %d: got %q", i, got)
		}
	}
}

func TestAnUnreadableDumpIsToldOfOnce(t *testing.T) {
	var w Watch
	var warnings []string
	for range 3 {
		if got := w.judge(job.Dump{Stacks: "goroutine 1 <new>:\n"}, func(text string) { warnings = append(warnings, text) }); got != "" {
			t.Errorf("got the verdict %q", got)
		}
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "goroutine 1 <new>") {
		t.Errorf("got the warnings %q", warnings)
	}
}
