package groupquery

import (
	"fmt"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/predicate"
)

// maxTests bounds the number of groups times the number of goroutines that a predicate depends on, which is about a minute's work.
const maxTests = 2_000_000_000

// KeepWhere narrows the chosen groups to those at whose end p holds.
// If it cannot tell for some, it leaves them out, warns through options.Note, and reports false.
func (s *Selection) KeepWhere(p *predicate.Predicate, options predicate.Options) (settled bool, err error) {
	bound, err := p.Bind(s.Partition.Graph.Run, options)
	if err != nil {
		return false, err
	}
	var count uint64
	for range s.Groups() {
		count++
	}
	if count*uint64(bound.Width()) > maxTests {
		return false, fmt.Errorf("--where: the predicate depends on %s, too many to test at each of %s; name fewer, choose groups with a filter, or use ddgen find",
			display.Count(bound.Width(), "goroutine"), display.Count(count, "group"))
	}
	holds, unknown := make([]bool, s.Partition.Len()), 0
	for g, end := range s.Partition.Ends() {
		if s.Chosen != nil && !s.Chosen[g] {
			continue
		}
		verdict, err := bound.At(func(goroutine *history.Goroutine) uint64 { return end.Count(uint64(goroutine.Index)) })
		if err != nil {
			return false, err
		}
		holds[g] = verdict == predicate.Yes
		if verdict == predicate.Unknown {
			unknown++
		}
	}
	s.Chosen = holds
	if unknown > 0 && options.Note != nil {
		options.Note("warning: left out %s for which the predicate is unknown: %s", display.Count(unknown, "group"), display.Clean(bound.WhyUnknown()))
	}
	return unknown == 0, nil
}
