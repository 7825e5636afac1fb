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
func (r *Resolver) wallTime(text string) (history.Cut, error) {
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return nil, fmt.Errorf("%q is not a time since the run began, such as 1.5ms or 2s, or write lamport:N for logical time", text)
	}
	if r.timeline == nil {
		r.timeline, err = eventgraph.LoadTimeline(r.Run)
		if err != nil {
			return nil, err
		}
		if r.Graph == nil {
			r.Graph = r.timeline.Graph
		}
	}
	cut := r.Run.Start()
	for g := range cut {
		events := r.timeline.Events(g)
		if before := sort.Search(len(events), func(i int) bool { return r.timeline.Time(events[i]) >= limit }); before > 0 {
			cut[g] = r.timeline.Seq(events[before-1]) + 1
		}
	}
	return cut, nil
}

// logicalTime returns the events below a Lamport time, less any that follow another process's event that is not.
func (r *Resolver) logicalTime(text string) (history.Cut, error) {
	limit, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("%q is not a Lamport time, which is a whole number", text)
	}
	cut, stopped := r.Run.Start(), make([]bool, len(r.Run.Goroutines))
	for e, err := range r.Run.Walk(history.Options{}).Events() {
		if err != nil {
			return nil, err
		}
		if i := e.Goroutine.Index; stopped[i] || uint64(e.Lamport) >= limit || missingCause(cut, e).Exists() {
			stopped[i] = true
		} else {
			cut[i] = e.Seq + 1
		}
	}
	return cut, nil
}

// A test's name may hold commas and equal signs, so a count ends only at both.
var firstCount = regexp.MustCompile(`^(.+?)=([0-9]+)(?:,|$)`)

// counted reads GOROUTINE=COUNT,….
func (r *Resolver) counted(text string) (history.Cut, error) {
	cut, counted := r.Run.Start(), map[*history.Goroutine]bool{}
	for text != "" {
		parts := firstCount.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("%q is not a goroutine and a count of its events, as in main=5,main.1=2", text)
		}
		g, err := filter.Goroutine(r.Run, parts[1])
		if err != nil {
			return nil, err
		}
		if counted[g] {
			return nil, fmt.Errorf("the cut has two counts for %s", g.ID())
		}
		counted[g] = true
		cut[g.Index], err = strconv.ParseUint(parts[2], 10, 64)
		if err != nil {
			return nil, fmt.Errorf("the count %s is too large", parts[2])
		}
		text = text[len(parts[0]):]
	}
	return cut, Check(r.Run, cut)
}
