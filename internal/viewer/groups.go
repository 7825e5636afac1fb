package viewer

import (
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/causality"
	"github.com/ddgen/ddgen/internal/display"
	"github.com/ddgen/ddgen/internal/groups"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/timeline"
)

// Bounds on the graphs of groups.
const (
	maxPatterns = 24
	maxGroups   = 60
	maxSteps    = 4 // in a node
)

// The tags of the shapes of groups.
const (
	tagPattern  = "pattern"
	tagMolecule = "molecule"
)

var groupVariants = [][2]string{{"groups", "Atoms"}, {"groups/molecules", "Molecules"}, {"groups/each", "One by one"}}

// A grouping is the run's atomic groups.
type grouping struct {
	atoms *groups.Catalog
	nodes []timeline.Node // by causality.Node
}

// group works out the atomic groups, and tags the events with them.
func (v *Viewer) group() (*grouping, error) {
	if v.grouping != nil {
		return v.grouping, nil
	}
	g := &grouping{nodes: make([]timeline.Node, 1, v.index.Len()+1)}
	events, err := causality.Load(v.run, func(_ causality.Node, e *history.Event) { g.nodes = append(g.nodes, v.index.Node(e.Goroutine, e.Seq)) })
	if err != nil {
		return nil, err
	}
	g.atoms, v.grouping = groups.Atoms(events).Shapes(), g
	v.tagGroups(timeline.TagGroup, g.atoms, func(group groups.Group) int { return int(group) + 1 })
	v.tagGroups(tagPattern, g.atoms, func(group groups.Group) int { return g.atoms.Of(group).Number })
	return g, nil
}

func (v *Viewer) tagGroups(tag string, catalog *groups.Catalog, number func(groups.Group) int) {
	numbers := make([]uint32, v.index.Len())
	for event, n := range v.grouping.nodes {
		if event > 0 && n != timeline.None {
			numbers[n] = uint32(number(catalog.Partition.Of(causality.Node(event))))
		}
	}
	v.index.Tag(tag, numbers)
}

func (v *Viewer) groupsGraph(name string) (*graph, error) {
	g, err := v.group()
	if err != nil {
		return nil, err
	}
	var drawn *graph
	switch name {
	case "groups":
		drawn = v.patternsGraph(tagPattern, g.atoms, newGraph("Atomic groups", "Alike groups are one node. An arrow counts how often one directly follows another."))
	case "groups/molecules":
		molecules := groups.Molecules(g.atoms.Partition.Graph).Shapes()
		v.tagGroups(tagMolecule, molecules, func(group groups.Group) int { return molecules.Of(group).Number })
		drawn = v.patternsGraph(tagMolecule, molecules, newGraph("Molecules", "Groups that keep each critical section and each round of a loop whole."))
	default:
		drawn = v.dagGraph(g.atoms)
	}
	drawn.Variants = groupVariants
	return drawn, nil
}

// groupNode describes a group by its steps.
func (v *Viewer) groupNode(catalog *groups.Catalog, group groups.Group) graphNode {
	shape := catalog.Of(group)
	node := graphNode{Alarm: shape.Odd != "", Link: link{Event: v.nodeID(v.grouping.nodes[catalog.Partition.Events(group)[0]])}}
	for i, step := range shape.Steps {
		if i == maxSteps {
			node.Details = append(node.Details, "and "+display.Count(len(shape.Steps)-i, "more step"))
			break
		}
		act := step.Act
		text := act.Role.Name + ": " + act.Kind.String()
		if step.Receive != nil {
			text = act.Role.Name + " → " + v.names.Object(act.Object) + " → " + step.Receive.Role.Name
			node.Hue = v.hueOf(act.Object)
		} else if act.Object.Exists() {
			text += " " + v.names.Object(act.Object)
		}
		node.Details = append(node.Details, text)
	}
	node.Label, node.Details = node.Details[0], append(node.Details[1:], v.names.Position(shape.Steps[0].Act.Site), shape.Odd)
	return node
}

// patternsGraph fills in the DAG with alike groups coalesced.
func (v *Viewer) patternsGraph(tag string, catalog *groups.Catalog, g *graph) *graph {
	shapes := slices.Clone(catalog.Shapes[:min(len(catalog.Shapes), maxPatterns)])
	slices.SortFunc(shapes, func(a, b *groups.Shape) int { return int(a.First) - int(b.First) })
	for _, shape := range shapes {
		node := v.groupNode(catalog, shape.First)
		node.Label, node.Link.Search = display.Times(node.Label, shape.Count), tag+":"+strconv.Itoa(shape.Number)
		g.add(node)
	}
	for to, shape := range shapes {
		for _, after := range shape.After {
			if from := slices.Index(shapes, after.Shape); from >= 0 {
				g.Edges = append(g.Edges, graphEdge{From: from, To: to, Label: display.Number(after.Count), Weight: uint64(after.Count)})
			}
		}
	}
	if left := len(catalog.Shapes) - len(shapes); left > 0 {
		g.Note = "left out: " + display.Count(left, "rarer shape") + " of group; 'ddgen groups --all' lists them"
	}
	return g
}

// dagGraph returns the DAG of the first groups that hold a message, without the edges that others imply.
func (v *Viewer) dagGraph(catalog *groups.Catalog) *graph {
	g, p := newGraph("Group DAG", "The atomic groups that hold a message. Each comes after those above it that lead to it."), catalog.Partition
	type reach struct{ nearest, beyond uint64 } // sets of the nodes that precede a group
	var reaches []reach
	var before []groups.Group
	left := 0
	for group := range groups.Group(p.Len()) {
		first := v.grouping.nodes[p.Events(group)[0]]
		drawn := catalog.Of(group).HasMessage && first != timeline.None && v.index.Shape(first).Kind != ""
		if len(g.Nodes) == maxGroups {
			if drawn {
				left++
			}
			continue
		}
		var r reach
		for before = p.After(before[:0], group); len(before) > 0; before = before[:len(before)-1] {
			earlier := reaches[before[len(before)-1]]
			r = reach{r.nearest | earlier.nearest, r.beyond | earlier.beyond}
		}
		if drawn {
			node := v.groupNode(catalog, group)
			node.Link.Search = timeline.TagGroup + ":" + strconv.Itoa(int(group)+1)
			to := g.add(node)
			for from := range to {
				if r.nearest&^r.beyond&(1<<from) != 0 {
					g.Edges = append(g.Edges, graphEdge{From: from, To: to})
				}
			}
			r = reach{nearest: 1 << to, beyond: r.nearest | r.beyond}
		}
		reaches = append(reaches, r)
	}
	switch {
	case left > 0:
		g.Note = "left out: " + display.Count(left, "later group") + "; --since picks another stretch"
	case len(g.Nodes) == 0:
		g.Note = "No group of this run holds a message."
	}
	return g
}
