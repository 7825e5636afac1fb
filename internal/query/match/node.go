package match

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history/display"
)

// A Kind says what a [Node] stands for.
type Kind string

// The kinds, from the root down.
const (
	ModelNode      Kind = "model"
	EventNode      Kind = "event"
	PartNode       Kind = "part"
	GoroutinesNode Kind = "goroutines"
	BehaviorNode   Kind = "behavior"
	LeafNode       Kind = "leaf"
)

// A Node of the folded tree stands for alike instances: those that did the same things at the same lines.
type Node struct {
	Kind   Kind   `json:"kind"`
	Name   string `json:"name"`
	Label  string `json:"label"`            // a line for people, with the name and the counts
	Path   string `json:"path,omitempty"`   // of its first instance, for [Result.Find]
	Failed bool   `json:"failed,omitempty"` // the mismatch lies within it

	Instances int `json:"instances"`
	Least     int `json:"least"` // of its instances in one instance of its parent
	Most      int `json:"most"`
	Events    int `json:"events"` // that are watched, in all its instances

	Rounds     [][2]int     `json:"rounds,omitempty"`     // the first ranges of its places in its parent's first instance
	Goroutines []string     `json:"goroutines,omitempty"` // the ids of the first few
	Attributes []*Attribute `json:"attributes,omitempty"`
	Children   []*Node      `json:"children,omitempty"`
	*Leaf                   // the first event of a leaf
}

// An Attribute is the values that a let has for the instances of a node.
type Attribute struct {
	Name   string `json:"name"`
	Values []any  `json:"values"`         // the first few that differ, in the order of the instances
	More   bool   `json:"more,omitempty"` // there are others
}

const (
	maxValues = 8 // of an attribute
	maxRounds = 4 // ranges
)

func (a *Attribute) add(value any) {
	if slices.Contains(a.Values, value) {
		return
	}
	a.More = len(a.Values) == maxValues
	if !a.More {
		a.Values = append(a.Values, value)
	}
}

// label writes the node's line. ids are its first goroutines, as people see them.
func (n *Node) label(ids []string, moreRounds bool) string {
	label := display.Clean(n.Name)
	switch {
	case len(n.Rounds) == 1 && n.Instances == 1:
		label += fmt.Sprintf("[%d]", n.Rounds[0][0])
	case n.Least != n.Most:
		label += " ×" + display.Number(n.Least) + "–" + display.Number(n.Most)
	case n.Most != 1:
		label += " ×" + display.Number(n.Most)
	}
	var ranges []string
	for _, r := range n.Rounds {
		ranges = append(ranges, fmt.Sprint(r[0]))
		if r[1] > r[0] {
			ranges[len(ranges)-1] += fmt.Sprint("–", r[1])
		}
	}
	if len(ranges) > 0 && n.Instances > 1 {
		label += " [" + enumerate(ranges, moreRounds) + "]"
	}
	if few := min(len(ids), 3); few > 1 || few == 1 && ids[0] != n.Name {
		label += " (" + enumerate(ids[:few], len(ids) > few) + ")"
	}
	for _, a := range n.Attributes {
		var values []string
		for _, value := range a.Values {
			values = append(values, show(value))
		}
		label += "  " + a.Name + " = " + enumerate(values, a.More)
	}
	return label
}

func enumerate(words []string, more bool) string {
	if more {
		return strings.Join(words, ", ") + ", …"
	}
	return strings.Join(words, ", ")
}
