package viewer

import (
	"net/url"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/ui/redact"
	"github.com/ddgen/ddgen/internal/ui/report/summary"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
)

// An overview is what the page needs before it can draw anything.
type overview struct {
	Name       string          `json:"name"`
	Processes  []process       `json:"processes"`
	Events     int             `json:"events"`
	Goroutines int             `json:"goroutines"`
	Libraries  *libraries      `json:"libraries,omitempty"` // nil if nothing is folded
	Shapes     []diagram.Shape `json:"shapes"`
	Folds      []diagram.Fold  `json:"folds"`
	Wall       bool            `json:"wall"`
	Findings   []finding       `json:"findings"`
	Notes      []string        `json:"notes"`
	Views      []string        `json:"views"` // beside the diagram
	Replays    bool            `json:"replays"`
	Live       bool            `json:"live,omitempty"`     // a replay of the run needs --live
	Unclosed   []string        `json:"unclosed,omitempty"` // the processes of which one does
	LeftOut    string          `json:"leftOut,omitempty"`  // says so if the program's values are
	Start      string          `json:"start,omitempty"`    // the fragment of the view to open on
}

// libraries counts what is folded.
type libraries struct {
	Events     int  `json:"events"`
	Goroutines int  `json:"goroutines"`
	Unfolds    bool `json:"unfolds"` // the page can show them
}

type process struct {
	ID        string `json:"id"`
	Command   string `json:"command"`
	Ending    string `json:"ending"`
	Succeeded bool   `json:"succeeded"`
}

type finding struct {
	Kind    findings.Kind `json:"kind"`
	Title   string        `json:"title"`
	Warning bool          `json:"warning,omitempty"`
	Process string        `json:"process"`
	Tests   []string      `json:"tests,omitempty"`
	Doubts  []string      `json:"doubts,omitempty"`
	Parties []party       `json:"parties"`
}

type party struct {
	Name   string   `json:"name"`
	Count  int      `json:"count"`
	Pos    string   `json:"pos,omitempty"`
	Source string   `json:"source,omitempty"`
	Facts  []string `json:"facts"`
	Event  string   `json:"event,omitempty"`
}

// maxText bounds a line from the program, in characters.
const maxText = 400

func cleanAll(texts []string) []string {
	clean := make([]string, len(texts))
	for i, text := range texts {
		clean[i] = display.Clip(text, maxText)
	}
	return clean
}

func (v *Viewer) overview() *overview {
	x := v.index
	o := &overview{
		Name: display.Clean(v.options.Name), Events: x.Events, Goroutines: len(x.Lanes), Shapes: x.Shapes, Folds: x.Folds, Wall: x.HasWallTime(),
		Findings: []finding{}, Notes: cleanAll(slices.Concat(v.run.Damage, x.Report.Notes)), Views: []string{"flow", "groups"}, Replays: v.options.Replay,
		Live: rerun.NeedsLive(v.run),
	}
	for _, p := range v.run.Processes {
		if rerun.IsUnclosed(p) {
			o.Unclosed = append(o.Unclosed, display.Clean(p.ID))
		}
	}
	if x.Folded > 0 {
		o.Libraries = &libraries{Events: x.Folded, Unfolds: true}
		for _, lane := range x.Lanes {
			if lane.IsLibrary() {
				o.Libraries.Goroutines++
			}
		}
	}
	if redact.Applied(v.run) {
		o.LeftOut = redact.Note
	}
	for _, p := range v.run.Processes {
		ending, succeeded := summary.Ending(p)
		command := display.Clip(strings.Join(append([]string{p.Program()}, p.Trace.Header.Args[min(1, len(p.Trace.Header.Args)):]...), " "), maxText)
		o.Processes = append(o.Processes, process{ID: p.ID, Command: command, Ending: display.Clean(ending), Succeeded: succeeded})
		if p.Trace.Horizon != 0 {
			o.Notes = append(o.Notes, p.ID+": the trace was kept within a size, and its events begin at epoch "+display.Number(p.Trace.Horizon))
		}
	}
	if !x.Whole {
		o.Notes = append(o.Notes, "only the first "+display.Count(x.Events, "event")+" were read, so findings were not looked for")
	} else if x.Selection.Narrows() {
		o.Notes = append(o.Notes, "the command's filters hide some events; causality, clocks and findings are those of the whole run")
	}
	for i, f := range slices.Concat(x.Report.Findings, x.Report.Warnings) {
		o.Findings = append(o.Findings, v.finding(f, i >= len(x.Report.Findings)))
	}
	if len(x.Waits) > 0 {
		o.Views = append(o.Views, "waits")
	}
	if v.options.Match != nil {
		o.Views = append(o.Views, "match")
	}
	o.Start = v.start(o.Findings)
	return o
}

func (v *Viewer) finding(f findings.Finding, warning bool) finding {
	made := finding{
		Kind: f.Kind, Title: display.Clip(f.Title, maxText), Warning: warning, Process: f.Process,
		Tests: cleanAll(f.Tests[:min(len(f.Tests), maxEntries)]), Doubts: cleanAll(f.Doubts), Parties: []party{},
	}
	for _, p := range f.Parties {
		made.Parties = append(made.Parties, party{
			Name: display.Clip(p.Func, maxText), Count: p.Count, Pos: v.position(p.Pos), Source: display.Clip(p.Source, maxText),
			Facts: cleanAll(p.Facts), Event: v.nodeID(v.index.Latest(p.Goroutine, p.Pos)),
		})
	}
	return made
}

// position shortens a full position as the page shows those of events.
func (v *Viewer) position(full string) string {
	if colon := strings.LastIndexByte(full, ':'); colon >= 0 {
		return v.names.Path(full[:colon]) + display.Clean(full[colon:])
	}
	return display.Clean(full)
}

// start returns the fragment that opens the page on the event or the match that was asked for, or else on the first finding.
func (v *Viewer) start(all []finding) string {
	state := url.Values{}
	switch {
	case v.options.At != "":
		state.Set("event", v.nodeID(v.index.Lookup(v.options.At)))
	case v.options.Match != nil:
		state.Set("view", "match")
	case len(all) > 0 && !all[0].Warning:
		state.Set("finding", "1")
		if at := slices.IndexFunc(all[0].Parties, func(p party) bool { return p.Event != "" }); at >= 0 {
			state.Set("event", all[0].Parties[at].Event)
		}
	}
	return state.Encode()
}
