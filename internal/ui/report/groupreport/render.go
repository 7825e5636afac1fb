// Package groupreport prints a run's interaction groups.
package groupreport

import (
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/query/groupquery"
)

// A Page prints a selection of groups.
type Page struct {
	*display.Page
	*groupquery.Selection
}

// NewPage returns a page that prints a selection to w. Unless all is set, it shortens long lists.
func NewPage(w io.Writer, selection *groupquery.Selection, all bool) *Page {
	return &Page{display.NewPage(w, selection.Partition.Graph.Run, all), selection}
}

// links are the groups that one follows: directly, and among the chosen ones by way of hidden groups alone.
type links struct{ after, through []groups.Group }

// linked is [Page.Groups] with the links of each, which are valid until the next is yielded.
func (p *Page) linked() iter.Seq2[groups.Group, links] {
	return func(yield func(groups.Group, links) bool) {
		chosen := p.Chosen
		if p.Following { // it also hides the groups that have been printed
			chosen = nil
		}
		var l links
		for g, earlier := range p.Partition.Restricted(chosen) {
			if chosen == nil {
				l.after = earlier
			} else {
				l.after = p.Partition.After(l.after[:0], g)
				l.through = slices.DeleteFunc(append(l.through[:0], earlier...), func(e groups.Group) bool {
					_, direct := slices.BinarySearch(l.after, e)
					return direct
				})
			}
			if (p.Chosen == nil || p.Chosen[g]) && !yield(g, l) {
				return
			}
		}
	}
}

func (p *Page) isProvisional(g groups.Group) bool { return p.Provisional != nil && p.Provisional[g] }

func (p *Page) noun() string {
	if p.Molecules {
		return "molecule"
	}
	return "atomic group"
}

// id returns a group's id as people see it.
func (p *Page) id(g groups.Group) string {
	return p.Names.ID(p.Partition.Graph.Goroutine(p.Partition.Events(g)[0]).Process, p.Partition.ID(g))
}

// WriteJSON prints an object a line for each chosen group. It appends, since there may be many millions and ids need no escapes.
func (p *Page) WriteJSON() error {
	var line []byte
	appendID := func(n eventgraph.Node) { line = append(p.Partition.Graph.Ref(n).AppendID(append(line, '"')), `",`...) }
	appendGroups := func(field string, list []groups.Group) {
		line = append(line, field...)
		for _, g := range list {
			appendID(p.Partition.Events(g)[0])
		}
		line = append(line[:len(line)-min(len(list), 1)], ']')
	}
	for g, links := range p.linked() {
		line = append(line[:0], `{"id":`...)
		appendID(p.Partition.Events(g)[0])
		line = append(line, `"events":[`...)
		for _, n := range p.Partition.Events(g) {
			appendID(n)
		}
		line = line[:len(line)-1]
		appendGroups(`],"after":[`, links.after)
		if len(links.through) > 0 {
			appendGroups(`,"through":[`, links.through)
		}
		if _, err := p.Write(append(p.appendMarks(line, g), "}\n"...)); err != nil {
			return err
		}
	}
	return p.Flush()
}

func (p *Page) appendMarks(line []byte, g groups.Group) []byte {
	mark := func(field string, set bool) {
		if set {
			line = append(line, field...)
		}
	}
	if !p.Following {
		line = strconv.AppendInt(append(line, `,"shape":`...), int64(p.Of(g).Number), 10)
		mark(`,"odd":true`, p.Of(g).Odd != "")
	}
	mark(`,"open":true`, p.Partition.IsOpen(g))
	mark(`,"unsure":true`, p.Partition.IsUnsure(g))
	mark(`,"provisional":true`, p.isProvisional(g))
	return line
}
