package timing

import (
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/monotonic"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/testenv/gatetest"
)

// Go would let a thread sleep until such a timer was due, and miss a deadlock meanwhile.
func TestRecordedCallbackIsNeverParked(t *testing.T) {
	parked := time.AfterFunc(never, func() {})
	defer parked.Stop()
	findSetting(parked)
	made := 0
	gatetest.Install(t, gate.Hooks{TimerMade: func(real *time.Timer) {
		made++
		var looked timer
		looked.goVirtual(real)
		if looked.setting().isParked(monotonic.Now()) {
			t.Error("the timer is parked, though nothing controls the program")
		}
	}})
	fired := make(chan struct{})
	gatetest.Run(func() { AfterFunc("", 0, func() { close(fired) }) })
	<-fired
	if made != 1 {
		t.Errorf("the hook saw %d timers", made)
	}
}
