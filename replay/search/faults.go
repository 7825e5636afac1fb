package search

import (
	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// Disturb returns the fault that strikes a dial, a write or a read, or 0. point names that as in a [Choice], whose Value is the fault.
// It depends on nothing but the plan, so that any goroutine may ask, and other choices do not move the faults.
//
//go:norace
func (p *Plan) Disturb(point uint64, possible netfault.Set) netfault.Fault {
	for _, choice := range p.Forced {
		if fault := netfault.Fault(choice.Value); choice.Point == point && possible.Has(fault.Kind()) {
			return fault
		}
	}
	random := wire.Mix(p.Seed, point)
	if p.Faults&possible == 0 || fraction(random) >= p.FaultRate {
		return 0
	}
	kind := (p.Faults & possible).Pick(wire.Mix(random, 1) >> 8)
	for tries := range uint64(16) {
		if fault := netfault.New(kind, uint32(wire.Mix(random, 2+tries)>>32)); p.LongestFault == 0 || fault.Duration() <= p.LongestFault {
			return fault
		}
	}
	return 0
}

// fraction turns a hash into a number from 0 to below 1.
func fraction(hash uint64) float64 {
	return float64(wire.Mix(hash, 0x2545F4914F6CDD1D)>>11) / (1 << 53)
}
