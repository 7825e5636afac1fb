package cutreport

import (
	"slices"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// A long chain shows so many of its first and last events.
const (
	chainHead = 4
	chainTail = 14
)

// Why prints the chain of causes of an event, and its reset line.
func (p *Page) Why(event string) error {
	n, err := p.Event(event)
	if err != nil {
		return err
	}
	p.unfoldFor(n)
	chainOf := p.Graph.ShownChain
	if p.Unfold {
		chainOf = p.Graph.Chain
	}
	chain, line := p.fold(chainOf(n)), p.Graph.ResetLine(n)
	if p.JSON {
		return display.WriteJSON(p, struct {
			ID        string              `json:"id"`
			Chain     []display.EventJSON `json:"chain"`
			ResetLine map[string]uint64   `json:"reset_line"`
		}{p.Graph.Ref(n).ID(), p.eventsJSON(chain...), line.ByID(p.Run)})
	}
	p.Printf("%s happens after %s of %s\n", p.phrase(n), display.Count(line.Events(), "event"), display.Count(len(line.Goroutines(p.Run)), "goroutine"))
	p.writeChain("chain of causes", chain)
	if first := p.Graph.Goroutine(chain[0]); first.Finalizes() {
		p.Printf("  the collector started %s, for %s\n", p.Names.Goroutine(first), display.Clean(first.Starter()))
	} else if first.Starter() != "" {
		p.Printf("  uninstrumented %s started %s, so what led to that is unknown\n", display.Clean(first.Starter()), p.Names.Goroutine(first))
	}
	latest := p.frontier(line)
	slices.Reverse(latest)
	display.Table(p.Page, eventHeading("reset line"), latest, maxRows, p.row)
	p.Printf("\nthe reset line is the cut %s:%s\n", cuts.Reset, p.id(n))
	return nil
}

func (p *Page) writeChain(title string, chain []eventgraph.Node) {
	skipped := len(chain) - chainHead - chainTail
	if skipped > 1 && !p.All {
		chain = slices.Concat(chain[:chainHead], []eventgraph.Node{eventgraph.None}, chain[chainHead+skipped:])
	}
	display.Table(p.Page, eventHeading(title), chain, 0, func(n eventgraph.Node) []string {
		if n == eventgraph.None {
			return []string{"…", " ", " ", " ", display.Number(skipped) + " more; --all lists them"}
		}
		return p.row(n)
	})
}

// Order prints how two events stand to each other.
func (p *Page) Order(first, second string) error {
	a, err := p.Event(first)
	if err != nil {
		return err
	}
	b, err := p.Event(second)
	if err != nil {
		return err
	}
	p.unfoldFor(a, b)
	order, common := p.Graph.Compare(a, b), eventgraph.None
	path := p.Graph.OwnPath(min(a, b), max(a, b))
	byLibraries := path == nil
	if byLibraries || p.Unfold {
		path = p.fold(p.Graph.Path(min(a, b), max(a, b)))
	}
	if order == clock.Concurrent {
		common = p.commonCause(a, b)
	}
	if p.JSON {
		answer := struct {
			Order  string              `json:"order"`
			Path   []display.EventJSON `json:"path,omitempty"`
			Common *display.EventJSON  `json:"common,omitempty"`
		}{Order: order.String(), Path: p.eventsJSON(path...)}
		if common != eventgraph.None {
			answer.Common = &p.eventsJSON(common)[0]
		}
		return display.WriteJSON(p, answer)
	}
	switch order {
	case clock.Equal:
		p.Printf("both are %s\n", p.phrase(a))
	case clock.Concurrent:
		p.Printf("%s is concurrent with %s\n  nothing that was recorded orders them\n", p.phrase(a), p.phrase(b))
		if common != eventgraph.None {
			p.Printf("  the last event before both is %s\n", p.phrase(common))
		}
	default:
		p.Printf("%s happens %s %s\n", p.phrase(a), order, p.phrase(b))
		p.writeChain("by way of", path)
		if byLibraries && !p.Unfold {
			p.Printf("  only what happened inside libraries orders them; --unfold shows that\n")
		}
	}
	return nil
}

// commonCause returns the last event, in the order of a walk, that happens before both a and b. It may be None.
func (p *Page) commonCause(a, b eventgraph.Node) eventgraph.Node {
	both := p.Graph.ResetLine(a).Meet(p.Graph.ResetLine(b))
	return slices.Max(append(p.frontier(both), eventgraph.None))
}
