package summary

import (
	"io"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

type runJSON struct {
	Run        string             `json:"run"`
	Events     uint64             `json:"events"`
	Goroutines int                `json:"goroutines"`
	Messages   uint64             `json:"messages"`
	Logged     uint64             `json:"logged"`
	Epochs     uint64             `json:"epochs"`
	Bytes      int64              `json:"bytes"`
	Findings   []findings.Finding `json:"findings"`
	Warnings   []findings.Finding `json:"warnings"`
	Notes      []string           `json:"notes"`
	Foreign    uint64             `json:"foreign"`
	Unsure     uint64             `json:"unsure"`
	Lost       uint64             `json:"lost"`
	Withheld   uint64             `json:"withheld"`
	Damage     []string           `json:"damage"`
	Processes  []processJSON      `json:"processes"`
	Waiting    []waitingJSON      `json:"waiting"`
	Folded     uint64             `json:"folded,omitempty"`
	Links      []*link            `json:"connections,omitempty"`
}

type processJSON struct {
	ID   string   `json:"id"`
	PID  int      `json:"pid"`
	Args []string `json:"args"`
	outcome
	Events     uint64      `json:"events"`
	Goroutines int         `json:"goroutines"`
	Messages   uint64      `json:"messages"`
	Policy     string      `json:"policy,omitempty"`
	Epochs     uint64      `json:"epochs"`
	Logged     uint64      `json:"logged"`
	Horizon    uint64      `json:"horizon,omitempty"`
	Replay     *replayJSON `json:"replay,omitempty"`
	Unclosed   string      `json:"unclosed,omitempty"` // why it replays only with --live
}

// waitingJSON describes alike goroutines by the first of them.
type waitingJSON struct {
	Count     int                 `json:"count"`
	Goroutine string              `json:"goroutine"`
	Func      string              `json:"func"`
	State     string              `json:"state"`
	Pos       string              `json:"pos,omitempty"`
	Wants     []display.EventJSON `json:"wants"`
}

// WriteJSON prints the summary as one object on one line.
func (s *Summary) WriteJSON(w io.Writer) error {
	run := runJSON{
		Run: s.run.Path, Events: s.total.events, Goroutines: len(s.run.Goroutines), Messages: s.total.messages,
		Bytes: s.bytes, Findings: s.report.Findings, Warnings: s.report.Warnings, Notes: append([]string{}, s.report.Notes...),
		Foreign: s.total.foreign, Unsure: s.total.unsure, Lost: s.total.lost,
		Logged: s.total.logged, Withheld: s.total.withheld, Epochs: s.epochs,
		Damage: append([]string{}, s.run.Damage...), Waiting: []waitingJSON{}, Links: s.links(), Folded: s.libraries.events,
	}
	for _, p := range s.run.Processes {
		run.Processes = append(run.Processes, processJSON{
			ID: p.ID, PID: p.Trace.Header.PID, Args: append([]string{}, p.Trace.Header.Args...), outcome: outcomeOf(p),
			Events: s.processes[p].events, Goroutines: len(p.Goroutines), Messages: s.processes[p].messages,
			Policy: p.Trace.Header.Policy, Epochs: p.Trace.Epochs(), Logged: s.processes[p].logged, Horizon: p.Trace.Horizon,
			Replay: s.replayOf(p, false), Unclosed: p.Trace.Unclosed(),
		})
	}
	for _, group := range s.waiting {
		run.Waiting = append(run.Waiting, s.waitingOf(group))
	}
	return display.WriteJSON(w, run)
}

func (s *Summary) waitingOf(group waiterGroup) waitingJSON {
	g := group[0]
	waiting := waitingJSON{
		Count: len(group), Goroutine: g.ID(), Func: g.FunctionAt(g.Events), State: s.walk.EndState(g).String(),
		Pos: history.Position(g.Block.Site), Wants: []display.EventJSON{},
	}
	for _, want := range g.Block.Wants {
		wanted := display.EventJSON{Kind: want.Kind.String()}.At(want.Site)
		if want.Object.Exists() {
			wanted.Object, wanted.Name = want.Object.ID(), want.Object.Name()
		}
		waiting.Wants = append(waiting.Wants, wanted)
	}
	return waiting
}
