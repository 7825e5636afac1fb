package main

import (
	"fmt"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/predicate"
	"github.com/ddgen/ddgen/internal/ui/report/groupreport"
)

// maxLooks bounds the groups times the goroutines that --where looks at, which is about a minute's work.
const maxLooks = 2_000_000_000

// keepWhere narrows the page to the groups at whose end p holds. If it cannot tell for some, it says so and returns statusUnknown.
func (q *groupQuery) keepWhere(page *groupreport.Page, p *predicate.Predicate) (exitStatus, error) {
	note := noteTo(q.command)
	bound, err := p.Bind(page.Partition.Graph.Run, predicate.Options{NoReplay: q.noReplay, Note: note})
	if err != nil {
		return 0, err
	}
	var count uint64
	for range page.Groups() {
		count++
	}
	if count*uint64(bound.Width()) > maxLooks {
		return 0, fmt.Errorf("--where: the predicate depends on %s, too many to test at each of %s; name fewer, choose groups with a filter, or use ddgen find",
			display.Count(bound.Width(), "goroutine"), display.Count(count, "group"))
	}
	holds, unknown := make([]bool, page.Partition.Len()), 0
	for g, end := range page.Partition.Ends() {
		if page.Chosen != nil && !page.Chosen[g] {
			continue
		}
		verdict, err := bound.At(func(goroutine *history.Goroutine) uint64 { return end.Count(uint64(goroutine.Index)) })
		if err != nil {
			return 0, err
		}
		holds[g] = verdict == predicate.Yes
		if verdict == predicate.Unknown {
			unknown++
		}
	}
	page.Chosen = holds
	if unknown == 0 {
		return 0, nil
	}
	note("warning: left out %s for which the predicate is unknown: %s", display.Count(unknown, "group"), display.Clean(bound.Doubt()))
	return statusUnknown, nil
}
