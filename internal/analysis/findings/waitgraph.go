package findings

import (
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/scc"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A waitGraph says whom each stuck goroutine waits for. The goroutines are its
// first nodes. Edges pass through a node for each operation, so that many
// waiters and many holders do not make their product.
type waitGraph struct {
	*process
	waiters    []*history.Goroutine
	edges      [][]int
	nodes      map[*history.Goroutine]int
	operations map[operation]int
	holders    map[int]int // by bit: the node of all who may hold those objects
	guessing   bool
	writers    map[history.Object][]*history.Goroutine

	components  []*component // each after all that it waits for
	componentOf []*component // by node
}

// A component is a strongly connected component of a waitGraph.
type component struct {
	goroutines []*history.Goroutine
	cycle      bool       // its members certainly wait for each other
	root       *component // what it comes down to: itself, or a component that it waits for; nil if that has no goroutine
}

// newWaitGraph links each waiter to those who were seen to do what it needs.
// If there are none and guessing is set, it links it to all who may hold the object.
func (p *process) newWaitGraph(waiters []*history.Goroutine, guessing bool) *waitGraph {
	w := &waitGraph{
		process: p, waiters: waiters, edges: make([][]int, len(waiters)), guessing: guessing, nodes: map[*history.Goroutine]int{},
		operations: map[operation]int{}, holders: map[int]int{}, writers: map[history.Object][]*history.Goroutine{},
	}
	for node, g := range waiters {
		w.nodes[g] = node
		if waitsTo(g, trace.Lock) {
			w.writers[g.Block.Wants[0].Object] = append(w.writers[g.Block.Wants[0].Object], g)
		}
	}
	for node, g := range waiters {
		for _, want := range g.Block.Wants {
			if want.Kind == trace.Join {
				w.link(node, p.info(g).subtest)
			} else if p.waits.awaited[want.Object] != nil {
				next := w.operationNode(operation{want.Kind, want.Object}, g)
				w.edges[node] = append(w.edges[node], next)
			}
		}
	}
	w.findComponents()
	return w
}

func (w *waitGraph) link(from int, to ...*history.Goroutine) {
	for _, g := range to {
		if node, waits := w.nodes[g]; waits {
			w.edges[from] = append(w.edges[from], node)
		}
	}
}

func (w *waitGraph) addNode() int {
	w.edges = append(w.edges, nil)
	return len(w.edges) - 1
}

func (w *waitGraph) operationNode(op operation, waiter *history.Goroutine) int {
	node, known := w.operations[op]
	if known {
		return node
	}
	node = w.addNode()
	w.operations[op] = node
	blockers, _ := w.blockersOf(op)
	if op.kind == trace.RLock && !w.walk.State(op.object).Holder.Exists() {
		blockers = w.writers[op.object]
	}
	w.link(node, blockers...)
	if op.object.Class() == trace.ClassChannel {
		for _, lent := range w.loansBefore(waiter) {
			w.link(node, lent.Goroutine)
		}
	}
	if kind, has := counterparts[op.kind]; has {
		for _, ref := range w.waits.awaited[op.object].uses(kind).refs {
			if ref.Goroutine != waiter {
				w.link(node, ref.Goroutine)
			}
		}
	}
	if token := w.tokenIn(op); token.Exists() {
		w.link(node, token.Goroutine)
	}
	if w.guessing && len(w.edges[node]) == 0 && !w.waitsForHolder(waiter) {
		next := w.holdersNode(w.waits.bitOf(op.object, waiter))
		w.edges[node] = append(w.edges[node], next)
	}
	return node
}

// tokenIn returns the send that fills a channel which serves as a lock, if op is to send on one.
func (p *process) tokenIn(op operation) history.Ref {
	if op.kind != trace.Send || op.object.Capacity() != 1 {
		return history.Ref{}
	}
	object := p.waits.awaited[op.object]
	sends := object.uses(trace.Send)
	for _, receive := range object.uses(trace.Recv).refs {
		if _, sent := sends.places[receive.Goroutine]; !sent {
			return history.Ref{}
		}
	}
	if token := sends.latest; token.Exists() && sendsToken(token.Site) && token.Goroutine.Block != nil &&
		token.Goroutine.Block.Site != token.Site {
		return token
	}
	return history.Ref{}
}

// counterparts gives the operation that ends a wait for another.
var counterparts = map[trace.Kind]trace.Kind{
	trace.Send: trace.Recv, trace.Recv: trace.Send, trace.CondWake: trace.Signal, trace.PipeWrite: trace.PipeRead, trace.PipeRead: trace.PipeWrite,
}

func isLocking(kind trace.Kind) bool {
	return kind == trace.Lock || kind == trace.RLock || kind == trace.Once
}

func waitsForLock(g *history.Goroutine) bool {
	return len(wantsOf(g)) == 1 && isLocking(g.Block.Wants[0].Kind)
}

// waitsForHolder reports whether g waits for something that others are known to have: a lock or a loan.
func (p *process) waitsForHolder(g *history.Goroutine) bool {
	return waitsForLock(g) || len(p.loansBefore(g)) > 0
}

func (w *waitGraph) holdersNode(bit int) int {
	if _, known := w.holders[bit]; !known {
		w.holders[bit] = w.addNode()
		for _, g := range w.waiters {
			if w.info(g).mayHold.has(bit) && !waitsTo(g, trace.Join) {
				w.link(w.holders[bit], g)
			}
		}
	}
	return w.holders[bit]
}

// findComponents adds each component after all that it waits for.
func (w *waitGraph) findComponents() {
	w.componentOf = make([]*component, len(w.edges))
	scc.Find(len(w.edges), scc.Range(0, len(w.edges)), func(node, i int) (int, bool) {
		if i == len(w.edges[node]) {
			return 0, false
		}
		return w.edges[node][i], true
	}, w.addComponent)
}

func (w *waitGraph) addComponent(nodes []int) {
	c := new(component)
	slices.Sort(nodes)
	for _, node := range nodes {
		w.componentOf[node] = c
		if node < len(w.waiters) {
			c.goroutines = append(c.goroutines, w.waiters[node])
		}
	}
	c.cycle = len(nodes) > 1 && w.process != nil && w.isCycle(c)
	for _, node := range nodes {
		for _, next := range w.edges[node] {
			if root := w.componentOf[next].root; root != nil && (c.root == nil || root.cycle && !c.root.cycle) {
				c.root = root
			}
		}
	}
	if c.cycle || c.root == nil && len(c.goroutines) > 0 {
		c.root = c
	}
	w.components = append(w.components, c)
}

func (w *waitGraph) hasCycle() bool {
	return slices.ContainsFunc(w.components, func(c *component) bool { return c.cycle })
}

// isCycle tells a deadlock from servers that feed each other and have run out of work.
// Those wait to receive or in a select, and hold no lock meanwhile. Where each has something to send, none is out of work.
func (w *waitGraph) isCycle(c *component) bool {
	locks, pushes, selects, allPush := false, false, false, true
	for _, g := range c.goroutines {
		push := slices.ContainsFunc(g.Block.Wants, func(want history.Want) bool {
			return want.Kind == trace.Send || want.Kind == trace.Wait || want.Kind == trace.PipeWrite
		})
		locks = locks || w.waitsForHolder(g)
		pushes, allPush = pushes || push, allPush && push
		selects = selects || len(g.Block.Wants) > 1
	}
	return locks || len(c.goroutines) > 1 && (allPush || pushes && !selects)
}

// awaitedBy returns the components that any of goroutines is in or waits for, however indirectly.
func (w *waitGraph) awaitedBy(goroutines []*history.Goroutine) map[*component]bool {
	components, seen := map[*component]bool{}, make([]bool, len(w.edges))
	var queue []int
	for _, g := range goroutines {
		queue = append(queue, w.nodes[g])
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !seen[node] {
			seen[node], components[w.componentOf[node]] = true, true
			queue = append(queue, w.edges[node]...)
		}
	}
	return components
}
