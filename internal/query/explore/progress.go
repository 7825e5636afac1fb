package explore

import (
	"fmt"
	"io"
	"time"

	"github.com/ddgen/ddgen/internal/history/display"
)

// ShowProgress returns a value for [Options.Progress] that keeps one changing line on a terminal,
// and writes a line now and then to a log. The caller calls hide when the search has ended.
func ShowProgress(out io.Writer) (show func(Progress), hide func()) {
	const terminalDelay, logInterval = 200 * time.Millisecond, 15 * time.Second
	status, terminal := display.NewStatusLine(out), display.IsTerminal(out)
	began, logged := time.Now(), time.Now()
	return func(p Progress) {
		text := func() string {
			line := fmt.Sprintf("ddgen: %s in %v, %s", display.Count(p.Runs, "schedule"), time.Since(began).Round(time.Second), display.Count(p.Findings, "finding"))
			if p.Shrinking {
				line += "; shrinking"
			}
			return line
		}
		status.Show(terminalDelay, text)
		if !terminal && time.Since(logged) >= logInterval {
			logged = time.Now()
			fmt.Fprintln(out, text())
		}
	}, status.Hide
}
