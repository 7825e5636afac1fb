package findings

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// maxTitle bounds a panic's message.
const maxTitle = 160

// reportCrash reports a panic or a fatal error.
func (p *process) reportCrash() {
	if p.ending != crashed {
		return
	}
	stack := new(stacks.Goroutine)
	if at := slices.IndexFunc(p.dump.Goroutines, func(g *stacks.Goroutine) bool { return g.ID != 0 }); at >= 0 {
		stack = p.dump.Goroutines[at]
	}
	var g *history.Goroutine
	if at := slices.IndexFunc(p.Goroutines, func(g *history.Goroutine) bool { return uint64(g.GoID) == stack.ID && g.GoID != 0 }); at >= 0 {
		g = p.Goroutines[at]
	}
	title := crashTitle(p.dump.Message, stack)
	if strings.HasPrefix(title, "SIGQUIT") { // somebody asked for the stacks
		return
	}
	if m := p.panickedOpOf(g, title); m != nil {
		p.reportPanickedOp(m, title)
		return
	}
	site := p.ownFrame(stack)
	d := p.draft(Panic, title, site.Function, "message "+varying.ReplaceAllString(title, "N"))
	party := d.party(g, site, "panicked here")
	d.blame(site)
	if g == nil {
		party.Func = shortFunction(stack.Top().Function)
	} else {
		d.blameTest(g)
		d.addSuspects(g)
	}
	d.addTo(&p.report.Findings)
}

// varying matches what differs between two panics of one bug.
var varying = regexp.MustCompile(`0x[0-9a-f]+|\d+`)

func crashTitle(message string, stack *stacks.Goroutine) string {
	switch {
	case message != "":
		first, _, _ := strings.Cut(strings.TrimPrefix(message, "panic: "), "\n")
		first, _, _ = strings.Cut(first, " [recovered")
		return display.Clip(first, maxTitle)
	case stack.Calls("sync.fatal", "internal/sync.fatal"):
		return "fatal error: unlock of a lock that is not held"
	case stack.Calls("internal/runtime/maps.fatal"):
		return "fatal error: concurrent use of a map"
	}
	return "fatal error, whose message Go printed only to stderr"
}

// panickedOpOf returns the operation of g that the message is about, or nil. An earlier one may have been recovered from.
func (p *process) panickedOpOf(g *history.Goroutine, message string) *panickedOp {
	if g == nil || p.info(g).panicked == nil {
		return nil
	}
	m := p.info(g).panicked
	about := map[trace.Kind]string{
		trace.Send: "send on closed channel", trace.Close: "close of ", trace.Done: "WaitGroup", trace.Add: "WaitGroup",
		trace.Wait:   "WaitGroup is reused",
		trace.Unlock: "unlock of", trace.RUnlock: "unlock of",
	}[m.Kind]
	if about == "" || !strings.Contains(message, about) {
		return nil
	}
	return m
}

// reportPanickedOp reports the panic of a recorded operation, with its other party.
func (p *process) reportPanickedOp(m *panickedOp, title string) {
	identity := []string{Identify(m.Site)}
	if m.other.Exists() && m.Kind != trace.Done {
		identity = append(identity, Identify(m.other.Site))
	}
	d := p.draft(Panic, title, identity...)
	name := "a nil channel"
	if m.object.Exists() {
		name = p.describeAt(m.Site, m.object)
	}
	verbs := map[trace.Kind][2]string{
		trace.Send: {"sends on", "closed it"}, trace.Close: {"closes", "closed it first"},
		trace.Done: {"counts down", "counted it down before"}, trace.Add: {"adds to", "counted it down to zero"},
		trace.Wait:   {"had been woken from its wait for", "added to it again before that Wait had returned"},
		trace.Unlock: {"unlocks", "unlocked it before"}, trace.RUnlock: {"unlocks", "unlocked it before"},
	}[m.Kind]
	d.party(m.Goroutine, m.Site, verbs[0]+" "+name)
	d.blame(m.Site)
	d.blameTest(m.Goroutine)
	if m.other.Exists() {
		other := d.party(m.other.Goroutine, m.other.Site, verbs[1])
		if m.other.Goroutine != m.Goroutine && other.Func == p.who(m.Goroutine) {
			other.Func = "another " + other.Func
		}
		d.blame(m.other.Site)
	} else if m.object.Exists() && m.object.Class() == trace.ClassChannel {
		d.Doubts = append(d.Doubts, "no close of it was recorded, so uninstrumented code closed it")
	}
	d.addTo(&p.report.Findings)
}

// ownFrame returns the innermost line of a stack that is in an instrumented
// package, or failing that outside Go's runtime. Frames of a panic's deferred calls do not count.
func (p *process) ownFrame(stack *stacks.Goroutine) *trace.Site {
	frames := stack.Frames
	for i, frame := range stack.Frames {
		if frame.Function == "panic" || frame.Function == "runtime.gopanic" {
			frames = stack.Frames[i+1:]
		}
	}
	folders := map[string]bool{}
	for _, site := range p.Sites() {
		folders[path.Dir(site.File)] = true
	}
	at := slices.IndexFunc(frames, func(f stacks.Frame) bool { return folders[path.Dir(f.File)] })
	if at < 0 {
		at = slices.IndexFunc(frames, func(f stacks.Frame) bool {
			return !f.In("runtime.", "sync.", "internal/") && !isMachinery(f)
		})
	}
	if at < 0 {
		return new(trace.Site)
	}
	site := p.sources.site(frames[at].File, frames[at].Line)
	site.Function = frames[at].Function
	return site
}

func shortFunction(function string) string {
	return display.Clip(cmp.Or(function[strings.LastIndexByte(function, '/')+1:], "unknown"), 48)
}

// An outsideWait is where the dump shows goroutines blocked that the trace does not.
type outsideWait struct {
	name, fact string
	site       *trace.Site
}

func (p *process) blockedOutside() (waits []outsideWait) {
	names, recorded := map[int64]string{}, map[int64]bool{}
	for _, g := range p.Goroutines {
		names[g.GoID], recorded[g.GoID] = p.who(g), g.Block != nil
	}
	why := "which is not instrumented"
	if p.Trace.Stopped {
		why = "after recording had stopped"
	}
	for _, stack := range p.dump.Goroutines {
		top := stack.Top()
		// A wait in rt itself is the program's own, made after recording had stopped.
		notOwn := top.Function == "" || top.In("testing.") || isMachinery(top) && runtimepath.Machinery(top.Function) != "rt"
		if recorded[int64(stack.ID)] || !stack.WaitsForOthers() || notOwn || len(waits) == maxParties {
			continue
		}
		wait := outsideWait{name: cmp.Or(names[int64(stack.ID)], shortFunction(top.Function)), site: p.ownFrame(stack)}
		wait.fact = fmt.Sprintf("is blocked (%s) in %s, %s", display.Clean(stack.State), shortFunction(top.Function), why)
		if !slices.ContainsFunc(waits, func(w outsideWait) bool { return *w.site == *wait.site }) {
			waits = append(waits, wait)
		}
	}
	return waits
}
