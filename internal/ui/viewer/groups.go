package viewer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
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

// groupAtoms works out the atomic groups, and tags the events with them.
func (v *Viewer) groupAtoms() (*groups.Catalog, error) {
	if v.atoms != nil {
		return v.atoms, nil
	}
	events, err := v.index.RunGraph()
	if err != nil {
		return nil, err
	}
	divide := groups.Atoms
	if v.index.Selection.Folds() {
		divide = groups.ShownAtoms
	}
	v.atoms = divide(events).Shapes()
	v.tagGroups(diagram.TagGroup, v.atoms, func(group groups.Group) int { return int(group) + 1 })
	v.tagGroups(tagPattern, v.atoms, func(group groups.Group) int { return v.atoms.Of(group).Number })
	return v.atoms, nil
}

func (v *Viewer) tagGroups(tag string, catalog *groups.Catalog, number func(groups.Group) int) {
	numbers := make([]uint32, v.index.Len()+1)
	for n := eventgraph.Node(1); v.index.HasEvent(n); n++ {
		if catalog.Partition.Holds(n) {
			numbers[n] = uint32(number(catalog.Partition.Of(n)))
		}
	}
	v.index.Tag(tag, numbers)
}

func (v *Viewer) groupsGraph(name string) (*graph, error) {
	atoms, err := v.groupAtoms()
	if err != nil {
		return nil, err
	}
	var drawn *graph
	switch name {
	case "groups":
		drawn = v.patternsGraph(tagPattern, atoms, newGraph("Atomic groups", "Alike groups are one node. Arrows count which comes next."))
	case "groups/molecules":
		divide := groups.Molecules
		if v.index.Selection.Folds() {
			divide = groups.ShownMolecules
		}
		molecules := divide(atoms.Partition.Graph).Shapes()
		v.tagGroups(tagMolecule, molecules, func(group groups.Group) int { return molecules.Of(group).Number })
		drawn = v.patternsGraph(tagMolecule, molecules, newGraph("Molecules", "Groups that keep critical sections and rounds of loops whole."))
	default:
		drawn = v.dagGraph(atoms)
	}
	drawn.Variants = groupVariants
	return drawn, nil
}

// groupNode describes a group by its steps.
func (v *Viewer) groupNode(catalog *groups.Catalog, group groups.Group) graphNode {
	shape := catalog.Of(group)
	node := graphNode{Odd: shape.Odd != ""}
	if first := catalog.Partition.Events(group)[0]; v.index.HasEvent(first) {
		node.Link.Event = v.index.ID(first)
	}
	for i, step := range shape.Steps {
		if i == maxSteps {
			node.Details = append(node.Details, "and "+display.Count(len(shape.Steps)-i, "more step"))
			break
		}
		act := step.Act
		text := act.Role.Name + ": " + act.Action()
		if step.Receive != nil {
			text = act.Role.Name + " → " + v.names.Object(act.Object) + " → " + step.Receive.Role.Name
			node.Hue = cmp.Or(node.Hue, v.hueOf(act.Object))
		} else if act.Object.Exists() {
			text += " " + v.names.Object(act.Object)
		}
		node.Details = append(node.Details, text)
	}
	node.Label, node.Details = node.Details[0], append(node.Details[1:], diagram.Base(v.names.Position(shape.Steps[0].Act.Site)), shape.Odd)
	return node
}

// isShown reports whether the filter keeps any event of a group.
func (v *Viewer) isShown(p *groups.Partition, group groups.Group) bool {
	return slices.ContainsFunc(p.Events(group), func(n eventgraph.Node) bool {
		return v.index.HasEvent(n) && v.index.Shape(n).Kind != ""
	})
}

// patternsGraph fills in the DAG with alike groups coalesced. It has the shapes that tell most,
// and joins two groups if one is the next of those in some goroutine after the other.
func (v *Viewer) patternsGraph(tag string, catalog *groups.Catalog, g *graph) *graph {
	p, counts := catalog.Partition, map[*groups.Shape]int{}
	for group := range groups.Group(p.Len()) {
		if v.isShown(p, group) {
			counts[catalog.Of(group)]++
		}
	}
	shapes := slices.DeleteFunc(slices.Clone(catalog.Shapes), func(shape *groups.Shape) bool { return counts[shape] == 0 })
	if slices.ContainsFunc(shapes, func(shape *groups.Shape) bool { return shape.HasMessage }) {
		shapes = slices.DeleteFunc(shapes, func(shape *groups.Shape) bool { return shape.Largest == 1 && shape.Odd == "" })
	}
	shapes = shapes[:min(len(shapes), maxPatterns)]
	slices.SortFunc(shapes, func(a, b *groups.Shape) int { return int(a.First) - int(b.First) })
	nodeOf := map[*groups.Shape]int{}
	for _, shape := range shapes {
		node := v.groupNode(catalog, shape.First)
		node.Label, node.Link.Search = display.Times(node.Label, counts[shape]), tag+":"+strconv.Itoa(shape.Number)
		nodeOf[shape] = g.add(node)
	}
	g.Edges = v.successions(catalog, nodeOf)
	if left := len(counts) - len(shapes); left > 0 {
		g.Note = "left out: " + display.Count(left, "shape") + " of one event, or rarer than these; 'ddgen groups --all' lists them"
	}
	return g
}

// successions counts, for each two nodes, the groups of one that come next after a group of the other.
func (v *Viewer) successions(catalog *groups.Catalog, nodeOf map[*groups.Shape]int) []graphEdge {
	p, counts := catalog.Partition, map[[2]int]uint64{}
	latest := make([]int, len(v.run.Goroutines)) // the node of each one's latest group, from 1
	for group := range groups.Group(p.Len()) {
		to, drawn := nodeOf[catalog.Of(group)]
		if !drawn || !v.isShown(p, group) {
			continue
		}
		var before [maxPatterns + 1]bool
		for _, event := range p.Events(group) {
			before[latest[p.Graph.Goroutine(event).Index]] = true
		}
		for _, event := range p.Events(group) {
			latest[p.Graph.Goroutine(event).Index] = to + 1
		}
		for from, follows := range before[1:] {
			if follows {
				counts[[2]int{from, to}]++
			}
		}
	}
	edges := []graphEdge{}
	for _, ends := range slices.SortedFunc(maps.Keys(counts), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		edges = append(edges, graphEdge{From: ends[0], To: ends[1], Label: display.Number(counts[ends]), Weight: counts[ends]})
	}
	return edges
}

// dagGraph returns the DAG of the first groups that hold a message, without the edges that others imply.
func (v *Viewer) dagGraph(catalog *groups.Catalog) *graph {
	g, p := newGraph("Group DAG", "Each atomic group that holds a message, after its causes."), catalog.Partition
	type reach struct{ nearest, beyond uint64 } // sets of the nodes that precede a group
	var reaches []reach
	var before []groups.Group
	left := 0
	for group := range groups.Group(p.Len()) {
		drawn := catalog.Of(group).HasMessage && v.isShown(p, group)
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
			node.Details = append(node.Details, node.Link.Event)
			node.Link.Search = diagram.TagGroup + ":" + strconv.Itoa(int(group)+1)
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
