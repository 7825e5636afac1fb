package snapshots_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/internal/ui/report/snapshotreport"
	"github.com/ddgen/ddgen/logging/trace"
)

func note(g *historytest.Goroutine, number int, report string) {
	g.Note(trace.Record{Kind: trace.Snapshot, Value: int64(number), Payload: []byte(`{"algorithm":"li","trigger":"messages",` + report + `}`)})
}

func first(t *testing.T, p *historytest.Process) (*snapshots.Snapshot, error) {
	t.Helper()
	all, err := snapshots.Open(historytest.Open(t, p.Path))
	if err != nil || len(all) != 1 {
		t.Fatalf("got %d series, %v", len(all), err)
	}
	for s, err := range all[0].Snapshots() {
		return s, err
	}
	return nil, nil
}

// crossing is a run in which main@3 is received before the cut and main@4 after it. main.2 has ended by then.
func crossing(t *testing.T, report string) *historytest.Process {
	p := historytest.Start(t, t.TempDir(), "app")
	main := p.Main.At(p.Site(5, "jobs", "jobs <- 1"))
	jobs, worker := main.Make(2), main.Go()
	early, late := main.Do(trace.Send, jobs), main.Do(trace.Send, jobs)
	main.Go().Do(trace.End, nil)
	worker.Do(trace.Recv, jobs, early)
	worker.At(p.Site(9, "jobs", "<-jobs")).Note(trace.Record{Kind: trace.Variables, Payload: []byte(`{"n":18446744073709551615,"c":{"$chan":1}}`)})
	worker.Log(trace.Record{Kind: trace.Recv, Color: 1}, jobs, late)
	note(main, 1, report)
	return p
}

const (
	both    = `"goroutines":[{"number":1,"cut":6},{"number":2,"cut":2}]`
	message = `{"goroutine":1,"seq":4,"object":1,"value":"<b>\u202e"}`
	transit = `,"transit":[` + message + `]`
)

func TestJSON(t *testing.T) {
	s, err := first(t, crossing(t, both+transit+`,"control":{"marker":2,"ack":1}`))
	if err != nil {
		t.Fatal(err)
	}
	got := string(snapshotreport.JSON(s))
	for _, want := range []string{
		`"control_messages":3,"control":{"ack":1,"marker":2}`,
		`"cut":{"app/main":6,"app/main.1":2,"app/main.2":2}`,
		`main.go:9","state":"ready","vars":{"n":18446744073709551615,"c":{"$chan":"app/main:1","name":"jobs"}}}]`,
		`"in_transit":[{"from":"app/main@4",`,
		`"object":"app/main:1","name":"jobs","value":"<b>\u202e"}]}`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}

func TestProtocolIsHeldAgainstHistory(t *testing.T) {
	for report, want := range map[string]string{
		both + transit: "",
		both:           "the history has app/main@4 in transit on app/main:1, and the protocol does not",
		both + `,"transit":[` + message + `,` + message + `]`:                    "the protocol reports app/main@4 in transit twice",
		both + `,"transit":[{"goroutine":1,"seq":3,"object":1},` + message + `]`: "the protocol reports app/main@3 in transit, and the history does not",
		`"goroutines":[{"number":1,"cut":6},{"number":2,"cut":3}]` + transit:     "the protocol cuts app/main.1 after 3 events, and the history after 2",
		`"goroutines":[{"number":1,"cut":6}]` + transit:                          "the protocol leaves out app/main.1, which is alive at the cut",
		strings.Replace(both, "]", `,{"number":9}]`, 1) + transit:                "the protocol reports goroutine number 9, which the trace lacks",
	} {
		s, err := first(t, crossing(t, report))
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(s.Problems, "; "); got != want {
			t.Errorf("%s:\ngot  %q\nwant %q", report, got, want)
		}
		if flagged := strings.Contains(string(snapshotreport.Row(s)), "WRONG"); flagged != (want != "") {
			t.Errorf("%s: its row is %s", report, snapshotreport.Row(s))
		}
	}
}

// The cut finds main.1 in a logger and main.2 waiting in a library, whose own goroutine has left a message in transit.
func TestLibrariesAreFolded(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	own, get := p.Site(9, "jobs", "<-jobs"), p.Call(7, "client", "http.Get")
	logs, waits, background := p.Library(p.Call(8, "till", "log.Print"), "log", "mu"), p.Library(get, "net/http", "reply"), p.Background(get, "net/http", "reply")
	till, client := p.Main.At(own).Go().At(logs), p.Main.Go().At(waits)
	reply, reader := client.Make(1), client.Go().At(background)
	client.Block(historytest.Want(trace.Recv, reply))
	reader.Do(trace.Send, reply)
	mutex := till.Touch(trace.ClassMutex)
	till.Do(trace.Lock, mutex)
	till.Log(trace.Record{Kind: trace.Unlock, Color: 1}, mutex)
	till.At(own).Note(trace.Record{Kind: trace.Variables, Color: 1, Payload: []byte(`{"cash":5}`)})
	note(p.Main, 1, fmt.Sprintf(`"goroutines":[{"number":1,"cut":3},{"number":2,"cut":2},{"number":4,"cut":2},
		{"number":3,"cut":3,"blocked":true,"site":%d,"earlier":{"site":%d,"vars":{"n":1}}}],"transit":[{"goroutine":4,"seq":1,"object":1}]`, waits, own))
	s, err := first(t, p)
	if err != nil || len(s.Problems) > 0 || len(s.Goroutines) != 3 || len(s.Folded) != 1 || len(s.Transit) != 0 || s.Goroutines[1].Shown != 3 {
		t.Fatalf("got %+v, %v", s, err)
	}
	got := string(snapshotreport.JSON(s))
	for _, want := range []string{`main.go:9","state":"ready","vars":{"cash":5}}`, `main.go:7","state":"blocked"`, `"callee":"http.Get","vars":null,"earlier":{"pos":`} {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}

func TestInconsistentCut(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	jobs, worker := p.Main.Make(1), p.Main.Go()
	worker.Do(trace.Recv, jobs, p.Main.Log(trace.Record{Kind: trace.Send, Color: 1}, jobs))
	note(p.Main, 1, `"goroutines":[{"number":1,"cut":3},{"number":2,"cut":2}]`)
	s, err := first(t, p)
	if want := []string{"app/main.1@1 is before the cut, and its cause app/main@3 is not"}; err != nil || !slices.Equal(s.Problems, want) {
		t.Errorf("got %v, %v", s, err)
	}
}

func TestUninstrumentedReceiverIsExcused(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	p.Main.Log(trace.Record{Kind: trace.Send, Flags: trace.Foreign}, p.Main.Make(0))
	note(p.Main, 1, `"goroutines":[{"number":1,"cut":3}]`)
	if s, err := first(t, p); err != nil || len(s.Problems) > 0 {
		t.Errorf("got %v, %v", s, err)
	}
}

func TestUnreadableNote(t *testing.T) {
	if _, err := first(t, crossing(t, `"goroutines":[`)); err == nil || !strings.Contains(err.Error(), "cannot read snapshot 1") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkSnapshots reads runs in which a goroutine starts and ends for every snapshot. Each should take as long.
func BenchmarkSnapshots(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			p := historytest.Start(b, b.TempDir(), "app")
			for i := range count {
				child := p.NewGoroutine()
				p.Main.Log(trace.Record{Kind: trace.Go, Color: uint64(i), Value: int64(child.Number)}, nil)
				child.Log(trace.Record{Kind: trace.Start, Color: uint64(i)}, nil)
				child.Log(trace.Record{Kind: trace.End, Color: uint64(i)}, nil)
				note(p.Main, i+1, fmt.Sprintf(`"goroutines":[{"number":1,"cut":%d}]`, i+2))
			}
			run := historytest.Open(b, p.Path)
			for b.Loop() {
				all, err := snapshots.Open(run)
				if err != nil {
					b.Fatal(err)
				}
				for s, err := range all[0].Snapshots() {
					if err != nil || len(s.Problems) > 0 {
						b.Fatal(s, err)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/snapshot")
		})
	}
}
