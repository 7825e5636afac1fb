package job

import (
	"slices"
	"testing"
)

// parse reads the settings of an environment that is given as names and values.
func parse(pairs ...string) (Settings, []string) {
	return ParseSettings(func(name string) string {
		if i := slices.Index(pairs, name); i >= 0 {
			return pairs[i+1]
		}
		return ""
	})
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "1000000": 1e6, "500MB": 500e6, "500 mb": 500e6, "1.5GiB": 3 << 29, "2g": 2e9, "1024KiB": 1 << 20} {
		if got, err := parseSize(text); got != want || err != nil {
			t.Errorf("%q is %d, want %d: %v", text, got, want, err)
		}
	}
	for _, text := range []string{"", "MB", "-1MB", "500", "0.5MB", "1e9", "1.2.3MB", "5 MB ", "5MBs", "99999999TB", "NaN"} {
		if got, err := parseSize(text); err == nil {
			t.Errorf("%q is taken for %d", text, got)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		reuse, stop string
		want        Limits
		warnings    int
	}{
		{"", "", Limits{Stop: 1 << 30, SpareDisk: true}, 0},
		{"much", "more", Limits{Stop: 1 << 30, SpareDisk: true}, 2},
		{"", "5GB", Limits{Stop: 5e9}, 0},
		{"5GB", "", Limits{Reuse: 5e9}, 0},
		{"0", "", Limits{}, 0},
		{"", "0", Limits{}, 0},
	} {
		got, warnings := parse("DDGEN_MAX_SIZE", c.reuse, "DDGEN_STOP_AT_SIZE", c.stop)
		if got.Limits != c.want || len(warnings) != c.warnings {
			t.Errorf("%q and %q give %+v with the warnings %q", c.reuse, c.stop, got.Limits, warnings)
		}
	}
}
