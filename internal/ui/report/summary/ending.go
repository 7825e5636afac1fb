package summary

import "github.com/ddgen/ddgen/internal/history"

// Ending says how p ended, in words that follow its name, and whether that was a success.
func Ending(p *history.Process) (words string, succeeded bool) {
	o := outcomeOf(p)
	return o.String(), o.succeeded()
}
