package findings

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// StillRunning is the doubt about a deadlock between processes that does not apply if they are all halted.
const StillRunning = "a process that is still running may have gone on since its trace was read"

// crossProcess looks for cycles of waiting goroutines that pass through connections.
type crossProcess struct {
	*analysis
	emit     func(Wait)                    // may be nil
	servers  map[*history.Socket][]service // by the end that wrote the request
	onSocket map[operation][]*history.Goroutine
	waits    map[*history.Goroutine]*crossWait
	pools    map[history.Object][]*history.Goroutine // see [crossProcess.borrowersOf]
}

// A service is a goroutine's having a request.
type service struct {
	*request
	server *history.Goroutine
}

// A crossWait is whom a goroutine waits for.
type crossWait struct {
	on     []*history.Goroutine
	any    bool            // any one of them could end it, so it lasts only if all of theirs do
	socket *history.Socket // that it waits through, or nil
	relays bool            // it waits on a channel, for what others do on socket
}

// reportCrossProcess reports the deadlocks that no process shows alone. The liveness of all goroutines must be known.
func (a *analysis) reportCrossProcess(tell func(Wait)) {
	if a.requests == nil {
		return
	}
	c := &crossProcess{
		analysis: a, emit: tell, servers: map[*history.Socket][]service{},
		onSocket: map[operation][]*history.Goroutine{}, waits: map[*history.Goroutine]*crossWait{},
		pools: map[history.Object][]*history.Goroutine{},
	}
	for _, g := range a.run.Goroutines {
		for _, served := range a.requests.clients[g.Index].serves {
			if served.socket.Peer.Object.Process() == g.Process && !c.isGone(g) {
				c.servers[served.socket] = append(c.servers[served.socket], service{served, g})
			}
		}
		if want := socketWant(g); want.Object.Exists() {
			c.onSocket[operation{want.Kind, want.Object}] = append(c.onSocket[operation{want.Kind, want.Object}], g)
		}
	}
	for _, g := range a.run.Goroutines {
		if c.isIdle(g) && c.processOf[g.Process].Trace.Damage == "" {
			if wait := c.waitOf(g); wait != nil && len(wait.on) > 0 && !c.endsAnyway(g, wait) {
				c.waits[g] = wait
			}
		}
	}
	c.dropReleasable()
	for _, part := range c.components() {
		if len(part.goroutines) > 1 && slices.ContainsFunc(part.goroutines, waitsForUser) && slices.ContainsFunc(part.goroutines, func(g *history.Goroutine) bool { return c.waits[g].socket != nil }) {
			c.judge(part.goroutines)
		}
	}
}

// endsAnyway reports whether something other than those whom g waits for is expected to end its wait. A pending
// AfterFunc is as good as a deadline. A goroutine that goes on is enough in a process that finished, and else is a doubt.
func (c *crossProcess) endsAnyway(g *history.Goroutine, wait *crossWait) bool {
	p := c.processOf[g.Process]
	return p.timerMayCancel(g) || c.mayInterrupt(g, wait, (*process).timersReach) ||
		p.ending == finished && c.mayInterrupt(g, wait, (*process).unpromptedReach)
}

// socketWant returns what g waits to do on a socket, if it does.
func socketWant(g *history.Goroutine) history.Want {
	if wants := wantsOf(g); len(wants) == 1 && wants[0].Kind.IsNetwork() && wants[0].Object.Socket() != nil {
		return wants[0]
	}
	return history.Want{}
}

func (c *crossProcess) isGone(g *history.Goroutine) bool {
	state := c.walk.EndState(g)
	return state == history.Ended || state == history.Panicked
}

// isIdle reports whether g waits, with no timer to end that and nothing on its way.
func (c *crossProcess) isIdle(g *history.Goroutine) bool {
	want := socketWant(g)
	s := want.Object.Socket()
	switch {
	case s == nil:
		return c.walk.EndState(g) == history.Blocked
	case g.Block.Sleep > 0 || s.Peer == nil || s.Unsure || s.Peer.Shut:
		return false
	}
	return want.Kind != trace.NetRead || s.Peer.Written == s.Read
}

func (c *crossProcess) waitOf(g *history.Goroutine) *crossWait {
	want := socketWant(g)
	s := want.Object.Socket()
	switch want.Kind {
	case trace.NetRead:
		unanswered := func(r *request) bool { return r.number > c.requests.end(s.Peer).latest }
		on := slices.Concat(c.serversOf(s, unanswered), c.requests.end(s.Peer).writers)
		on = slices.DeleteFunc(on, c.isGone)
		if len(on) == 0 {
			on = c.onSocket[operation{trace.NetRead, s.Peer.Object}]
		}
		return &crossWait{on: on, any: true, socket: s}
	case trace.NetWritten:
		if len(c.onSocket[operation{trace.NetRead, s.Peer.Object}]) > 0 {
			return nil
		}
		reader := c.requests.end(s.Peer).reader
		if reader == nil { // whoever has the connection in hand
			return &crossWait{on: c.holdersOfEnd(s.Peer), any: true, socket: s}
		}
		return &crossWait{on: []*history.Goroutine{reader}, any: true, socket: s}
	case trace.NetWrite:
		return &crossWait{on: c.onSocket[operation{trace.NetWritten, s.Object}]}
	case 0:
		return c.localWait(g)
	}
	return nil
}

func (c *crossProcess) holdersOfEnd(s *history.Socket) []*history.Goroutine {
	if writers := c.requests.end(s).writers; len(writers) > 0 || s.Object.Creator() == nil {
		return writers
	}
	return []*history.Goroutine{s.Object.Creator()}
}

// serversOf returns the goroutines that have one of the wanted requests from s.
func (c *crossProcess) serversOf(s *history.Socket, wanted func(*request) bool) (servers []*history.Goroutine) {
	for _, found := range c.servers[s] {
		if wanted(found.request) {
			servers = append(servers, found.server)
		}
	}
	return slices.Compact(servers)
}

func (c *crossProcess) localWait(g *history.Goroutine) *crossWait {
	p, wait := c.processOf[g.Process], &crossWait{any: true}
	if waitsForLock(g) || waitsTo(g, trace.Wait) {
		blockers, known := p.blockersOf(operation{g.Block.Wants[0].Kind, g.Block.Wants[0].Object})
		if !known {
			return nil
		}
		return &crossWait{on: blockers}
	}
	if lent := p.loans.awaitedBy(g); len(lent) > 0 && waitsForPool(g) {
		return &crossWait{on: c.borrowersOf(p, lent), any: true}
	}
	sends := slices.ContainsFunc(g.Block.Wants, func(want history.Want) bool { return want.Kind == trace.Send })
	if asked := c.requests.clients[g.Index].asked; asked != nil && !sends && mayAwait(g, asked) && !asked.socket.Unsure && !asked.socket.Peer.Shut {
		servers := c.serversOf(asked.socket, func(r *request) bool { return r.number >= asked.number && slices.Contains(r.callers, g) })
		if slices.ContainsFunc(servers, func(server *history.Goroutine) bool { return !c.isIdle(server) }) {
			return nil
		}
		// Those who wait on the connection itself are a library's, and wait for more to do.
		servers = slices.DeleteFunc(servers, func(server *history.Goroutine) bool { return socketWant(server).Object == asked.socket.Peer.Object })
		return &crossWait{on: servers, socket: asked.socket, relays: true}
	}
	for _, want := range g.Block.Wants {
		if kind, has := counterparts[want.Kind]; has && p.waits.awaited[want.Object] != nil {
			for _, ref := range p.waits.awaited[want.Object].uses(kind).refs {
				if ref.Goroutine != g && !c.isGone(ref.Goroutine) {
					wait.on = append(wait.on, ref.Goroutine)
				}
			}
		}
	}
	return wait
}

// borrowersOf returns the goroutines that could return one of a pool's loans, or none if the pool may do without them.
func (c *crossProcess) borrowersOf(p *process, lent []*loan) []*history.Goroutine {
	pool := lent[0].pool
	if borrowers, known := c.pools[pool]; known {
		return borrowers
	}
	c.pools[pool] = nil
	if p.poolIsRefilled() {
		return nil
	}
	var bits objectSet
	took := map[*history.Goroutine]bool{}
	for _, l := range lent {
		bits.add(l.bit)
		took[l.Goroutine] = true
	}
	for _, g := range p.Goroutines {
		mayHave := took[g] || !waitsForPool(g) && p.info(g).mayHold.within(bits) != objectSet{}
		if mayHave && !c.isGone(g) && mayBeInUserCode(g) && !waitsTo(g, trace.NetAccept) {
			c.pools[pool] = append(c.pools[pool], g)
		}
	}
	return c.pools[pool]
}

// mayAwait reports whether g's wait could be for the answer to a request. That of a library's client comes through the library's own objects.
func mayAwait(g *history.Goroutine, asked *request) bool {
	return !asked.inLibrary || slices.ContainsFunc(g.Block.Wants, func(want history.Want) bool { return want.Object.Exists() && makerOf(want.Object) != byUser })
}

// dropReleasable forgets each wait that could be ended by a goroutine which is not among the waiting.
func (c *crossProcess) dropReleasable() {
	dependents := map[*history.Goroutine][]*history.Goroutine{}
	var free []*history.Goroutine
	for g, wait := range c.waits {
		for _, other := range wait.on {
			if wait.any {
				dependents[other] = append(dependents[other], g)
				if c.waits[other] == nil {
					free = append(free, other)
				}
			}
		}
	}
	for ; len(free) > 0; free = free[1:] {
		for _, g := range dependents[free[0]] {
			if c.waits[g] != nil {
				delete(c.waits, g)
				free = append(free, g)
			}
		}
		delete(dependents, free[0])
	}
}

func (c *crossProcess) components() []*component {
	graph := &waitGraph{nodes: map[*history.Goroutine]int{}}
	for _, g := range c.run.Goroutines {
		if c.waits[g] != nil {
			graph.nodes[g], graph.waiters = graph.addNode(), append(graph.waiters, g)
		}
	}
	for node, g := range graph.waiters {
		graph.link(node, c.waits[g].on...)
	}
	graph.findComponents()
	return graph.components
}

// judge tells a deadlock from an idle connection, at both ends of which someone waits to read.
func (c *crossProcess) judge(goroutines []*history.Goroutine) {
	// To wait for a reader's end is no more than to read, unless a request is open.
	unanswered := slices.ContainsFunc(goroutines, func(g *history.Goroutine) bool { return c.waits[g].relays })
	pushes := func(g *history.Goroutine) bool {
		return waitsForLock(g) || waitsForPool(g) || waitsTo(g, trace.Send) || waitsTo(g, trace.NetWritten) || unanswered && waitsTo(g, trace.Wait)
	}
	if g := firstWhere(goroutines, pushes); g != nil {
		c.reportCycle(c.shortestCycle(g))
		return
	}
	// Two ends that wait to read are idle, if their processes had other things to do and have done them.
	mayGoOn := !slices.ContainsFunc(processesOf(goroutines), func(p *history.Process) bool { return c.processOf[p].ending != finished })
	accepts := false
	for _, p := range processesOf(goroutines) {
		mayGoOn = mayGoOn || len(c.processOf[p].timedTests) > 0
		for _, g := range p.Goroutines {
			accepts = accepts || waitsTo(g, trace.NetAccept)
			mayGoOn = mayGoOn || !c.isGone(g) && !c.isIdle(g) && !waitsTo(g, trace.NetAccept)
		}
	}
	switch g := firstWhere(goroutines, isMainOrTest); {
	case mayGoOn:
	case !accepts:
		c.reportCycle(c.shortestCycle(cmp.Or(g, goroutines[0])))
	case g != nil && waitsTo(g, trace.NetRead):
		c.processOf[g.Process].note("%s waits at %s to read from %s, which waits to read too; that is a deadlock unless a new connection ends it",
			c.who(g), c.at(g.Block.Site), display.Clean(c.waits[g].socket.Peer.Object.Process().ID))
	}
}

func processesOf(goroutines []*history.Goroutine) (processes []*history.Process) {
	for _, g := range goroutines {
		if !slices.Contains(processes, g.Process) {
			processes = append(processes, g.Process)
		}
	}
	return processes
}

// shortestCycle returns the waits that lead from start back to it, in their order. There must be some.
func (c *crossProcess) shortestCycle(start *history.Goroutine) []*history.Goroutine {
	via := map[*history.Goroutine]*history.Goroutine{}
	for queue := []*history.Goroutine{start}; via[start] == nil; queue = queue[1:] {
		for _, next := range c.waits[queue[0]].on {
			if via[next] == nil && c.waits[next] != nil && next != queue[0] {
				via[next], queue = queue[0], append(queue, next)
			}
		}
	}
	var cycle []*history.Goroutine
	for g := via[start]; g != start; g = via[g] {
		cycle = append(cycle, g)
	}
	cycle = append(cycle, start)
	slices.Reverse(cycle)
	return cycle
}

func (c *crossProcess) reportCycle(cycle []*history.Goroutine) {
	if !slices.ContainsFunc(cycle, func(g *history.Goroutine) bool { return c.waits[g].socket != nil }) {
		return // its own process reports it
	}
	title := cycleTitle(len(cycle)) + " through a connection"
	if processes := processesOf(cycle); len(processes) > 1 {
		title = fmt.Sprintf("%d goroutines in %d processes wait for each other", len(cycle), len(processes))
	}
	d := c.processOf[cycle[0].Process].draft(Deadlock, title, c.blockSites(cycle)...)
	var relays []*trace.Site
	for i, g := range cycle {
		next := cycle[(i+1)%len(cycle)]
		c.info(g).acrossCycle = true
		if wants := g.Block.Wants; c.emit != nil && len(wants) > 0 {
			c.emit(Wait{Kind: wants[0].Kind, Object: wants[0].Object, Waiters: []Waiter{{g, true}}, Enablers: []Waiter{{next, true}}})
		}
		facts, causes := c.explainWait(g, next)
		if c.waits[g].relays {
			relays = append(relays, g.Block.Site)
		} else {
			d.blame(g.Block.Site)
		}
		d.blame(causes...)
		// The trace has no source line for an operation on a socket.
		d.blamelessParty(g, c.processOf[g.Process].sources.withLine(g.Block.Site), facts...).Func = c.across(g)
		d.blame(d.addCallers(c.processOf[g.Process].callersOf(cycle[i : i+1])...)...)
		d.blameTest(g)
	}
	d.blame(relays...)
	if len(relays) > 0 {
		d.Doubts = append(d.Doubts, "a goroutine whose request has had no answer is taken to be waiting for it")
	}
	if slices.ContainsFunc(cycle, func(g *history.Goroutine) bool { return c.mayInterrupt(g, c.waits[g], (*process).unpromptedReach) }) {
		d.Doubts = append(d.Doubts, "a goroutine that could still go on may end one of these waits, as by closing the connection")
	}
	if slices.ContainsFunc(processesOf(cycle), func(p *history.Process) bool { return c.processOf[p].ending == unfinished }) {
		d.Doubts = append(d.Doubts, StillRunning)
	}
	d.addTo(&c.report.Findings)
}

// across names a goroutine with its process.
func (c *crossProcess) across(g *history.Goroutine) string {
	if len(c.processes) == 1 {
		return c.who(g)
	}
	return display.Clean(g.Process.ID) + "/" + c.who(g)
}

func (c *crossProcess) explainWait(g, next *history.Goroutine) (facts []string, causes []*trace.Site) {
	p, wait := c.processOf[g.Process], c.waits[g]
	if wait.socket == nil {
		return p.explain(g)
	}
	x, name := &explanation{process: p, waiter: g}, c.names.Object(wait.socket.Object)
	switch {
	case wait.relays:
		x.say("has had no answer from %s, where %s has its request", name, c.who(next))
	case waitsTo(g, trace.NetRead):
		x.say("reads from %s, with nothing in flight; %s there could write", name, c.who(next))
	default:
		x.say("writes to %s, which is full; %s there does not read", name, c.who(next))
	}
	x.holdings()
	return x.facts, x.causes
}
