package replayer

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/ops/outside"
	"github.com/ddgen/ddgen/internal/runtime/ops/syncs"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/internal/testenv/gatetest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

var (
	here      = site.Site{Package: "main", Function: "main", File: "main.go", Line: 1, Ordinal: 1}.Encode()
	elsewhere = site.Site{Package: "main", Function: "main", File: "main.go", Line: 2, Ordinal: 2}.Encode()
)

const workers = 4

// A program reads an input, and has its workers take a lock in turn.
type program struct {
	input   int64
	inputAt site.Text
	extra   int // added to its wait group's count
	// inReverse makes the last worker lock first, through channels that are not recorded.
	inReverse bool

	got   int64
	order []int
}

func (p *program) main() {
	gate.BeginMain()
	p.got = outside.Number(p.inputAt, trace.Input, p.input)
	var mutex sync.Mutex
	var recorded, ended sync.WaitGroup
	syncs.Add(here, &recorded, workers+p.extra)
	turns := make([]chan struct{}, workers+1)
	for i := range turns {
		turns[i] = make(chan struct{})
	}
	close(turns[workers])
	for i := range workers {
		child := gate.Spawn(here)
		ended.Go(func() {
			child.Run(func() {
				if p.inReverse {
					<-turns[i+1]
				}
				syncs.Mutex(&mutex).Lock(here)
				p.order = append(p.order, i)
				syncs.Mutex(&mutex).Unlock(here)
				close(turns[i])
				syncs.Add(here, &recorded, -1)
			})
		})
	}
	syncs.Wait(here, &recorded)
	ended.Wait()
	gate.End(gate.Current(here), here, false)
}

// start runs p on a goroutine of its own, and returns a channel that is closed when it has ended.
func (p *program) start() <-chan struct{} {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		p.main()
	}()
	return ended
}

// recording is made only once, because a process defines each site in one trace only.
var recording []byte

func record(t *testing.T) []byte {
	if recording != nil {
		return recording
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "recorded.trace"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	output, err := recorder.Create(file, []string{"arg=test"}, func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	goroutine.RecordTo(output)
	defer goroutine.RecordTo(nil)
	<-(&program{input: 7, inputAt: here, inReverse: true}).start()
	recording, err = os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return recording
}

// install puts the process under a replayer that has no watchdog. The channel is closed where that would end the process.
func install(t *testing.T, more gate.Hooks) (*Replayer, <-chan struct{}) {
	path := filepath.Join(t.TempDir(), "app.trace")
	if err := os.WriteFile(path, record(t), 0o600); err != nil {
		t.Fatal(err)
	}
	hooks := New(job.Replay{Trace: path}, path+".result")
	hooks.Start = nil
	r, exited := hooks.Controller.(*Replayer), make(chan struct{})
	r.exit = func(int) {
		close(exited)
		select {}
	}
	t.Cleanup(func() { r.file.Close() })
	hooks.Add(more)
	gatetest.Install(t, hooks)
	return r, exited
}

func resultOf(t *testing.T, r *Replayer) job.Result {
	t.Helper()
	text, err := os.ReadFile(r.resultFile)
	if err != nil {
		t.Fatal(err)
	}
	result, err := job.ParseResult(text)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestReplayRepeatsInputsAndOrder(t *testing.T) {
	r, exited := install(t, gate.Hooks{})
	p := &program{input: 8, inputAt: here}
	select {
	case <-p.start():
	case <-exited:
	}
	if result := resultOf(t, r); result.Outcome != job.Complete {
		t.Fatalf("the result is %+v", result)
	}
	if p.got != 7 || !slices.Equal(p.order, []int{3, 2, 1, 0}) {
		t.Errorf("the program read %d, and its workers locked in the order %v", p.got, p.order)
	}
}

func TestDivergenceIsReportedWithItsPlace(t *testing.T) {
	for name, test := range map[string]struct {
		program program
		why     string
		want    job.Place
	}{
		"another site": {
			program{inputAt: elsewhere}, "",
			job.Place{Goroutine: 1, Seq: 1, State: replay.Running, Kind: trace.Input, Site: elsewhere},
		},
		"another result": {
			program{inputAt: here, extra: 1}, "its delta was 4, and is now 5",
			job.Place{Goroutine: 1, Seq: 2, State: replay.Operating, Kind: trace.Add, Site: here},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, exited := install(t, gate.Hooks{})
			select {
			case <-test.program.start():
			case <-exited:
			}
			got := resultOf(t, r)
			if got.Outcome != job.Diverged || got.Why != test.why || !slices.Equal(got.Places, []job.Place{test.want}) {
				t.Errorf("got %+v, want %q at %+v", got, test.why, test.want)
			}
		})
	}
}

// Go notices a deadlock only if no timer is running. But a debugger may branch, and the program then needs its timers.
func TestReplayOfADeadlockStopsTimersUnlessItMayBranch(t *testing.T) {
	for name, clock := range map[string]gate.Clock{"alone": nil, "under a debugger": struct{ gate.Clock }{}} {
		t.Run(name, func(t *testing.T) {
			r, _ := install(t, gate.Hooks{Clock: clock})
			r.Script().Ending = replay.Deadlocked
			timer := time.NewTimer(time.Hour)
			r.addTimer(timer)
			<-(&program{inputAt: here}).start()
			r.check()
			if running := timer.Stop(); running != (clock != nil) {
				t.Errorf("the timer is still running: %t", running)
			}
		})
	}
}
