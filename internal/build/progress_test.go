package build

import (
	"strings"
	"testing"
	"time"
)

func TestOnlyLongBuildsThatFillTheCachesPrintNotices(t *testing.T) {
	for _, test := range []struct {
		elapsed, last time.Duration // in seconds
		newLibraries  bool
		compiled      int
		want          string
	}{
		{4, 0, true, 100, ""},
		{300, 0, false, 3, ""},
		{5, 0, true, 0, "instrumenting and compiling libraries"},
		{5, 0, false, manyPackages, "instrumenting and compiling libraries"},
		{64, 5, true, 200, ""},
		{65, 5, true, 200, "still building (65 s, 200 packages compiled)"},
	} {
		got, _, _ := strings.Cut(notice(test.elapsed*time.Second, test.last*time.Second, test.newLibraries, test.compiled), ";")
		if got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
