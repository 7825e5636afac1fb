package job

import (
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/logging"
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

func TestEachSetting(t *testing.T) {
	all, _ := logging.ParsePolicy("all")
	for _, c := range []struct {
		variable, text string
		change         func(*Settings) // from the defaults
		warning        string          // after the variable's name
	}{
		{"DDGEN_OUT", "run", func(s *Settings) { s.Out = "run" }, ""},
		{"DDGEN_STORE", "runs", func(s *Settings) { s.Store = "runs" }, ""},
		{"DDGEN_CACHE", "cache", func(s *Settings) { s.Cache = "cache" }, ""},
		{"DDGEN_SOCKETS", "s", func(s *Settings) { s.Sockets = "s" }, ""},
		{"DDGEN_LISTEN", "0", nil, ""},
		{"DDGEN_LISTEN", "1", func(s *Settings) { s.Listen = true }, ""},
		{"DDGEN_LISTEN", "wait", func(s *Settings) { s.Listen, s.Wait = true, true }, ""},
		{"DDGEN_KEEP_PROGRAM", "1", nil, ""},
		{"DDGEN_KEEP_PROGRAM", "0", func(s *Settings) { s.KeepProgram = false }, ""},
		{"DDGEN_SNAPSHOT", "lai-yang", func(s *Settings) { s.Snapshot = "lai-yang" }, ""},
		{"DDGEN_SNAPSHOT", "x", nil, "; using morgan"},
		{"DDGEN_SNAPSHOT_EVERY", "9", func(s *Settings) { s.SnapshotEvery = 9 }, ""},
		{"DDGEN_SNAPSHOT_EVERY", "%q", nil, `: "%q" is no number of messages, so none are counted`},
		{"DDGEN_CLOCK", "vector", func(s *Settings) { s.VectorClocks = true }, ""},
		{"DDGEN_CLOCK", "atomic", nil, ` is "atomic", and must be lamport or vector; using lamport`},
		{"DDGEN_CHECKPOINT_EVERY", "0", func(s *Settings) { s.CheckpointEvery = 0 }, ""},
		{"DDGEN_CHECKPOINT_EVERY", "-1", nil, "; using 100000"},
		{"DDGEN_LOG", "all", func(s *Settings) { s.Log = all }, ""},
		{"DDGEN_LOG", "bounded:x", nil, "; using epoch"},
		{"DDGEN_VALUES", "flat", nil, ""},
		{"DDGEN_VALUES", "none", func(s *Settings) { s.KeepValues = false }, ""},
		{"DDGEN_VALUES", "nope", func(s *Settings) { s.KeepValues = false }, "; using none"},
	} {
		want, _ := parse()
		if c.change != nil {
			c.change(&want)
		}
		got, warnings := parse(c.variable, c.text)
		warning := strings.Join(warnings, "\n")
		if got != want || (warning == "") != (c.warning == "") || !strings.Contains(warning, c.warning) {
			t.Errorf("%s=%s gives %+v with the warning %q, want %+v with %q", c.variable, c.text, got, warning, want, c.warning)
		}
	}
}

func TestTheCommandRefusesSnapshotsEveryZeroMessages(t *testing.T) {
	table := Table()
	setting := table[slices.IndexFunc(table, func(s Setting) bool { return s.Variable == SnapshotEveryVariable })]
	for text, valid := range map[string]bool{"1": true, "0": false, "+1": false, "-1": false} {
		if err := setting.Check(text); (err == nil) != valid {
			t.Errorf("%s: %v", text, err)
		}
	}
}
