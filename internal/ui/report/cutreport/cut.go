package cutreport

import (
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

type cutJSON struct {
	Name  string            `json:"name"`
	About string            `json:"about,omitempty"`
	Cut   map[string]uint64 `json:"cut"`
}

// List prints the run's saved cuts. One that cannot be read gets a row that says why.
func (p *Page) List() error {
	names, err := cuts.Names(p.Run)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, name := range names {
		saved, err := cuts.Read(p.Run, name)
		switch {
		case p.JSON && err != nil:
			err = display.WriteJSON(p, map[string]string{"name": name, "error": err.Error()})
		case p.JSON:
			err = display.WriteJSON(p, cutJSON{name, saved.About, saved.Cut.ByID(p.Run)})
		case err != nil:
			rows, err = append(rows, []string{name, "", display.Clean(err.Error())}), nil
		default:
			rows = append(rows, []string{name, display.Number(saved.Cut.Events()), display.Clean(saved.About)})
		}
		if err != nil {
			return err
		}
	}
	if p.JSON {
		return nil
	}
	p.Printf("run %s: %s\n", p.Names.Path(p.Run.Path), display.Count(len(names), "saved cut"))
	display.Table(p.Page, []string{"name", "events", "about"}, rows, 0, func(row []string) []string { return row })
	return nil
}

// Cut prints where each goroutine stands at a cut, and the messages that cross it.
func (p *Page) Cut(name string) error {
	cut, err := p.Resolve(name)
	if err == nil {
		err = p.LoadGraph()
	}
	if err != nil {
		return err
	}
	transit := p.inTransit(cut)
	if p.JSON {
		return display.WriteJSON(p, struct {
			cutJSON
			Transit []display.EventJSON `json:"in_transit"`
		}{cutJSON{Name: name, Cut: cut.ByID(p.Run)}, p.eventsJSON(transit...)})
	}
	frontier := p.Graph.Frontier(cut)
	hasEnded := func(n eventgraph.Node) bool {
		return p.Graph.Label(p.Graph.Last(cut, p.Graph.Index(n))).Kind == trace.End
	}
	ended := len(frontier) - len(slices.DeleteFunc(slices.Clone(frontier), hasEnded))
	p.Printf("cut %s is consistent: %s of %s, of which %s ended; %s in transit\n", display.Clean(name),
		display.Count(cut.Events(), "event"), display.Count(len(frontier), "goroutine"), display.Number(ended), display.Count(len(transit), "message"))
	latest, all := slices.DeleteFunc(p.frontier(cut), hasEnded), len(transit)
	slices.Reverse(latest)
	transit = slices.DeleteFunc(transit, func(n eventgraph.Node) bool { return !p.Unfold && p.Graph.Label(n).Folded })
	if goroutines, messages := len(frontier)-ended-len(latest), all-len(transit); goroutines+messages > 0 {
		p.Printf("  libraries have %s of their own there, and %s in transit; --unfold shows them\n", display.Count(goroutines, "goroutine"), display.Count(messages, "message"))
	}
	display.Table(p.Page, []string{"latest event", "function", "did", "at", "does next", "at"}, latest, maxRows, func(n eventgraph.Node) []string {
		row, g := p.row(n)[:4], p.Graph.Goroutine(n)
		if next := p.skipHidden(p.Graph.Next(n), p.Graph.Next); next != eventgraph.None {
			return append(row, p.row(next)[2:4]...)
		} else if g.Block != nil {
			return append(row, "waits", p.Names.Position(g.Block.Site))
		}
		return append(row, "", "")
	})
	display.Table(p.Page, []string{"in transit", "from", "event", "at", "received by"}, transit, maxRows, func(n eventgraph.Node) []string {
		if receive := p.Graph.Mate(n); receive != eventgraph.None {
			return append(p.row(n)[:4], p.id(receive))
		}
		return append(p.row(n)[:4], "nobody seen")
	})
	return nil
}

// inTransit returns the sends before the cut that were not seen to be received before it.
func (p *Page) inTransit(cut history.Cut) (sends []eventgraph.Node) {
	for _, last := range p.Graph.Frontier(cut) {
		for n := last; n != eventgraph.None; n = p.Graph.Previous(n) {
			label, receive := p.Graph.Label(n), p.Graph.Mate(n)
			if label.IsMessage() && label.Flags&trace.Foreign == 0 && (receive == eventgraph.None || !cut.Holds(p.Graph.Ref(receive))) {
				sends = append(sends, n)
			}
		}
	}
	slices.Sort(sends)
	return sends
}
