package summary

import (
	"fmt"
	"strings"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history"
)

// An outcome is how a process ended.
type outcome struct {
	Outcome string `json:"outcome"`          // exited, crashed, killed or unknown
	Status  *int   `json:"status,omitempty"` // nil if it is unknown, or a signal came first
	Signal  string `json:"signal,omitempty"`
	Crash   string `json:"crash,omitempty"` // what Go printed before the stacks
}

func outcomeOf(p *history.Process) outcome {
	o := outcome{Outcome: "unknown", Status: p.Quit}
	if exit := p.Trace.Exit; exit != nil && exit.Signal != "" {
		o.Status, o.Signal = nil, exit.Signal
	} else if exit != nil {
		o.Status = &exit.Status
	}
	o.Crash = crashMessage(p.Trace.Crash())
	switch {
	case o.Crash != "":
		o.Outcome = "crashed"
	case o.Signal != "":
		o.Outcome = "killed"
	case o.Status != nil:
		o.Outcome = "exited"
	}
	return o
}

// crashMessage returns what comes before the stacks. Go copies a panic's
// message to the crash file, but of a fatal error only the stacks.
func crashMessage(crash string) string {
	dump := stacks.Parse(crash)
	switch {
	case dump.Asleep():
		return "fatal error with no goroutine running, as at a deadlock"
	case dump.Message == "" && len(dump.Goroutines) > 0:
		return "fatal error, whose message Go printed only to stderr"
	}
	message, _, _ := strings.Cut(dump.Message, "\n\n")
	return message
}

func (o outcome) succeeded() bool { return o.Outcome == "exited" && *o.Status == 0 }

func (o outcome) String() string {
	switch {
	case o.Signal != "" && o.Crash != "":
		return "crashed (" + o.Signal + ")"
	case o.Signal != "":
		return "was ended by a signal (" + o.Signal + ")"
	case o.Status != nil:
		return fmt.Sprintf("%s with status %d", o.Outcome, *o.Status)
	case o.Crash != "":
		return "crashed"
	}
	return "is still running, or its end was not recorded"
}

// Ending says how p ended, in words that follow its name, and whether that was a success.
func Ending(p *history.Process) (words string, succeeded bool) {
	o := outcomeOf(p)
	return o.String(), o.succeeded()
}
