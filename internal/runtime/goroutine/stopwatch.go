package goroutine

// A stopwatch tells the time to a goroutine that asks very often. For a few microseconds after
// each reading of Go's clock, it counts on from there by the processor's ticks, at a third of the cost.
//
// It trusts the ticks with little: their rate is measured afresh over the stretch before,
// and a count that runs backwards or jumps only makes it read the clock.
type stopwatch struct {
	ticks uint64 // at the latest reading, or 0 if that has no ticks to go with it
	time  int64  // of that reading
	rate  int64  // nanoseconds to 1<<rateShift ticks, or 0 if that is not known
	told  int64
}

const (
	rateShift = 16
	// stretch is how many ticks a reading lasts, and the least over which their rate is measured.
	stretch = 1 << 16
	// slack is the most ticks that may pass during a reading.
	slack = 1 << 9
	// often is the most nanoseconds between two questions of a goroutine that the ticks are used for.
	often = 2_000
)

// now is [Now] to within about 0.2 µs. It never runs backwards.
//
//go:norace
func (s *stopwatch) now() int64 {
	if s.rate != 0 {
		if passed := ticks() - s.ticks; passed < stretch {
			s.told = max(s.told, s.time+int64(passed)*s.rate>>rateShift)
			return s.told
		}
	}
	return s.read()
}

//go:norace
func (s *stopwatch) read() int64 {
	now := Now()
	if !hasTicks || now-s.told > often {
		s.ticks, s.rate = 0, 0
	} else if before := ticks(); s.ticks == 0 || before-s.ticks >= stretch {
		now = Now()
		after, rate := ticks(), int64(0)
		if after-before > slack {
			after = 0
		} else if passed := after - s.ticks; s.ticks != 0 && passed < 4*stretch {
			rate = (now - s.time) << rateShift / int64(passed)
		}
		s.ticks, s.time, s.rate = after, now, rate
	}
	s.told = max(s.told, now)
	return s.told
}
