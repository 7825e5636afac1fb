package search

import (
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/netfault"
)

func TestDisturb(t *testing.T) {
	const possible netfault.Set = 1<<netfault.Stall | 1<<netfault.Reset | 1<<netfault.Delay
	plan := Plan{Seed: 1, Faults: netfault.Failures, FaultRate: 0.1, LongestFault: time.Second}
	var forced Plan
	for point := range uint64(2000) {
		if fault := plan.Disturb(point, possible); fault != 0 {
			forced.Forced = append(forced.Forced, Choice{point, uint64(fault)})
			if !(possible & plan.Faults).Has(fault.Kind()) || fault.Duration() > time.Second {
				t.Errorf("it drew %v", fault)
			}
		}
	}
	if count := len(forced.Forced); count < 150 || count > 250 {
		t.Errorf("it drew %d faults", count)
	}
	for point := range uint64(2000) {
		if forced.Disturb(point, possible) != plan.Disturb(point, possible) || forced.Disturb(point, 1<<netfault.ShortRead) != 0 {
			t.Fatalf("forcing the faults gives another at %d", point)
		}
	}
}
