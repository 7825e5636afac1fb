package findings_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// attendedTest is the dump of a test binary in which uninstrumented code waits for I/O.
const attendedTest = "goroutine 4 [chan receive]:\ntesting.(*T).Run()\n\ngoroutine 6 [IO wait]:\nos.Read()\n"

func TestACycleInTheTraceIsNoProof(t *testing.T) {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app.test")
	left, right, other := p.Main.Touch(trace.ClassMutex), p.Main.Touch(trace.ClassMutex), p.Main.Go()
	p.Main.Do(trace.Lock, left)
	other.Do(trace.Lock, right)
	wait(other, trace.Lock, left)
	wait(p.Main, trace.Lock, right)
	run := historytest.Open(t, dir)
	hang, err := new(findings.HangFinder).Find(run, stacks.Parse(attendedTest))
	if err != nil || hang == nil || hang.Proved {
		t.Errorf("got %+v, %v", hang, err)
	}
	unreadable := stacks.Parse(attendedTest + "\ngoroutine 7 <new>:\n")
	hang, err = new(findings.HangFinder).Find(run, unreadable)
	if err != nil || hang != nil || findings.MayHang(unreadable) {
		t.Errorf("of a dump that cannot be read, got %+v, %v", hang, err)
	}
}
