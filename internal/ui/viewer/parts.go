package viewer

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
)

// These are the forms that the page knows how to draw. All their text is clean.

// A link leads to the diagram: to an event, to the matches of a search, or both.
type link struct {
	Event  string `json:"event,omitempty"`
	Search string `json:"search,omitempty"`
}

type graph struct {
	Title    string      `json:"title"`
	About    string      `json:"about"`
	Note     string      `json:"note,omitempty"`     // what is left out, or why there is nothing
	Variants [][2]string `json:"variants,omitempty"` // the resources that show the same in other ways, each with a name
	Nodes    []graphNode `json:"nodes"`
	Edges    []graphEdge `json:"edges"`

	nodeAt map[any]int    // by what the node stands for
	edgeAt map[[2]int]int // by its ends
}

type graphNode struct {
	Label   string   `json:"label"`
	Details []string `json:"details,omitempty"`
	Round   bool     `json:"round,omitempty"` // it is an object
	Odd     bool     `json:"odd,omitempty"`
	Alarm   bool     `json:"alarm,omitempty"`
	Hue     int      `json:"hue,omitempty"`
	Link    link     `json:"link"`
}

type graphEdge struct {
	From   int    `json:"from"`
	To     int    `json:"to"`
	Label  string `json:"label,omitempty"`
	Weight uint64 `json:"weight,omitempty"`
	Alarm  bool   `json:"alarm,omitempty"`
	Hue    int    `json:"hue,omitempty"`
	Link   link   `json:"link"`

	messages, closes uint64 // that pass along it, in a flow graph
}

// maxNodes bounds a graph. More than that nobody can read.
const maxNodes = 80

func newGraph(title, about string) *graph {
	return &graph{Title: title, About: about, Nodes: []graphNode{}, Edges: []graphEdge{}, nodeAt: map[any]int{}, edgeAt: map[[2]int]int{}}
}

func (g *graph) add(node graphNode) int {
	node.Details = slices.DeleteFunc(node.Details, func(line string) bool { return line == "" })
	g.Nodes = append(g.Nodes, node)
	return len(g.Nodes) - 1
}

// node returns the index of the node that stands for key. If there is none yet, it adds the one that describe returns.
func (g *graph) node(key any, describe func() graphNode) int {
	if _, known := g.nodeAt[key]; !known {
		g.nodeAt[key] = g.add(describe())
	}
	return g.nodeAt[key]
}

// edge returns the edge between two nodes, which it adds if there is none yet. The result is valid until the next call.
func (g *graph) edge(from, to int) (edge *graphEdge, added bool) {
	ends := [2]int{from, to}
	_, known := g.edgeAt[ends]
	if !known {
		g.edgeAt[ends], g.Edges = len(g.Edges), append(g.Edges, graphEdge{From: from, To: to})
	}
	return &g.Edges[g.edgeAt[ends]], !known
}

// A card is a box of facts and lists in the page's side panel.
type card struct {
	Title   string      `json:"title"`
	Facts   [][2]string `json:"facts"`
	Doubts  []string    `json:"doubts,omitempty"`
	Lists   []listing   `json:"lists"`
	Command []string    `json:"command,omitempty"` // the words between ddgen and the run
}

func newCard(title string) *card {
	return &card{Title: title, Facts: [][2]string{}, Lists: []listing{}}
}

func (s *card) fact(name, value string) { s.Facts = append(s.Facts, [2]string{name, value}) }

type listing struct {
	Title   string  `json:"title"`
	Entries []entry `json:"entries"`
	More    int     `json:"more,omitempty"`
}

type entry struct {
	Label  string      `json:"label"`
	Pos    string      `json:"pos,omitempty"`
	Event  string      `json:"event,omitempty"`
	Values [][2]string `json:"values,omitempty"`
}

// maxEntries bounds a listing.
const maxEntries = 40

// addListing appends a listing of the first items, unless there are none.
func addListing[T any](lists *[]listing, title string, items []T, describe func(T) entry) {
	l := listing{Title: title, More: max(len(items)-maxEntries, 0)}
	for _, item := range items[:len(items)-l.More] {
		l.Entries = append(l.Entries, describe(item))
	}
	if len(items) > 0 {
		*lists = append(*lists, l)
	}
}

// term returns a word of the page's search language that any of values meets.
func term(field string, values ...string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = value
		if value == "" || strings.ContainsFunc(value, func(r rune) bool { return r > '~' || strings.ContainsRune(`", \`, r) }) {
			quoted[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
		}
	}
	return field + ":" + strings.Join(quoted, ",")
}

// alikeSearch returns a search for the events of o and the objects like it.
func (v *Viewer) alikeSearch(o history.Object) string {
	search := term("object", diagram.Name(o.Name()))
	if made := v.names.Position(o.Site()); made != "" {
		search += " " + term("object", made)
	}
	return search
}

// goroutinesSearch returns a search for the events of goroutines, and of those that are folded with them.
func (v *Viewer) goroutinesSearch(goroutines []*history.Goroutine) string {
	var names []string
	for _, g := range goroutines {
		if name := v.index.Folds[v.index.Lanes[v.index.LaneOf(g)].Fold].Name; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	search := term("goroutine", names...)
	if len(v.run.Processes) > 1 && !slices.ContainsFunc(goroutines, func(g *history.Goroutine) bool { return g.Process != goroutines[0].Process }) {
		search += " " + term("process", goroutines[0].Process.ID)
	}
	return search
}

// hueOf returns the hue that the diagram gives to o, or 0.
func (v *Viewer) hueOf(o history.Object) int {
	name, made := diagram.Name(o.Name()), v.names.Position(o.Site())
	if at := slices.IndexFunc(v.index.Shapes, func(s diagram.Shape) bool { return s.Hue != 0 && s.Object == name && s.Made == made }); at >= 0 {
		return v.index.Shapes[at].Hue
	}
	return 0
}
