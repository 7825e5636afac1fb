package summary

import (
	"fmt"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

func (c *counts) addLogging(e *history.Event) {
	switch e.Logging {
	case history.Logged:
		c.logged++
	case history.Withheld:
		c.withheld++
	}
}

// epochs returns the most that a process has. Each counts its own.
func (s *Summary) epochs() (most uint64) {
	for _, p := range s.run.Processes {
		most = max(most, p.Trace.Epochs())
	}
	return most
}

// loggingJSON is the part of a process's JSON that is about epochs and logging.
type loggingJSON struct {
	Policy  string `json:"policy,omitempty"`
	Epochs  uint64 `json:"epochs"`
	Logged  uint64 `json:"logged"`
	Horizon uint64 `json:"horizon,omitempty"`
}

func (s *Summary) loggingOf(p *history.Process) loggingJSON {
	return loggingJSON{p.Trace.Header.Policy, p.Trace.Epochs(), s.processes[p].logged, p.Trace.Horizon}
}

// horizons says which processes have dropped epochs.
func (p *page) horizons() {
	for _, process := range p.run.Processes {
		if file := process.Trace; file.Horizon != 0 {
			p.printf("  %s dropped its oldest epochs to stay within %s: what follows is from epoch %d on, and it cannot be replayed from its start\n",
				process.ID, display.Count(file.Header.MaxSize, "byte"), file.Horizon)
		}
	}
}

// logging gives the share logged of each process that has anything to say of it.
func (p *page) logging() {
	var processes []*history.Process
	for _, process := range p.run.Processes {
		if c := p.processes[process]; process.Trace.Epochs() > 1 || c.logged+c.withheld > 0 {
			processes = append(processes, process)
		}
	}
	section(p, cells("logging", "policy", "epochs", "logged", "withheld"), processes, func(process *history.Process) string {
		c := p.processes[process]
		return cells(process.ID, display.Clean(process.Trace.Header.Policy), display.Number(process.Trace.Epochs()),
			share(c.logged, c.messages), share(c.withheld, c.messages))
	})
}

func share(count, messages uint64) string {
	if count == 0 || messages == 0 {
		return display.Number(count)
	}
	percent := 100 * float64(count) / float64(max(messages, count))
	if percent < 0.01 {
		return display.Number(count) + " (<0.01%)"
	}
	return fmt.Sprintf("%s (%.2f%%)", display.Number(count), percent)
}
