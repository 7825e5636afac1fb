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
	latest := p.Graph.Frontier(cut)
	begun := len(latest)
	latest = slices.DeleteFunc(latest, func(n eventgraph.Node) bool { return p.Graph.Label(n).Kind == trace.End })
	slices.Reverse(latest)
	p.Printf("cut %s is consistent: %s of %s, of which %s ended; %s in transit\n", display.Clean(name),
		display.Count(cut.Events(), "event"), display.Count(begun, "goroutine"), display.Number(begun-len(latest)), display.Count(len(transit), "message"))
	display.Table(p.Page, []string{"latest event", "function", "did", "at", "does next", "at"}, latest, maxRows, func(n eventgraph.Node) []string {
		row := p.row(n)[:4]
		if next := p.Graph.Next(n); next != eventgraph.None {
			return append(row, p.row(next)[2:4]...)
		} else if block := p.Graph.Goroutine(n).Block; block != nil {
			return append(row, "waits", p.Names.Position(block.Site))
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
