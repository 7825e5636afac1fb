package findings_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/findings"
	"github.com/ddgen/ddgen/internal/history/historytest"
	"github.com/ddgen/ddgen/internal/stacks"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestACycleIsCertainOnlyIfNoOutsiderCanBreakIt(t *testing.T) {
	const dump = "goroutine 4 [chan receive]:\ntesting.(*T).Run()\n\ngoroutine 6 [IO wait]:\nos.Read()\n"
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
		hang, err := findings.FindHang(historytest.Open(t, dir), stacks.Parse(dump))
		if err != nil || hang == nil || !hang.Locked || !hang.Attended || hang.Certain == throughChannel {
			t.Errorf("through a channel: %v: got %+v, %v", throughChannel, hang, err)
		}
	}
}
