package cutreport

import (
	"fmt"
	"io"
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
	chain, line := p.Graph.Chain(n), p.Graph.ResetLine(n)
	if p.JSON {
		return display.WriteJSON(p.Out, struct {
			ID        string            `json:"id"`
			Chain     []eventJSON       `json:"chain"`
			ResetLine map[string]uint64 `json:"reset_line"`
		}{p.Graph.Ref(n).ID(), p.eventsJSON(chain...), line.ByID(p.Run)})
	}
	return p.text(func(out io.Writer) {
		fmt.Fprintf(out, "%s happens after %s of %s\n", p.phrase(n), display.Count(line.Events(), "event"), display.Count(len(line.Goroutines(p.Run)), "goroutine"))
		p.writeChain(out, "chain of causes", chain)
		if first := p.Graph.Goroutine(chain[0]); first.Starter() != "" {
			fmt.Fprintf(out, "  uninstrumented %s started %s, so what led to that is unknown\n", display.Clean(first.Starter()), p.names.Goroutine(first))
		}
		latest := p.Graph.Frontier(line)
		slices.Reverse(latest)
		display.Table(out, eventHeading("reset line"), latest, p.limit(), p.row)
		fmt.Fprintf(out, "\nthe reset line is the cut %s:%s\n", cuts.Reset, p.id(n))
	})
}

func (p *Page) writeChain(out io.Writer, title string, chain []eventgraph.Node) {
	skipped := len(chain) - chainHead - chainTail
	if skipped > 1 && !p.All {
		chain = slices.Concat(chain[:chainHead], []eventgraph.Node{eventgraph.None}, chain[chainHead+skipped:])
	}
	display.Table(out, eventHeading(title), chain, 0, func(n eventgraph.Node) []string {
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
	order, path, common := p.Graph.Compare(a, b), p.Graph.Path(min(a, b), max(a, b)), eventgraph.None
	if order == clock.Concurrent {
		common = p.commonCause(a, b)
	}
	if p.JSON {
		answer := struct {
			Order  string      `json:"order"`
			Path   []eventJSON `json:"path,omitempty"`
			Common *eventJSON  `json:"common,omitempty"`
		}{Order: order.String(), Path: p.eventsJSON(path...)}
		if common != eventgraph.None {
			answer.Common = &p.eventsJSON(common)[0]
		}
		return display.WriteJSON(p.Out, answer)
	}
	return p.text(func(out io.Writer) {
		switch order {
		case clock.Equal:
			fmt.Fprintf(out, "both are %s\n", p.phrase(a))
		case clock.Concurrent:
			fmt.Fprintf(out, "%s is concurrent with %s\n  nothing that was recorded orders them\n", p.phrase(a), p.phrase(b))
			if common != eventgraph.None {
				fmt.Fprintf(out, "  the last event before both is %s\n", p.phrase(common))
			}
		default:
			fmt.Fprintf(out, "%s happens %s %s\n", p.phrase(a), order, p.phrase(b))
			p.writeChain(out, "by way of", path)
		}
	})
}

// commonCause returns the last event, in the order of a walk, that happens before both a and b. It may be None.
func (p *Page) commonCause(a, b eventgraph.Node) eventgraph.Node {
	both := p.Graph.ResetLine(a).Meet(p.Graph.ResetLine(b))
	return slices.Max(append(p.Graph.Frontier(both), eventgraph.None))
}
