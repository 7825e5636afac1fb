package groups

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// A Catalog is the groups of a partition, coalesced by shape.
type Catalog struct {
	Partition *Partition
	Shapes    []*Shape  // those with messages first, and of each sort the commonest first
	Oddities  []*Oddity // the most suspect first

	shapeOf []uint32 // by Group, into found
	found   []*Shape // in the order in which they were met
	steps   *steps
	names   *display.Names
}

// A Shape is the groups that have the same steps, however many times each.
type Shape struct {
	Number int     // its place in Shapes, from 1
	Steps  []*Step // in the order of the first group
	Title  string  // clean: its first message or event, and how many more steps it has
	Odd    string  // clean: why its groups are odd, or ""
	After  []Link  // the commonest first

	Count             int // of groups
	First, Last       Group
	Smallest, Largest int // events in a group
	HasMessage        bool

	links map[*Shape]int
}

// A Link counts the edges of the DAG that lead from the groups of a shape to those of another.
// A loop in the program makes a cycle of links.
type Link struct {
	Shape *Shape
	Count int
}

// Of returns the shape of a group.
func (c *Catalog) Of(g Group) *Shape { return c.found[c.shapeOf[g]] }

// Outline returns a clean line for each step of a shape. If limit is not 0 and there
// are more steps than that, it has the first that send, and a line that counts the rest.
func (c *Catalog) Outline(shape *Shape, limit int) (lines []string) {
	steps := shape.Steps
	if limit > 0 && len(steps) > limit+1 {
		sending := slices.DeleteFunc(slices.Clone(steps), func(s *Step) bool { return shape.HasMessage && !s.Sends() })
		steps = sending[:min(len(sending), limit)]
	}
	for _, step := range steps {
		lines = append(lines, step.Text(c.names))
	}
	if len(steps) < len(shape.Steps) {
		lines = append(lines, "and "+display.Count(len(shape.Steps)-len(steps), "more step"))
	}
	return lines
}

// Shapes coalesces the groups, and finds the odd ones.
func (p *Partition) Shapes() *Catalog {
	c := &Catalog{Partition: p, shapeOf: make([]uint32, p.Len()), steps: newSteps(p), names: display.NewNames(p.Graph.Run)}
	byKey := map[string]uint32{}
	var (
		distinct []*Step
		numbers  []uint32
		key      []byte
		after    []Group
	)
	for g := range Group(p.Len()) {
		distinct, numbers, key = c.countSteps(distinct[:0], g), numbers[:0], key[:0]
		for _, step := range distinct {
			numbers = append(numbers, step.number)
		}
		slices.Sort(numbers)
		for _, number := range numbers {
			key = binary.LittleEndian.AppendUint32(key, number)
		}
		index, known := byKey[string(key)]
		if !known {
			index = uint32(len(c.found))
			byKey[string(key)], c.found = index, append(c.found, c.newShape(g, distinct))
		}
		c.shapeOf[g] = index
		shape, size := c.found[index], len(p.Events(g))
		shape.Count, shape.Last = shape.Count+1, g
		shape.Smallest, shape.Largest = min(shape.Smallest, size), max(shape.Largest, size)
		after = p.After(after[:0], g)
		for _, earlier := range after {
			shape.links[c.Of(earlier)]++
		}
	}
	c.rank()
	c.findOddities()
	return c
}

// countSteps counts the steps of g, and appends each once.
func (c *Catalog) countSteps(distinct []*Step, g Group) []*Step {
	p := c.Partition
	for _, n := range p.Events(g) {
		// Whether a call has a line may depend on timing, so it is no part of a larger group's shape.
		if mate := p.mate(n); mate != eventgraph.None && mate < n || p.isFolded(n) && len(p.Events(g)) > 1 {
			continue
		}
		step := c.steps.of(n)
		step.Count++
		if step.Count == 1 {
			step.First = n
		}
		if step.seenIn != uint32(g)+1 {
			step.seenIn, distinct = uint32(g)+1, append(distinct, step)
		}
	}
	return distinct
}

func (c *Catalog) newShape(first Group, steps []*Step) *Shape {
	shape := &Shape{Steps: slices.Clone(steps), First: first, Smallest: len(c.Partition.Events(first)), links: map[*Shape]int{}}
	message := slices.IndexFunc(steps, (*Step).Sends)
	shape.HasMessage, shape.Title = message >= 0, steps[max(message, 0)].Text(c.names)
	if len(steps) > 1 {
		shape.Title += ", and " + strconv.Itoa(len(steps)-1) + " more"
	}
	return shape
}

func (c *Catalog) rank() {
	c.Shapes = slices.Clone(c.found)
	slices.SortStableFunc(c.Shapes, func(a, b *Shape) int {
		if a.HasMessage == b.HasMessage {
			return cmp.Compare(b.Count, a.Count)
		} else if a.HasMessage {
			return -1
		}
		return 1
	})
	for i, shape := range c.Shapes {
		shape.Number = i + 1
	}
	for _, shape := range c.Shapes {
		for earlier, count := range shape.links {
			shape.After = append(shape.After, Link{earlier, count})
		}
		shape.links = nil
		slices.SortFunc(shape.After, func(a, b Link) int {
			return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Shape.Number, b.Shape.Number))
		})
	}
}
