package explore

import (
	"cmp"
	"fmt"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A divergence is where a goroutine first does something other than in a passing run, in the user's code.
type divergence struct {
	goroutine            *history.Goroutine
	before, now, instead trace.Record // its last event in common, and the next in each run
	site, other          *trace.Site  // of now and instead
}

// firstDivergence returns the earliest one in the failing run, or nil.
func firstDivergence(failing, passing *openTrial) (first *divergence) {
	ours, theirs := failing.run.Processes[0], passing.run.Processes[0]
	// One run may stop before a goroutine has come to all its handlers, so twins go by the first.
	nameOf := func(g *history.Goroutine) [2]string { return [2]string{g.Process.Local(g.ID()), model.FunctionOf(g)} }
	twins := map[[2]string]*history.Goroutine{}
	for _, g := range theirs.Goroutines {
		twins[nameOf(g)] = g
	}
	for _, g := range ours.Goroutines {
		twin := twins[nameOf(g)]
		if twin == nil {
			continue
		}
		here, there := ours.Trace.Cursor(g.Number()), theirs.Trace.Cursor(twin.Number())
		var before trace.Record
		for a, b := nextOwnEvent(ours, here), nextOwnEvent(theirs, there); a != nil && b != nil; a, b = nextOwnEvent(ours, here), nextOwnEvent(theirs, there) {
			site, other := ours.Trace.Site(a.Site), theirs.Trace.Site(b.Site)
			if site != other {
				if first == nil || cmp.Or(cmp.Compare(a.Era, first.now.Era), cmp.Compare(a.Lamport, first.now.Lamport)) < 0 {
					first = &divergence{g, before, *a, *b, &site, &other}
				}
				break
			}
			if !isRelease(a.Kind) {
				before = *a
			}
		}
	}
	return first
}

func nextOwnEvent(process *history.Process, cursor *trace.Cursor) *trace.Record {
	r := cursor.Next()
	for r != nil && (!r.Kind.IsEvent() || process.SiteNumbered(r.Site).Library) {
		r = cursor.Next()
	}
	return r
}

func isRelease(kind trace.Kind) bool { return kind == trace.Unlock || kind == trace.RUnlock }

// explainDivergence returns the lines that decided the first divergence, and a sentence if that was at a select.
func explainDivergence(failing, passing *openTrial) (string, []*trace.Site) {
	t := firstDivergence(failing, passing)
	if t == nil {
		return "", nil
	}
	choice := findings.SelectOf(failing.run, t.site)
	if choice == t.site || findings.SelectOf(passing.run, t.other).Line != choice.Line {
		before := failing.run.Processes[0].Trace.Site(t.before.Site)
		return "", []*trace.Site{&before, t.site}
	}
	return fmt.Sprintf("then %s %s at %s, where in the failing run it %s at %s", failing.names.Goroutine(t.goroutine),
		verbs[t.instead.Kind], failing.at(t.other), verbs[t.now.Kind], failing.at(t.site)), []*trace.Site{choice, t.site}
}
