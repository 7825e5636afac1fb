package explore

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A timeout is a timer, a context's deadline or a connection's that has ended a wait.
type timeout struct {
	goroutine *history.Goroutine
	site      *trace.Site
	limit     time.Duration
}

// mayHaveForced reports whether the trial has held goroutines up for about as long as a timeout.
func (t *trial) mayHaveForced(timeout timeout) bool { return timeout.limit <= 2*t.journal.Delay }

// forcedTimeout names the longest timeout that the run's delay may have forced, by its length and its package, or is "".
// One that is set for all of a package's operations fails each test that it strikes.
func (v *openTrial) forcedTimeout() string {
	forced := slices.DeleteFunc(timeoutsOf(v.run), func(each timeout) bool { return !v.mayHaveForced(each) || each.limit <= 1 })
	if len(forced) == 0 {
		return ""
	}
	longest := slices.MaxFunc(forced, func(a, b timeout) int { return cmp.Compare(a.limit, b.limit) })
	if strings.HasSuffix(longest.site.File, "_test.go") {
		return history.Position(longest.site)
	}
	return longest.site.Package + " " + longest.limit.Round(time.Millisecond).String()
}

// timeoutsOf returns those of a run, in order. A ticker is none.
func timeoutsOf(run *history.Run) (timeouts []timeout) {
	limits := map[history.Object]time.Duration{}
	var inherited time.Duration // a context with no deadline of its own most likely has that of the latest one with
	for e, err := range run.Walk(history.Options{}).Events() {
		switch {
		case err != nil:
			return timeouts
		case e.Kind == trace.Arm && !e.Has(trace.Periodic):
			limits[e.Object] = max(time.Duration(e.Value), 1) // what is left until a deadline may be nothing
		case e.Kind == trace.Context && len(e.Payload) > 0:
			inherited = cmp.Or(max(time.Duration(e.Value), 0), inherited)
			limits[e.Object] = inherited
		case e.Has(trace.Expired) && (e.Kind == trace.NetError || e.Kind == trace.PipeRead):
			timeouts = append(timeouts, timeout{e.Goroutine, e.Site, 1}) // the trace lacks how long it was
		case e.Kind != trace.Recv && e.Kind != trace.Start && e.Kind != trace.Err:
		case e.Has(trace.Expired) && inherited > 0: // a context that had ended before it was asked for its channel has no object here
			timeouts = append(timeouts, timeout{e.Goroutine, e.Site, cmp.Or(limits[e.Object], inherited)})
		case limits[e.Object] > 0 && e.Object.Class() == trace.ClassTimer:
			timeouts = append(timeouts, timeout{e.Goroutine, e.Site, limits[e.Object]})
		}
	}
	return timeouts
}

// retriesOf returns loops in which one of the failed tests has itself slept again and again, each as one timeout, or the zero one.
// polling is the last in which it has done so many times and for long, and has changed nothing in between.
func retriesOf(run *history.Run, tests []string) (last, polling timeout) {
	const fewest, many, long = 3, 10, 100 * time.Millisecond
	var loop, unchanged retries
	for e, err := range run.Walk(history.Options{}).Events() {
		switch {
		case err != nil || !e.Goroutine.Failed || !slices.Contains(tests, e.Goroutine.Function()):
		case e.Kind == trace.Go || e.Kind == trace.Send || e.Kind == trace.NetWrite || e.Kind == trace.Store && !e.Folded:
			unchanged = retries{}
		case e.Kind == trace.Sleep:
			if loop.add(e) >= fewest {
				last = loop.timeout
			}
			if unchanged.add(e) >= many && unchanged.limit >= long {
				polling = unchanged.timeout
			}
		}
	}
	return last, polling
}

// retries are the sleeps in a row of one goroutine at one site.
type retries struct {
	timeout
	count int
}

// add returns how many there are with a sleep, which may begin another loop.
func (r *retries) add(sleep *history.Event) int {
	if sleep.Site != r.site || sleep.Goroutine != r.goroutine {
		*r = retries{timeout: timeout{goroutine: sleep.Goroutine, site: sleep.Site}}
	}
	r.limit, r.count = r.limit+time.Duration(sleep.Value), r.count+1
	return r.count
}
