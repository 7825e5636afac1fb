package explore

import (
	"fmt"
	"strings"
	"syscall"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

// badEnding returns the finding for a process that did not end with status 0, where its trace shows no fault.
// That is so after SIGTERM, SIGQUIT or SIGKILL, which in a recording are taken for the user's doing. In a search nobody sends those.
func (t *trial) badEnding(run *history.Run) findings.Finding {
	ending := fmt.Sprint("exited with status ", t.exit.Status)
	signal := t.exit.Signal
	if strings.HasPrefix(run.Processes[0].Trace.Crash(), "SIGQUIT") { // Go catches it, prints the stacks and exits with 2
		signal = syscall.SIGQUIT.String()
	}
	if signal != "" {
		ending = "was ended by a signal (" + display.Clean(signal) + ")"
	}
	var last []findings.Witness
	for e, err := range run.Walk(history.Options{}).Events() {
		if err == nil && e.Site.Line != 0 {
			last = append(last[:0], findings.Witness{Goroutine: e.Goroutine, Site: e.Site, Fact: "took the last recorded step"})
		}
	}
	f := findings.New(run, findings.Exit, "the program "+ending, last)
	f.Fingerprint = fingerprint(run, findings.Exit, t.target.Name+" "+ending)
	if t.target.test != "" {
		f.Tests = []string{t.target.test}
	}
	return f
}
