package explore

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressIsLoggedNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		show, hide := ShowProgress(&out)
		for _, runs := range []int{1000, 2000} {
			time.Sleep(10 * time.Second)
			show(Progress{Runs: runs, Findings: 1})
			show(Progress{Runs: runs + 1, Findings: 1})
		}
		hide()
		if want := "ddgen: 2,000 schedules in 20s, 1 finding\n"; out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}
