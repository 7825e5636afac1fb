package findings_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/findings"
	"github.com/ddgen/ddgen/internal/history/historytest"
	"github.com/ddgen/ddgen/internal/runtime/stacks"
	"github.com/ddgen/ddgen/logging/trace"
)

// attendedTest is the dump of a test binary in which uninstrumented code waits for I/O.
const attendedTest = "goroutine 4 [chan receive]:\ntesting.(*T).Run()\n\ngoroutine 6 [IO wait]:\nos.Read()\n"

func TestAMutexLockedTwiceMayBeASignal(t *testing.T) {
	for _, sameLine := range []bool{false, true} {
		dir := t.TempDir()
		p := historytest.Start(t, dir, "app.test")
		mu := p.Main.Touch(trace.ClassMutex)
		p.Main.At(p.Site(1, "mu", "mu.Lock()")).Do(trace.Lock, mu)
		if !sameLine {
			p.Main.At(p.Site(2, "mu", "mu.Lock()"))
		}
		wait(p.Main, trace.Lock, mu)
		hang, err := findings.FindHang(historytest.Open(t, dir), stacks.Parse(attendedTest))
		if err != nil || hang == nil || hang.Certain != sameLine {
			t.Errorf("on the same line: %v: got %+v, %v", sameLine, hang, err)
		}
	}
}

func TestACycleIsCertainOnlyIfNoOutsiderCanBreakIt(t *testing.T) {
	for _, throughChannel := range []bool{false, true} {
		dir := t.TempDir()
		p := historytest.Start(t, dir, "app.test")
		left, right, c := p.Main.Touch(trace.ClassMutex), p.Main.Touch(trace.ClassMutex), p.Main.Make(0)
		other := p.Main.Go()
		p.Main.Do(trace.Lock, left)
		other.Do(trace.Lock, right)
		other.Hand(c, p.Main)
		wait(other, trace.Lock, left)
		if throughChannel {
			wait(p.Main, trace.Recv, c)
		} else {
			wait(p.Main, trace.Lock, right)
		}
		hang, err := findings.FindHang(historytest.Open(t, dir), stacks.Parse(attendedTest))
		if err != nil || hang == nil || !hang.Locked || !hang.Attended || hang.Certain == throughChannel {
			t.Errorf("through a channel: %v: got %+v, %v", throughChannel, hang, err)
		}
	}
}
