package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/flow"
	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// A Graph says what DOT and Mermaid draw.
type Graph string

// The graphs.
const (
	Events    Graph = "events"    // the events with their edges
	Flow      Graph = "flow"      // goroutines grouped by function, and the messages between them
	Groups    Graph = "groups"    // the DAG of atomic groups
	Molecules Graph = "molecules" // the DAG of molecules
	Shapes    Graph = "shapes"    // the DAG of atomic groups, with those of one shape coalesced
)

// Graphs holds every Graph.
var Graphs = []Graph{Events, Flow, Groups, Molecules, Shapes}

// A canvas is a format that has boxes and arrows. Each box comes before its arrows.
type canvas interface {
	box(box)
	arrow(arrow)
	full() bool // it takes no more
}

type box struct {
	id     string   // letters and digits
	lines  []string // clean
	column string   // boxes of one column should line up
	odd    bool
}

type arrow struct {
	from, to string
	label    string // clean
	style    arrowStyle
}

type arrowStyle uint8

const (
	plain  arrowStyle = iota
	bold              // a message
	dashed            // it carries no value
	spine             // from one box of a column to the next
)

func (s *subset) draw(graph Graph, c canvas) error {
	atoms, molecules := groups.Atoms, groups.Molecules
	if s.selection.Folds() {
		atoms, molecules = groups.ShownAtoms, groups.ShownMolecules
	}
	switch graph {
	case Flow:
		return s.drawFlow(c)
	case Groups:
		return s.drawGroups(c, atoms)
	case Molecules:
		return s.drawGroups(c, molecules)
	case Shapes:
		return s.drawShapes(c, atoms)
	}
	return s.drawEvents(c)
}

func (s *subset) drawEvents(c canvas) error {
	name := func(r history.Ref) string { return fmt.Sprintf("g%de%d", r.Goroutine.Index, r.Seq) }
	latest := make([]string, len(s.run.Goroutines))
	for e, err := range s.events() {
		if err != nil || c.full() {
			return err
		}
		g, id := e.Goroutine, name(e.Ref)
		column := "g" + strconv.Itoa(g.Index)
		lines := []string{s.action(e) + s.details(e), strings.TrimSpace(s.id(e.Ref) + " " + s.names.Position(e.Site))}
		if latest[g.Index] == "" {
			lines = slices.Insert(lines, 0, s.names.Goroutine(g))
		}
		c.box(box{id, lines, column, !s.isCall(e) && (e.Lost || e.IsUnsure())})
		if latest[g.Index] != "" {
			c.arrow(arrow{latest[g.Index], id, "", spine})
		}
		latest[g.Index] = id
		for cause, relation := range s.causes(e) {
			switch relation {
			case message, library:
				c.arrow(arrow{name(cause), id, "", bold})
			case through:
				c.arrow(arrow{name(cause), id, "hidden", dashed})
			default:
				c.arrow(arrow{name(cause), id, "", dashed})
			}
		}
		if waiting := s.waitingAtEnd(e); waiting != "" {
			c.box(box{column + "end", []string{waiting}, column, true})
			c.arrow(arrow{id, column + "end", "", spine})
		}
	}
	return nil
}

func (s *subset) drawFlow(c canvas) error {
	result, err := flow.Of(s.run, s.selection)
	if err != nil {
		return err
	}
	ids := map[*flow.Role]string{}
	outside := map[string]string{} // by title
	end := func(role *flow.Role, title string, odd bool) string {
		switch {
		case role != nil && ids[role] == "":
			ids[role] = "r" + strconv.Itoa(role.Number)
			c.box(box{id: ids[role], lines: []string{title, display.Count(role.Events, "event")}})
		case role == nil && outside[title] == "":
			outside[title] = "x" + strconv.Itoa(len(outside))
			c.box(box{id: outside[title], lines: []string{title}, odd: odd})
		}
		if role == nil {
			return outside[title]
		}
		return ids[role]
	}
	for _, edge := range result.Edges {
		if c.full() {
			return nil
		}
		from, to := edge.Ends()
		a := arrow{end(edge.From, from, false), end(edge.To, to, edge.Kind == flow.Unreceived), edge.Via() + ": " + display.Number(edge.Messages), bold}
		if edge.Kind == flow.Starts || edge.Kind == flow.Closes {
			a.style = dashed
		}
		c.arrow(a)
	}
	for _, role := range result.Roles {
		if ids[role] == "" && !c.full() {
			end(role, role.Title(), false)
		}
	}
	return nil
}

// divide returns the groups of the run, and which of them have a kept event.
func (s *subset) divide(into func(*eventgraph.Graph) *groups.Partition) (*groups.Catalog, []bool, error) {
	var kept []eventgraph.Node
	keeps := s.selection.Counter()
	graph, err := eventgraph.Load(s.run, func(n eventgraph.Node, e *history.Event) {
		if keeps(e) {
			kept = append(kept, n)
		}
	})
	if err != nil {
		return nil, nil, err
	}
	partition := into(graph)
	chosen := make([]bool, partition.Len())
	for _, n := range kept {
		if partition.Holds(n) {
			chosen[partition.Of(n)] = true
		}
	}
	return partition.Shapes(), chosen, nil
}

// maxSteps bounds the lines that describe a shape.
const maxSteps = 5

func shapeBox(id, heading string, catalog *groups.Catalog, shape *groups.Shape) box {
	return box{id: id, lines: append([]string{heading}, catalog.Outline(shape, maxSteps)...), odd: shape.Odd != ""}
}

func (s *subset) drawGroups(c canvas, into func(*eventgraph.Graph) *groups.Partition) error {
	catalog, chosen, err := s.divide(into)
	if err != nil {
		return err
	}
	p := catalog.Partition
	name := func(g groups.Group) string { return "n" + strconv.Itoa(int(g)) }
	var direct []groups.Group
	for g, after := range p.Restricted(chosen) {
		if c.full() {
			break
		}
		heading := s.id(p.Graph.Ref(p.Events(g)[0])) + ": " + display.Count(len(p.Events(g)), "event")
		c.box(shapeBox(name(g), heading, catalog, catalog.Of(g)))
		direct = p.After(direct[:0], g)
		for _, earlier := range after {
			if _, found := slices.BinarySearch(direct, earlier); found {
				c.arrow(arrow{name(earlier), name(g), "", plain})
			} else {
				c.arrow(arrow{name(earlier), name(g), "hidden", dashed})
			}
		}
	}
	return nil
}

func (s *subset) drawShapes(c canvas, into func(*eventgraph.Graph) *groups.Partition) error {
	catalog, chosen, err := s.divide(into)
	if err != nil {
		return err
	}
	counts, links := map[*groups.Shape]int{}, map[[2]*groups.Shape]int{}
	var order [][2]*groups.Shape
	for g, after := range catalog.Partition.Restricted(chosen) {
		counts[catalog.Of(g)]++
		for _, earlier := range after {
			pair := [2]*groups.Shape{catalog.Of(earlier), catalog.Of(g)}
			links[pair]++
			if links[pair] == 1 {
				order = append(order, pair)
			}
		}
	}
	name := func(shape *groups.Shape) string { return "s" + strconv.Itoa(shape.Number) }
	for _, shape := range catalog.Shapes {
		if counts[shape] > 0 && !c.full() {
			c.box(shapeBox(name(shape), fmt.Sprintf("shape %d: %s", shape.Number, display.Count(counts[shape], "group")), catalog, shape))
		}
	}
	for _, pair := range order {
		if !c.full() {
			c.arrow(arrow{name(pair[0]), name(pair[1]), display.Number(links[pair]), plain})
		}
	}
	return nil
}
