package explore

import (
	"time"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/schedule"
)

// Files, children, connections and uninstrumented code go by the real clock, and a program that compares
// them with virtual time may fail for that reason alone. Nothing shows that it does. So a failure
// counts only if it also comes under the real clock, with the same order of goroutines and timers.

// byRealClock returns config with the real clock, which is waited for as long as a sound run of the target may need.
func (s *explorer) byRealClock(target *Target, config schedule.Config) schedule.Config {
	config.Patient, config.RealTime = true, s.Timeout*3/4
	if target.passes > 0 && !target.realTime {
		// A wait that is far longer than all those of the passing schedules is a sign of the failure, and not its cause.
		config.RealTime = min(config.RealTime, 2*time.Second+4*target.reached)
	}
	return config
}

// byRealClockBriefly is byRealClock for a schedule that did not end, and so would use up any wait.
func (s *explorer) byRealClockBriefly(target *Target, config schedule.Config) schedule.Config {
	config = s.byRealClock(target, config)
	if !target.realTime {
		config.RealTime = min(config.RealTime, s.Timeout/4)
	}
	return config
}

// needsRealClock puts the rest of a target's schedules under the real clock. sound is one that has ended there.
func (t *Target) needsRealClock(sound *trial) {
	t.realTime, t.longest = true, max(t.longest, sound.took)
}

// mayHaveOutrunChild reports whether a trial's failure may only come from a wait for a child that was too long to make.
// A schedule that passes without the waits shows that the test does not need them. A race needs no time.
func (t *trial) mayHaveOutrunChild(kind findings.Kind) bool {
	return t.journal.Marks[schedule.OmittedChildWait] && t.abandoned == "" && t.target.passes == 0 && kind != Race
}

// mayBeMisled reports whether virtual time may have decided how a trial went.
func (t *trial) mayBeMisled() bool { return t.summary.timed && t.config.RealTime == 0 }
