package goroutine

import "testing"

func TestStopwatchKeepsToTheClock(t *testing.T) {
	const tolerance = 2_000 // far less than a stretch, and more than any reading should be out
	var s stopwatch
	var last int64
	for range 200_000 {
		before, told, after := Now(), s.now(), Now()
		if told < last || told < before-tolerance || told > after+tolerance {
			t.Fatalf("it tells %d after %d, between %d and %d", told, last, before, after)
		}
		last = told
	}
}

func TestStopwatchDistrustsTicksThatJump(t *testing.T) {
	for _, jump := range []uint64{1 << 40, ^uint64(1 << 40)} {
		s := stopwatch{ticks: ticks() + jump, time: 1 << 60, rate: 1 << rateShift}
		if before, told, after := Now(), s.now(), Now(); told < before || told > after {
			t.Errorf("it tells %d between %d and %d", told, before, after)
		}
	}
}
