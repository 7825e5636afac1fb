package readout

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

const sample = "n\t0\t\nn\t1\tid &total other\nc\t7\t1\t1\n" +
	"s\t1\t1\t1\t4\t10\ns\t1\t2\t1\t\t{\"$chan\":7}\nm\t1\t2\t[1]\ns\t1\t4\t1\t5\t" // the last is cut short

func sampleRun(t testing.TB) *history.Run {
	p := historytest.Start(t, t.TempDir(), "app")
	p.Main.Make(1)
	return historytest.Open(t, p.Path)
}

// open returns a store that finds lines kept beside the trace.
func open(t testing.TB, run *history.Run, request, lines string, options Options) *Store {
	p := run.Processes[0]
	if err := os.WriteFile(strings.TrimSuffix(p.Trace.Path, wire.TraceSuffix)+wire.StatesSuffix, []byte(statesHeading(p, options.Consent)+request+"\n"+lines), 0o600); err != nil {
		t.Fatal(err)
	}
	options.NoReplay = true
	s := Open(run, options)
	if err := s.Load(p); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestKeptValues(t *testing.T) {
	run := sampleRun(t)
	p, g := run.Processes[0], run.Goroutines[0]
	s := open(t, run, "id total +messages", sample, Options{Variables: []string{"total", "id"}})
	if vars := s.Variables(g, 2); !slices.Equal(vars.Keys, []string{"id", "total"}) || vars.Items[0].Text != "4" || vars.Items[1].Channel.ID() != "app/main:1" {
		t.Errorf("the variables are %v", vars)
	}
	if s.Variables(g, 3) != nil || s.Variables(g, 4) != nil || s.Variable(g, 1, "none") != nil {
		t.Error("a variable shows where there is none")
	}
	if s.Message(g, 2).Kind != captured.List || s.Message(g, 1).Kind != captured.Unread || s.Variable(g, 1, "other").Kind != captured.Unread {
		t.Error("what was not read is not told from what was")
	}
	if !s.Shared(g, 1, "total") || s.Shared(g, 1, "id") || !slices.Equal(s.Names(p), []string{"id", "other", "total"}) {
		t.Errorf("the names are %v", s.Names(p))
	}
	for name, s := range map[string]*Store{
		"another request": open(t, run, "id total", sample, Options{Variables: []string{"id"}, Messages: true}),
		"damage":          open(t, run, "id", sample, Options{Variables: []string{"id"}}),
	} {
		if v := s.Variable(g, 1, "id"); s.Unread(p) == "" || v.Kind != captured.Unread {
			t.Errorf("%s: got %v", name, v)
		}
	}
}

func FuzzKeptValues(f *testing.F) {
	f.Add("id total", sample)
	f.Add("+all", "n\t0\ta a\ns\t1\t1\t0\t1\t\nf\n")
	run := sampleRun(f)
	f.Fuzz(func(t *testing.T, request, lines string) {
		s, g := open(t, run, request, lines, Options{}), run.Goroutines[0]
		for seq := range uint64(5) {
			for _, name := range s.Names(g.Process) {
				s.Variable(g, seq, name).HasUnread()
			}
			if s.Message(g, seq) == nil {
				t.Error("a message is neither read nor unread")
			}
		}
	})
}

func TestValuesOfALiveReplayNeedLive(t *testing.T) {
	run := sampleRun(t)
	p, wanted := run.Processes[0], []string{"id"}
	if live := open(t, run, "id total", sample, Options{Consent: rerun.Consent{Live: true}, Variables: wanted}); live.Unread(p) != "" {
		t.Fatal(live.Unread(p))
	}
	s := Open(run, Options{Variables: wanted, NoReplay: true})
	if err := s.Load(p); err != nil || s.Variable(run.Goroutines[0], 1, "id").Kind != captured.Unread {
		t.Errorf("the value is read, or the error is %v", err)
	}
}
