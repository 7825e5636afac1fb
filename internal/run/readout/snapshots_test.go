package readout

import (
	"fmt"
	"os"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func valueOf(t *testing.T, text string) *captured.Value {
	v, err := captured.Parse([]byte(text), func(uint64) history.Object { return history.Object{} })
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// Each replay numbers the channels in its own way. The main goroutine's events 1 and 2 make main:1 and main:2.
const keptCuts = "n\t0\t\nc\t7\t1\t1\nk\t1\t1\t{\"v\":[{\"$chan\":7}]}\nx\t2\nx\t3\n" +
	"n\t0\t\nc\t7\t1\t2\nk\t2\t1\t{\"v\":[{\"$chan\":7}]}\n" +
	`{"number":4,"goroutines":{"1":{"v":[{"$chan":7}]}},"transit":{},"channels":{"7":{"goroutine":1,"seq":1}},"missed":false}` + "\n" +
	`{"number":5,"goroutines":{"1":{"v":[{"$chan":7}]}},"transit":{},"channels":{"7":{"goroutine":1,"seq":2}}}` + "\n" +
	`{"number":6,"goroutines":{},"transit":{},"channels":{},"missed":true}` + "\n" +
	"k\t7\t1\t{\"v\":\nk\t8\t1\t{\"v\":[]}" // damaged, and cut short

func TestKeptCuts(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	p.Main.Make(1)
	p.Main.Make(1)
	run := historytest.Open(t, p.Path)
	series := &snapshots.Series{Process: run.Processes[0]}
	empty := OpenSnapshots(run, series, rerun.Consent{})
	if err := os.WriteFile(empty.path, []byte(empty.heading+"\n"+keptCuts), 0o600); err != nil {
		t.Fatal(err)
	}
	kept := OpenSnapshots(run, series, rerun.Consent{})
	defer kept.Close()
	fill := func(number uint64) string {
		g := &snapshots.Goroutine{Goroutine: run.Goroutines[0], Vars: valueOf(t, `{"v":{"$deep":"[]chan int"}}`)}
		s := &snapshots.Snapshot{Number: number, Goroutines: []*snapshots.Goroutine{g}}
		if err := kept.Fill(s); err != nil {
			return "error"
		} else if s.HasUnread() {
			return s.Unread
		}
		return g.Vars.Items[0].Items[0].Channel.ID()
	}
	for i, want := range []string{"app/main:1", "app/main:2", noReplay, "app/main:1", "app/main:2", noReplay, "error", noReplay} {
		if got := fill(uint64(i + 1)); got != want {
			t.Errorf("snapshot %d: got %q, want %q", i+1, got, want)
		}
	}
	if live := OpenSnapshots(run, series, rerun.Consent{Live: true}); live.has(1) {
		t.Error("the values serve another mode of replay")
	}
	kept.earlier = 0 // as if this command had made those replays
	if fill(3) != missedCut || fill(6) != missedCut {
		t.Errorf("the missed cuts say %q and %q", fill(3), fill(6))
	}
}

func TestReplayedVariablesMustAgree(t *testing.T) {
	for _, test := range []struct {
		recorded, replayed string
		differs            string
		unread             bool
	}{
		{`{"a":1,"b":{"$deep":"T"}}`, `{"a":1,"b":[2]}`, "[]", false},
		{`{"a":1,"b":{"$deep":"T"}}`, `{"a":2,"b":[2]}`, "[a]", false},
		{`{"a":{"n":1,"p":{"$deep":"T"}}}`, `{"a":{"n":2,"p":3}}`, "[a]", true},
		{`{"a":[1,{"$deep":"more"}]}`, `{"a":[1,2,3]}`, "[]", false},
		{`{"a":{"$deep":"T"}}`, `{"other":1}`, "[]", true},
		{`{"a":{"$deep":"T"}}`, ``, "[]", true},
	} {
		g := &snapshots.Goroutine{Vars: valueOf(t, test.recorded)}
		fillVariables(g, valueOf(t, test.replayed))
		if fmt.Sprint(g.Differs) != test.differs || g.Vars.HasUnread() != test.unread {
			t.Errorf("%s with %s: %v differ, unread %t", test.recorded, test.replayed, g.Differs, g.Vars.HasUnread())
		}
	}
}
