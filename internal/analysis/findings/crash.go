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
	stack := cmp.Or(firstWhere(p.dump.Goroutines, func(g *stacks.Goroutine) bool { return g.ID != 0 }), new(stacks.Goroutine))
	g := firstWhere(p.Goroutines, func(g *history.Goroutine) bool { return uint64(g.GoID) == stack.ID && g.GoID != 0 })
	title := crashTitle(p.dump.Message, stack)
	if strings.HasPrefix(title, "SIGQUIT") { // somebody asked for the stacks
		return
	}
	// The goroutine may have recovered from its latest operation that panicked, so the message must be about that.
	if g != nil {
		if op := p.info(g).panicked; op != nil && panics[op.Kind].message != "" && strings.Contains(title, panics[op.Kind].message) {
			p.reportPanickedOp(op, title)
			return
		}
	}
	site := p.ownFrame(stack)
	d := p.draft(Panic, title, site.Function, "message "+varying.ReplaceAllString(title, "N"))
	party := d.party(g, site, "panicked here")
	if len(p.ownFrames(stack)) > 0 {
		_, function, _ := stacks.SplitFunction(site.Function)
		d.blame(d.addCallers(p.throughHelpers(&trace.Site{Function: function, File: site.File}, p.callersIn(stack)))...)
	}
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

// panics has, for each operation that can panic, a part of Go's message, what the operation does, and what its other party did.
var panics = map[trace.Kind]struct{ message, does, otherDid string }{
	trace.Send:    {"send on closed channel", "sends on", "closed it"},
	trace.Close:   {"close of ", "closes", "closed it first"},
	trace.Done:    {"WaitGroup", "counts down", "counted it down before"},
	trace.Add:     {"WaitGroup", "adds to", "counted it down to zero"},
	trace.Wait:    {"WaitGroup is reused", "had been woken from its wait for", "added to it again before that Wait had returned"},
	trace.Unlock:  {"unlock of", "unlocks", "unlocked it before"},
	trace.RUnlock: {"unlock of", "unlocks", "unlocked it before"},
}

// reportPanickedOp reports the panic of a recorded operation, with its other party.
func (p *process) reportPanickedOp(op *panickedOp, title string) {
	identity := []string{Identify(op.Site)}
	if op.other.Exists() && op.Kind != trace.Done {
		identity = append(identity, Identify(op.other.Site))
	}
	d := p.draft(Panic, title, identity...)
	name := "a nil channel"
	if op.object.Exists() {
		name = p.describeAt(op.Site, op.object)
	}
	d.partyTo(op.Ref, panics[op.Kind].does+" "+name)
	d.blameTest(op.Goroutine)
	if op.other.Exists() {
		other := d.partyTo(op.other, panics[op.Kind].otherDid)
		if op.other.Goroutine != op.Goroutine && other.Func == p.whoDid(op.Ref) {
			other.Func = "another " + other.Func
		}
	} else if op.object.Exists() && op.object.Class() == trace.ClassChannel {
		d.Doubts = append(d.Doubts, "no close of it was recorded, so uninstrumented code closed it")
	}
	d.addTo(&p.report.Findings)
}

// framesBeforePanic leaves out the frames of a panic's deferred calls.
func framesBeforePanic(stack *stacks.Goroutine) []stacks.Frame {
	frames := stack.Frames
	for i, frame := range stack.Frames {
		if frame.Function == "panic" || frame.Function == "runtime.gopanic" {
			frames = stack.Frames[i+1:]
		}
	}
	return frames
}

// ownFrames returns the frames of a stack that are in the user's code, the innermost first.
func (p *process) ownFrames(stack *stacks.Goroutine) []stacks.Frame {
	if p.ownFolders == nil {
		p.ownFolders = map[string]bool{}
		for _, site := range p.Sites() {
			if !site.Library || site.Inner != nil {
				p.ownFolders[path.Dir(site.File)] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(framesBeforePanic(stack)), func(f stacks.Frame) bool { return !p.ownFolders[path.Dir(f.File)] })
}

// ownFrame returns the innermost line of a stack that is in the user's code, or failing that outside Go's runtime.
func (p *process) ownFrame(stack *stacks.Goroutine) *trace.Site {
	frame := firstWhere(slices.Concat(p.ownFrames(stack), framesBeforePanic(stack)), func(f stacks.Frame) bool {
		return !f.In("runtime.", "sync.", "internal/") && !isMachinery(f) || p.ownFolders[path.Dir(f.File)]
	})
	if frame.Function == "" {
		return new(trace.Site)
	}
	return p.sources.withLine(&trace.Site{File: frame.File, Line: frame.Line, Function: frame.Function})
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
