package match

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/query/match/automaton"
)

// maxVariants bounds the shapes that one statement has under one node. Those that come later share a fold.
const maxVariants = 20

// A fold gathers instances into a Node.
type fold struct {
	Node
	key      foldKey
	children []*fold
	index    map[foldKey]*fold // of children, once they are many
	variants map[int32]int

	goroutines []*goroutine
	lets       []*model.Query
	moreRounds bool

	parent  int // the instance of its parent that it was last seen in, from 1
	parents int // how many it has been seen in
	inside  int // its instances in that one
}

type foldKey struct {
	kind   uint8
	number int32 // of an item or a leaf
	shape  shape
	name   string // of a behavior; or the status of a goroutine, or that a node is open
}

const (
	ofItem uint8 = iota
	ofSpan
	ofBehavior
	ofLeaf
)

// child counts one more instance of a child, which it adds if it is new.
func (f *fold) child(key foldKey) (c *fold, isNew bool) {
	c = f.find(key)
	if c == nil && key.kind <= ofSpan {
		if f.variants == nil {
			f.variants = map[int32]int{}
		}
		f.variants[key.number]++
		if f.variants[key.number] > maxVariants {
			key.shape = 0
			c = f.find(key)
		}
	}
	isNew = c == nil
	if isNew {
		c = &fold{key: key}
		f.children = append(f.children, c)
	}
	if c.parent != f.Instances {
		c.flush()
		c.parent, c.parents = f.Instances, c.parents+1
	}
	c.Instances, c.inside = c.Instances+1, c.inside+1
	return c, isNew
}

func (f *fold) find(key foldKey) *fold {
	const few = 8
	if len(f.children) > few {
		if f.index == nil {
			f.index = map[foldKey]*fold{}
		}
		for _, c := range f.children[len(f.index):] {
			f.index[c.key] = c
		}
		return f.index[key]
	}
	for _, c := range f.children {
		if c.key == key {
			return c
		}
	}
	return nil
}

func (f *fold) flush() {
	if f.inside > 0 {
		f.Least, f.Most, f.inside = min(cmp.Or(f.Least, f.inside), f.inside), max(f.Most, f.inside), 0
	}
}

// A treeFolder walks a tree.
type treeFolder struct {
	*tree
	shapes shapes
	chain  []int32          // the named nodes that it is within
	counts map[string]int32 // the instances so far of the names that have attributes
	stack  []*fold          // a goroutine's fold, and those of the behaviors that it is within
}

func (t *tree) fold() *Node {
	f, top := &treeFolder{tree: t, shapes: t.shapes(), counts: map[string]int32{}}, &fold{Node: Node{Instances: 1}}
	f.node(top, 0)
	root := f.finish(top.children[0], 1)
	root.Kind = ModelNode
	return root
}

func (f *treeFolder) node(parent *fold, n int32) (events int) {
	it, key := f.itemOf(n), foldKey{kind: ofItem, number: f.nodes.at(n).item, shape: f.shapes.nodes[n]}
	if it.role != nil {
		key.shape = 0 // its goroutines are told apart
	}
	if f.isOpen(n) {
		key.name = "open"
	}
	c, isNew := parent.child(key)
	if it.name != "" {
		f.chain = append(f.chain, n)
		defer func() { f.chain = f.chain[:len(f.chain)-1] }()
	}
	if isNew {
		f.begin(c, EventNode, it.name)
		c.Failed, c.Path = f.isOpen(n) && it.role == nil, f.pathOf(f.chain)
	}
	f.attributes(c, it.name, n)
	if it.name != "" && n > 0 && parent.Instances == 1 && !c.moreRounds {
		c.addRound(f.placeIn(f.chain[len(f.chain)-2], n))
	}
	if it.role != nil {
		events = f.part(c, n)
	}
	for child := n + 1; child < f.nodes.at(n).end; child = f.nodes.at(child).end {
		events += f.node(c, child)
	}
	c.Events += events
	return events
}

func (f *treeFolder) begin(c *fold, kind Kind, name string) {
	c.Kind, c.Name = kind, name
	for _, q := range f.file.Attributes {
		if q.Subject == name {
			c.lets = append(c.lets, q)
		}
	}
}

// attributes works out the lets of the next instance of a name, which lies in node n.
func (f *treeFolder) attributes(c *fold, name string, n int32) {
	if len(c.lets) == 0 {
		return
	}
	f.counts[name]++
	if f.isOpen(n) {
		return
	}
	for k, q := range c.lets {
		if k == len(c.Attributes) {
			c.Attributes = append(c.Attributes, &Attribute{Name: q.Name})
		}
		f.at = q.At
		if !c.Attributes[k].More {
			c.Attributes[k].add(Instance{f.tree, name, f.counts[name] - 1, nil}.scalar(q))
		}
	}
}

func (f *fold) addRound(place, count int) {
	switch last := len(f.Rounds) - 1; {
	case count == 1:
	case last >= 0 && f.Rounds[last][1] == place-1:
		f.Rounds[last][1] = place
	case len(f.Rounds) == maxRounds:
		f.moreRounds = true
	default:
		f.Rounds = append(f.Rounds, [2]int{place, place})
	}
}

func (f *treeFolder) part(c *fold, n int32) (events int) {
	it := f.itemOf(n)
	if c.Instances == 1 {
		c.Kind, c.Name = PartNode, it.role.Heading
		if it.name != "" {
			c.Name += " as " + it.name
		} else {
			c.Path = ""
		}
	}
	first, end := f.spansOf(n)
	for k := first; k < end; k++ {
		events += f.span(c, n, k)
	}
	if f.isOpen(n) {
		c.Failed = !it.role.allowsActive(int(end-first)) || slices.ContainsFunc(it.role.goroutines, func(m *goroutine) bool {
			return f.mismatch.outcomes[m].status.isFault()
		})
	}
	return events
}

func (f *treeFolder) span(part *fold, n, k int32) (events int) {
	s, key := *f.spans.at(k), foldKey{kind: ofSpan, shape: f.shapes.spans[k]}
	m := f.goroutines[s.goroutine]
	if f.isOpen(n) {
		key.name = string(f.mismatch.outcomes[m].status)
	}
	c, isNew := part.child(key)
	if isNew {
		c.Kind, c.Name, c.Failed, c.Path = GoroutinesNode, m.function, Status(key.name).isFault(), f.narrowed(f.pathOf(f.chain), m)
	} else if key.shape != c.key.shape && c.Name != m.function {
		c.Name = "others"
	}
	if len(c.goroutines) < maxNamed && !slices.Contains(c.goroutines, m) {
		c.goroutines = append(c.goroutines, m)
	}
	f.stack = append(f.stack[:0], c)
	f.itemOf(n).role.Parse(f.symbolsOf(s), func(i int, context *automaton.Context, kept int) {
		f.stack = f.stack[:1+kept]
		f.enter(context, n)
		event := m.events[int(s.from)+i]
		leaf, isNew := f.stack[len(f.stack)-1].child(foldKey{kind: ofLeaf, number: f.leafNumber(event)})
		if isNew {
			label := f.label(event)
			leaf.Kind, leaf.Name, leaf.Leaf = LeafNode, actionOf(label), f.leafAt(actionOf(label), m.Process, label.Site)
			leaf.Event = f.graph.Ref(event).ID()
		}
		for _, within := range f.stack {
			within.Events++
		}
		leaf.Events, events = leaf.Events+1, events+1
	})
	return events
}

// enter begins an instance of each behavior around an event that the stack does not hold.
func (f *treeFolder) enter(context *automaton.Context, n int32) {
	if context.Depth() < len(f.stack) {
		return
	}
	f.enter(context.Outer, n)
	c, isNew := f.stack[len(f.stack)-1].child(foldKey{kind: ofBehavior, name: context.Name})
	if isNew {
		f.begin(c, BehaviorNode, context.Name)
	}
	f.attributes(c, context.Name, n)
	f.stack = append(f.stack, c)
}

// finish makes the node of a fold whose parent has so many instances.
func (f *treeFolder) finish(c *fold, parents int) *Node {
	c.flush()
	if c.parents < parents {
		c.Least = 0
	}
	if parents > 1 {
		c.Rounds = nil
	}
	var ids []string
	slices.SortFunc(c.goroutines, func(a, b *goroutine) int { return cmp.Compare(a.number, b.number) })
	for _, m := range c.goroutines {
		c.Goroutines, ids = append(c.Goroutines, m.ID()), append(ids, f.names.ID(m.Process, m.ID()))
	}
	if c.Kind == PartNode {
		slices.SortStableFunc(c.children, func(a, b *fold) int { return cmp.Compare(b.Instances, a.Instances) })
	}
	for _, child := range c.children {
		c.Children = append(c.Children, f.finish(child, c.Instances))
	}
	c.Label = c.label(ids, c.moreRounds)
	return &c.Node
}
