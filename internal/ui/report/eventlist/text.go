package eventlist

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	maxColumn = 32   // a longer cell pushes the rest of its line aside
	maxCauses = 3    // named on one line
	sampled   = 1000 // goroutines that decide the widths
)

type textLines struct {
	run    *history.Run
	names  *display.Names
	shared map[string]bool // whether several objects have the name

	folding  *filter.Selection // or nil
	unfolded bool              // the line at hand tells of folded events as themselves
	causes   []history.Ref     // memory for those that it names

	idWidth, functionWidth, positionWidth int
}

// Text returns the format for people, which ends with the vector if the events have one:
//
//	main.1@1  worker  main.go:9  recv jobs  from main (main@2, main.go:15)
//
// It prints each event as itself, those in libraries too.
func Text(run *history.Run) Format { return newText(run, nil).appendEvent }

// FoldedText is [Text] for the events of a selection. An event that it keeps for a call of the user's is printed as that call:
//
//	main@58  main  main.go:48  http.Get  33 events  after unlock by serve (main.1L@38, main.go:44)
func FoldedText(run *history.Run, selection *filter.Selection) Format {
	if !selection.Folds() {
		return Text(run)
	}
	return newText(run, selection).appendEvent
}

func newText(run *history.Run, folding *filter.Selection) *textLines {
	t := &textLines{run: run, names: display.NewNames(run), folding: folding, shared: map[string]bool{}}
	widen := func(width *int, cell string) { *width = max(*width, min(utf8.RuneCountInString(cell), maxColumn)) }
	for _, g := range run.Goroutines[:min(len(run.Goroutines), sampled)] {
		if g.Events > 0 && (folding == nil || !g.IsLibrary()) {
			widen(&t.idWidth, t.names.ID(g.Process, g.Last.ID()))
			widen(&t.functionWidth, t.names.Function(g))
			for _, h := range g.Handlers() {
				widen(&t.functionWidth, t.names.FunctionAt(g, h.First))
			}
		}
	}
	for _, p := range run.Processes {
		for _, site := range p.Sites() {
			if folding == nil || site.HasUserFrame() {
				widen(&t.positionWidth, t.names.Position(site))
			}
		}
		for o := range p.Objects() {
			name := t.names.Object(o)
			_, seen := t.shared[name]
			t.shared[name] = seen
		}
	}
	return t
}

func (t *textLines) appendEvent(line []byte, e *history.Event) []byte {
	line = pad(t.appendID(line, e.Ref), len(line), t.idWidth)
	line = pad(append(line, t.names.FunctionAt(e.Goroutine, e.Seq)...), len(line), t.functionWidth)
	line = pad(append(line, t.names.Position(e.Site)...), len(line), t.positionWidth)
	t.unfolded = t.folding == nil || e.Folded && t.folding.Unfolds(e)
	if e.Call != nil && !t.unfolded {
		line = t.appendCall(line, e)
	} else {
		line = t.appendLibrary(appendRemarks(t.appendLogged(t.appendAction(line, e), e), e), e)
	}
	line = t.appendCauses(line, e)
	if e.HasVector() {
		line = t.appendVector(append(line, "  "...), e.Vector())
	}
	switch live, ok := e.LiveVector(); {
	case e.Differs() && ok:
		line = t.appendVector(append(line, "  DIFFERS from live "...), live)
	case e.Differs():
		line = append(line, "  DIFFERS from live, which is unreadable"...)
	case ok && !e.HasVector():
		line = t.appendVector(append(line, "  "...), live)
	}
	return line
}

func (t *textLines) appendVector(line []byte, vector clock.Vector) []byte {
	line = append(line, '[')
	for index, count := range vector.All() {
		g := t.run.Goroutines[index]
		line = fmt.Appendf(line, "%s=%d ", t.names.ID(g.Process, g.ID()), count)
	}
	line[len(line)-1] = ']'
	return line
}

// pad ends the cell that began at start.
func pad(line []byte, start, width int) []byte {
	for range max(width-utf8.RuneCount(line[start:]), 0) + 2 {
		line = append(line, ' ')
	}
	return line
}

func (t *textLines) appendID(line []byte, r history.Ref) []byte {
	line = append(line, t.names.ID(r.Goroutine.Process, r.Goroutine.ID())...)
	return strconv.AppendUint(append(line, '@'), r.Seq, 10)
}

func (t *textLines) appendAction(line []byte, e *history.Event) []byte {
	line = append(line, e.Action()...)
	switch {
	case e.Child != nil:
		return append(append(line, ' '), t.names.Goroutine(e.Child)...)
	case e.Kind == trace.Call || e.Kind == trace.Return:
		return append(append(line, ' '), display.Clean(e.Site.Name)...)
	case e.Kind == trace.Mark:
		return append(append(line, ' '), display.Mark(e.Site, e.Payload)...)
	case !e.Object.Exists() || e.Object.Class() == trace.ClassTests:
		return line
	}
	name := t.names.Object(e.Object)
	line = append(append(line, ' '), name...)
	if t.shared[name] {
		line = append(append(append(line, " ("...), t.names.ID(e.Object.Process(), e.Object.ID())...), ')')
	}
	return line
}

func (t *textLines) appendCall(line []byte, e *history.Event) []byte {
	line = append(append(append(line, t.names.Callee(e.Site)...), "  "...), display.Count(e.Call.Events, "event")...)
	if e.Call.Waited > 0 {
		line = append(append(line, ", waited "...), display.Duration(e.Call.Waited)...)
	}
	return line
}

// appendLibrary says in which library an event happened, if it did.
func (t *textLines) appendLibrary(line []byte, e *history.Event) []byte {
	if e.Site.Inner == nil || !t.unfolded && (e.Kind == trace.Start || e.Kind == trace.End) {
		return line
	}
	relation := "  in "
	if e.Site.Background || e.Kind == trace.Start || e.Kind == trace.End {
		relation = "  for "
	}
	line = append(append(line, relation...), t.names.Callee(e.Site)...)
	if t.unfolded {
		line = append(append(line, " at "...), t.names.Inner(e.Site)...)
	}
	return line
}

func (t *textLines) appendLogged(line []byte, e *history.Event) []byte {
	switch e.Logging {
	case history.Logged:
		return append(append(line, "  = "...), captured.Logged(e).Short(t.names)...)
	case history.Withheld:
		return append(line, "  value withheld"...)
	}
	return line
}

func appendRemarks(line []byte, e *history.Event) []byte {
	remark := func(text string, applies bool) {
		if applies {
			line = append(append(line, "  "...), text...)
		}
	}
	switch e.Kind {
	case trace.Make:
		if e.Object.Exists() && e.Object.Capacity() > 0 {
			line = strconv.AppendUint(append(line, "  buffer of "...), e.Object.Capacity(), 10)
		}
	case trace.Add:
		line = fmt.Appendf(line, "  %+d", e.Value)
	case trace.Len:
		line = fmt.Appendf(line, "  = %d", e.Value)
	case trace.PipeRead, trace.PipeWrite:
		line = append(append(line, "  "...), display.Count(max(e.Value, 0), "byte")...)
	case trace.OSSignal:
		line = fmt.Appendf(line, "  number %d", e.Value)
	case trace.Quit:
		line = fmt.Appendf(line, "  status %d", e.Value)
	case trace.TestEnd:
		remark("failed", e.Value == 1)
	case trace.Return:
		remark("by a panic", e.Value == 1)
	case trace.Once:
		remark("runs the function", e.Value == 1)
	}
	line = append(line, networkRemark(e)...)
	remark("closed", e.Has(trace.Closed))
	remark("deadline passed", e.Has(trace.Expired))
	if fault := e.Fault(); fault.Kind() != 0 {
		remark("fault: "+fault.String(), true)
	}
	remark("panicked", e.Has(trace.Panicked))
	if e.Has(trace.Foreign) {
		remark(otherParty(e), true)
	}
	remark("unsure", e.Has(trace.Unsure))
	remark("its cause is missing from the trace", e.Lost)
	return line
}

// networkRemark says what an event of the network carried, after two spaces. It is empty for any other.
func networkRemark(e *history.Event) string {
	switch s := e.Object.Socket(); {
	case e.Kind == trace.NetWrite, e.Kind == trace.NetRead && !e.Has(trace.Closed):
		return "  " + display.Bytes(e.Payload, uint64(max(e.Value, 0)))
	case e.Kind == trace.NetError:
		return "  " + display.Clean(errorText(e))
	case e.Kind == trace.NetLookup:
		return " " + display.Clean(strings.ReplaceAll(string(e.Payload), "\x00", " "))
	case e.Kind == trace.NetClose && e.Value == trace.ShutWrite:
		return "  for writing"
	case e.Kind == trace.NetClose && e.Value == trace.ShutRead:
		return "  for reading"
	case (e.Kind == trace.NetConnect || e.Kind == trace.NetAccept) && s != nil:
		return "  " + display.Clean("local "+s.Local+", remote "+s.Remote)
	}
	return ""
}

func errorText(e *history.Event) string {
	text, _, _ := strings.Cut(string(e.Payload), "\x00")
	return text
}

func otherParty(e *history.Event) string {
	switch {
	case e.Object.Exists() && e.Object.Class() == trace.ClassTimer:
		return "from its timer"
	case e.Object.Exists() && e.Object.Class() == trace.ClassDatagram:
		return "datagrams are not paired"
	case e.Kind.IsNetwork():
		return "its peer is not in this run"
	case e.IsDelivery():
		return "from uninstrumented code"
	case e.IsMessage():
		return "to uninstrumented code"
	case e.Kind == trace.Start && e.Goroutine.Finalizes():
		return "by the collector, for " + display.Clean(e.Goroutine.Starter())
	case e.Kind == trace.Start && e.Goroutine.Starter() != "":
		return "by uninstrumented " + display.Clean(e.Goroutine.Starter())
	}
	return "by uninstrumented code"
}

// appendCauses names the sender, and the causes in other goroutines.
func (t *textLines) appendCauses(line []byte, e *history.Event) []byte {
	if e.From.Exists() && (t.unfolded || !e.Folded) {
		line = t.appendRef(append(line, "  from "...), e.From)
	}
	return t.appendOthers(t.appendOthers(line, "  after ", e, t.shownCauses(e)), "  through hidden events after ", e, e.Through)
}

// shownCauses returns e.After, with the user's events that libraries acted for in place of the folded ones.
func (t *textLines) shownCauses(e *history.Event) []history.Ref {
	if t.unfolded {
		return e.After
	}
	t.causes = append(t.causes[:0], e.Via...)
	for _, cause := range e.After {
		if !e.Folded && !cause.Folded {
			t.causes = append(t.causes, cause)
		}
	}
	return t.causes
}

func (t *textLines) appendOthers(line []byte, opening string, e *history.Event, causes []history.Ref) []byte {
	named := 0
	for i, cause := range causes {
		switch {
		case cause.Goroutine == e.Goroutine:
			continue
		case named == maxCauses:
			return fmt.Appendf(line, " and %d more", len(causes)-i)
		case named == 0:
			line = append(line, opening...)
		default:
			line = append(line, ", "...)
		}
		action := cause.Action()
		if cause.Folded && cause.IsUsers() && !t.unfolded {
			action = t.names.Callee(cause.Site)
		}
		line = t.appendRef(append(append(line, action...), " by "...), cause)
		named++
	}
	return line
}

func (t *textLines) appendRef(line []byte, r history.Ref) []byte {
	line = t.appendID(append(append(line, t.names.FunctionAt(r.Goroutine, r.Seq)...), " ("...), r)
	if position := t.names.Position(r.Site); position != "" {
		line = append(append(line, ", "...), position...)
	}
	return append(line, ')')
}
