package groupreport

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/ui/report/eventlist"
)

const (
	maxNeighbors = 4
	maxEvents    = 100 // of an opened group
)

// WriteList prints a line for each chosen group, with the groups that it directly follows.
func (p *Page) WriteList(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for g, links := range p.linked() {
		fmt.Fprintf(out, "%-14s  %-9s  %s", p.id(g), display.Count(len(p.Partition.Events(g)), "event"), p.Of(g).Title)
		if len(links.after) > 0 {
			fmt.Fprintf(out, "  after %s", some(p, links.after, maxNeighbors, p.id))
		}
		if len(links.through) > 0 {
			fmt.Fprintf(out, "  through hidden groups after %s", some(p, links.through, maxNeighbors, p.id))
		}
		if p.isProvisional(g) {
			fmt.Fprint(out, "  provisional")
		}
		if err := out.WriteByte('\n'); err != nil {
			return err
		}
	}
	return out.Flush()
}

// WriteGroup prints one group: its place in the DAG, the names of its cuts, and its events.
// As JSON it prints only the events.
func (p *Page) WriteGroup(w io.Writer, g groups.Group, asJSON bool) error {
	run, size := p.Partition.Graph.Run, len(p.Partition.Events(g))
	if asJSON {
		return eventlist.Write(w, p.events(g, size), eventlist.JSON(run))
	}
	out, shape, id := bufio.NewWriter(w), p.Of(g), p.id(g)
	fmt.Fprintf(out, "%s %s: %s; one of %s of shape %d\n", p.noun(), id, display.Count(size, "event"), display.Number(shape.Count), shape.Number)
	fact := func(name, text string) {
		if text != "" {
			fmt.Fprintf(out, "  %-6s  %s\n", name, text)
		}
	}
	fact("odd", shape.Odd)
	if p.isProvisional(g) {
		fact("note", "the run is still being written, and this group may yet change")
	}
	fact("after", some(p, p.Partition.After(nil, g), maxNeighbors, p.id))
	fact("before", some(p, p.followers(g), maxNeighbors, p.id))
	start, end := cuts.GroupStart, cuts.GroupEnd
	if p.Molecules {
		start, end = cuts.MoleculeStart, cuts.MoleculeEnd
	}
	fact("cuts", start+":"+id+", "+end+":"+id)
	fmt.Fprintln(out)
	shown := size
	if size > maxEvents+1 && !p.All {
		shown = maxEvents
	}
	err := eventlist.Write(out, p.events(g, shown), eventlist.Text(run))
	if shown < size {
		fmt.Fprintf(out, "and %s more; --all lists them\n", display.Number(size-shown))
	}
	return cmp.Or(err, out.Flush())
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

// events walks the run again for the first events of g, of which the graph has only the outline.
func (p *Page) events(g groups.Group, count int) iter.Seq2[*history.Event, error] {
	return func(yield func(*history.Event, error) bool) {
		graph := p.Partition.Graph
		for e, err := range graph.Run.Walk(history.Options{}).Events() {
			if err == nil {
				if n := graph.Node(e.Goroutine, e.Seq); n == eventgraph.None || p.Partition.Of(n) != g {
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
