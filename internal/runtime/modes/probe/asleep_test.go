package probe

import (
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/monotonic"
	"github.com/ddgen/ddgen/internal/base/stacks"
)

func TestNextTimerSeesAnAfterFunc(t *testing.T) {
	before := monotonic.Now()
	defer time.AfterFunc(time.Minute, func() {}).Stop()
	// Go's own timers may be due sooner, but not in the distant past.
	if next := findNextTimer()(); next < before-int64(time.Minute) || next == 0 || next > monotonic.Now()+int64(time.Minute) {
		t.Errorf("at %d, the next timer is due at %d", before, next)
	}
}

func TestWhatKeepsAProcessAwake(t *testing.T) {
	const tests = "goroutine 1 [chan receive]:\ntesting.runTests()\n\n"
	noteDeadline(time.Now().Add(time.Hour))
	alarm := int64(testDeadline.Load())
	for _, test := range []struct {
		name, dump string
		nextTimer  int64
	}{
		{"a timer before the alarm", tests, alarm - 1},
		{"a later timer once the tests are over", "goroutine 1 [chan receive]:\nmain.main()\n", alarm + 1},
		{"a sleep", tests + "goroutine 2 [sleep] {a: b}:\ntime.Sleep()\n", alarm},
		{"I/O", tests + "goroutine 2 [IO wait]:\nnet.Accept()\n", alarm},
		{"signals", tests + "goroutine 2 [syscall]:\nos/signal.signal_recv()\n", alarm},
		{"an unknown state", tests + "goroutine 2 [dreaming]:\nmain.f()\n", alarm},
		{"an unknown heading", tests + "goroutine 2 (select):\nmain.f()\n", alarm},
	} {
		p := &probe{nextTimer: func() int64 { return test.nextTimer }}
		if p.allAsleep(stacks.Parse(test.dump)) {
			t.Errorf("all are asleep in spite of %s", test.name)
		}
	}
}
