package filter

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
)

// Event finds the event that a user names as GOROUTINE@SEQ. The goroutine is an
// id, or a function or test that only one goroutine has. SEQ may be "last".
func Event(run *history.Run, name string) (*history.Goroutine, uint64, error) {
	at := strings.LastIndexByte(name, '@')
	seq, err := strconv.ParseUint(name[at+1:], 10, 64)
	last := name[at+1:] == "last"
	if at <= 0 || err != nil && !last {
		return nil, 0, fmt.Errorf("%q is not an event; name one as 'ddgen events' does, such as main.2@7 or main@last", name)
	}
	g, err := Goroutine(run, name[:at])
	switch {
	case err != nil:
		return nil, 0, err
	case g.Events == 0:
		return nil, 0, fmt.Errorf("no event %s: that goroutine has none", name)
	case last:
		seq = g.Events - 1
	case seq >= g.Events:
		return nil, 0, fmt.Errorf("no event %s: that goroutine's last is %s@%d", name, name[:at], g.Events-1)
	}
	return g, seq, nil
}

// Goroutine finds the one goroutine that has that id, or else that function or test.
func Goroutine(run *history.Run, name string) (*history.Goroutine, error) {
	all, err := Goroutines(run, name)
	if err != nil {
		return nil, err
	}
	byID := slices.DeleteFunc(slices.Clone(all), func(g *history.Goroutine) bool { return g.ID() != name && g.Process.Local(g.ID()) != name })
	if len(byID) > 0 {
		all = byID
	}
	if len(all) > 1 {
		return nil, fmt.Errorf("%d goroutines answer to %q; name one by its id, such as %s or %s", len(all), name, all[0].ID(), all[1].ID())
	}
	return all[0], nil
}

// Goroutines returns those of run that answer to a word, as in [Filter.Goroutines]. There is at least one.
func Goroutines(run *history.Run, word string) ([]*history.Goroutine, error) {
	parts, err := lookUp("goroutine", []string{word}, goroutineNames(run, false), goroutineNames(run, true))
	named := map[*history.Goroutine]bool{}
	for part := range parts {
		named[part.goroutine] = true
	}
	return slices.DeleteFunc(slices.Clone(run.Goroutines), func(g *history.Goroutine) bool { return !named[g] }), err
}

// Suggest says which of names are near a word that is none of them, as in "did you mean jobs?".
func Suggest(word string, names []string) string {
	return suggest(word, catalogOf(names, func(name string) []string { return []string{name} }))
}
