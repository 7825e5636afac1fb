package rerun

import (
	"fmt"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

// Consent is what the user allows a replay. The zero value allows a hermetic one of their own recording. [Program] checks it.
type Consent struct {
	Trust bool // the program may be run even if the user did not record it
	Live  bool // it really reads and writes files and starts children, and the recording does not answer for those
}

// Mode names the sort of replay. What one leaves beside a trace must serve only replays of the same mode.
func (c Consent) Mode() string {
	if c.Live {
		return "live"
	}
	return "hermetic"
}

func checkClosed(process *history.Process) error {
	why := process.Trace.Unclosed()
	if why == "" {
		return nil
	}
	return fmt.Errorf("%s cannot be replayed from its recording alone: %s; add --live to let it really read and write files and start children again",
		display.Clean(process.ID), display.Clean(why))
}

// IsUnclosed reports whether only a live replay can repeat a process.
func IsUnclosed(process *history.Process) bool { return process.Trace.Unclosed() != "" }

// NeedsLive reports whether ddgen replay refuses a run without --live, if no process is named.
func NeedsLive(run *history.Run) bool {
	processes, err := Choose(run, "")
	if err != nil {
		processes = run.Processes
	}
	return slices.ContainsFunc(processes, IsUnclosed)
}

// Command returns the command line that replays the run with that name.
func Command(name string, live bool) string {
	if live {
		return "ddgen replay --live " + display.ShellWord(name)
	}
	return "ddgen replay " + display.ShellWord(name)
}
