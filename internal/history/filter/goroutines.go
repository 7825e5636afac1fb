package filter

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
)

// Goroutines returns those of run that answer to a word, as in [Filter.Goroutines]. There is at least one.
func Goroutines(run *history.Run, word string) ([]*history.Goroutine, error) {
	named, err := lookUp("goroutine", []string{word}, goroutineNames(run))
	return slices.DeleteFunc(slices.Clone(run.Goroutines), func(g *history.Goroutine) bool { return !named[g] }), err
}
