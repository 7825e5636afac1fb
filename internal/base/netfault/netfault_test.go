package netfault

import (
	"testing"
	"time"
)

// A trace holds faults as numbers, so these must never change.
func TestFaultsAsStored(t *testing.T) {
	for number, want := range map[Fault]string{
		0x01: "short read", 0x02: "delay of 100µs", 0xffff02: "delay of 300ms", 0x03: "refused", 0x04: "reset",
		0x05: "stall of 50ms", 0x06: "lost answer", 0x800007: "partition of 1.7s", 0xffff08: "one-way partition of 1m0s", 0x09: "fault",
	} {
		if got := number.String(); got != want {
			t.Errorf("%#x is %q, want %q", uint64(number), got, want)
		}
	}
}

func TestPickKeepsToTheSet(t *testing.T) {
	var picked Set
	for random := range uint64(100) {
		fault := New(Failures.Pick(random), uint32(random*2654435761))
		picked |= 1 << fault.Kind()
		if fault.Among(3) > 2 || fault.Duration() > time.Minute {
			t.Errorf("%v is out of bounds", fault)
		}
	}
	if picked != Failures || Set(0).Pick(7) != 0 {
		t.Errorf("picked %b", picked)
	}
}
