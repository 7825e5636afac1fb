package race

import (
	"testing"
	"time"
)

func TestAThreadYieldsOnlyUnderPressureAndWhileThatIsQuick(t *testing.T) {
	const ms = uint64(time.Millisecond)
	var p yieldPolicy
	now := ms
	for range 10 * hotPauses {
		now += ms
		if p.mayYield(now) {
			t.Fatal("a process that pauses once in a millisecond yields")
		}
	}
	for range hotPauses {
		p.mayYield(now)
	}
	p.yielded(now, now+2000)
	if !p.mayYield(now + ms) {
		t.Error("a hot process whose yields are quick does not yield")
	}
	p.yielded(now, now+10*ms)
	if p.mayYield(now+500*ms) || !p.mayYield(now+520*ms) {
		t.Error("a yield of 10 ms is not followed by half a second without")
	}
}
