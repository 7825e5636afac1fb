package cuts

import (
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/history/filter"
)

// wallTime returns the events before a time. A timeline puts no effect before its cause, so they are consistent.
func (r *Resolver) wallTime(text string) (Cut, error) {
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return nil, fmt.Errorf("%q is not a time since the run began, such as 1.5ms or 2s, or write lamport:N for logical time", text)
	}
	if r.timeline == nil {
		r.timeline, err = eventgraph.LoadTimeline(r.Run, nil)
		if err != nil {
			return nil, err
		}
		if r.Graph == nil {
			r.Graph = r.timeline.Graph
		}
	}
	cut := Cut{}
	for _, g := range r.Run.Goroutines {
		lane := r.timeline.Lane(g)
		if before := sort.Search(len(lane), func(i int) bool { return r.timeline.Time(lane[i]) >= limit }); before > 0 {
			cut[g] = r.timeline.Seq(lane[before-1]) + 1
		}
	}
	return cut, nil
}

// logicalTime returns the events below a Lamport time, less any that follow another process's event that is not.
func (r *Resolver) logicalTime(text string) (Cut, error) {
	limit, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("%q is not a Lamport time, which is a whole number", text)
	}
	cut, stopped := Cut{}, make([]bool, len(r.Run.Goroutines))
	for e, err := range r.Run.Walk(history.Options{}).Events() {
		if err != nil {
			return nil, err
		}
		if i := e.Goroutine.Index; stopped[i] || uint64(e.Lamport) >= limit || cut.missingCause(e).Exists() {
			stopped[i] = true
		} else {
			cut[e.Goroutine] = e.Seq + 1
		}
	}
	return cut, nil
}

// A test's name may hold commas and equal signs, so a count ends only at both.
var firstCount = regexp.MustCompile(`^(.+?)=([0-9]+)(?:,|$)`)

// counted reads GOROUTINE=COUNT,….
func (r *Resolver) counted(text string) (Cut, error) {
	cut := Cut{}
	for text != "" {
		parts := firstCount.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("%q is not a goroutine and a count of its events, as in main=5,main.1=2", text)
		}
		g, err := filter.Goroutine(r.Run, parts[1])
		if err != nil {
			return nil, err
		}
		if _, again := cut[g]; again {
			return nil, fmt.Errorf("the cut has two counts for %s", g.ID())
		}
		cut[g], err = strconv.ParseUint(parts[2], 10, 64)
		if err != nil {
			return nil, fmt.Errorf("the count %s is too large", parts[2])
		}
		text = text[len(parts[0]):]
	}
	return cut, Check(r.Run, cut)
}
