package epoch

import (
	"testing"

	"github.com/ddgen/ddgen/internal/runtime/recorder"
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "1000000": 1e6, "500MB": 500e6, "500 mb": 500e6, "1.5GiB": 3 << 29, "2g": 2e9, "1024KiB": 1 << 20} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("%q is %d, want %d: %v", text, got, want, err)
		}
	}
	for _, text := range []string{"", "MB", "-1MB", "500", "0.5MB", "1e9", "1.2.3MB", "5 MB ", "5MBs", "99999999TB", "NaN"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q is taken for %d", text, got)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		reuse, stop string
		want        recorder.Limits
		warnings    int
	}{
		{"", "", recorder.Limits{Stop: 1 << 30, SpareDisk: true}, 0},
		{"much", "more", recorder.Limits{Stop: 1 << 30, SpareDisk: true}, 2},
		{"", "5GB", recorder.Limits{Stop: 5e9}, 0},
		{"5GB", "", recorder.Limits{Reuse: 5e9}, 0},
		{"0", "", recorder.Limits{}, 0},
		{"", "0", recorder.Limits{}, 0},
	} {
		t.Setenv(MaxSizeVariable, c.reuse)
		t.Setenv(StopAtSizeVariable, c.stop)
		warnings := 0
		if got := readLimits(func(string) { warnings++ }); got != c.want || warnings != c.warnings {
			t.Errorf("%q and %q give %+v with %d warnings", c.reuse, c.stop, got, warnings)
		}
	}
}
