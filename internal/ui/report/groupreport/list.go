package groupreport

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/ui/report/eventlist"
)

const (
	maxNeighbors = 4
	maxEvents    = 100 // of an opened group
)

// WriteList prints a line for each chosen group, with the groups that it directly follows.
func (p *Page) WriteList() error {
	for g, links := range p.linked() {
		p.Printf("%-14s  %-9s  %s", p.id(g), display.Count(len(p.Partition.Events(g)), "event"), p.Of(g).Title)
		if len(links.after) > 0 {
			p.Printf("  after %s", display.Some(p.Page, links.after, maxNeighbors, p.id))
		}
		if len(links.through) > 0 {
			p.Printf("  through hidden groups after %s", display.Some(p.Page, links.through, maxNeighbors, p.id))
		}
		if p.isProvisional(g) {
			p.Printf("  provisional")
		}
		if err := p.WriteByte('\n'); err != nil {
			return err
		}
	}
	return p.Flush()
}

// WriteGroup prints one group: its place in the DAG, the names of its cuts, and its events.
// As JSON it prints only the events.
func (p *Page) WriteGroup(g groups.Group, asJSON bool) error {
	run, size := p.Partition.Graph.Run, len(p.Partition.Events(g))
	if asJSON {
		return cmp.Or(eventlist.Write(p, p.events(g, size), eventlist.JSON(run)), p.Flush())
	}
	shape, id := p.Of(g), p.id(g)
	p.Printf("%s %s: %s; one of %s of shape %d\n", p.noun(), id, display.Count(size, "event"), display.Number(shape.Count), shape.Number)
	fact := func(name, text string) {
		if text != "" {
			p.Printf("  %-6s  %s\n", name, text)
		}
	}
	fact("odd", shape.Odd)
	if p.isProvisional(g) {
		fact("note", "the run is still being written, and this group may yet change")
	}
	fact("after", display.Some(p.Page, p.Partition.After(nil, g), maxNeighbors, p.id))
	fact("before", display.Some(p.Page, p.followers(g), maxNeighbors, p.id))
	start, end := cuts.GroupStart, cuts.GroupEnd
	if p.Molecules {
		start, end = cuts.MoleculeStart, cuts.MoleculeEnd
	}
	fact("cuts", start+":"+id+", "+end+":"+id)
	p.Printf("\n")
	shown := p.Shown(size, maxEvents)
	folding, err := filter.Filter{Unfold: !p.Partition.Folds()}.Select(run)
	if err == nil {
		err = eventlist.Write(p, p.events(g, shown), eventlist.FoldedText(run, folding))
	}
	p.More("", size-shown)
	return cmp.Or(err, p.Flush())
}

func (p *Page) followers(g groups.Group) (followers []groups.Group) {
	var after []groups.Group
	for later := g + 1; int(later) < p.Partition.Len(); later++ {
		after = p.Partition.After(after[:0], later)
		if slices.Contains(after, g) {
			followers = append(followers, later)
		}
	}
	return followers
}

// events walks the run again for the first events of g, of which the graph keeps only a few fields.
func (p *Page) events(g groups.Group, count int) iter.Seq2[*history.Event, error] {
	return func(yield func(*history.Event, error) bool) {
		graph := p.Partition.Graph
		for e, err := range graph.Run.Walk(history.Options{}).Events() {
			if err == nil {
				if n := graph.Node(e.Goroutine, e.Seq); !p.Partition.Holds(n) || p.Partition.Of(n) != g {
					continue
				}
			}
			count--
			if !yield(e, err) || count == 0 {
				return
			}
		}
	}
}
