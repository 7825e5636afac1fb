// Package cluster makes several running processes look like one to a console.
//
// A [Group] answers the requests of package protocol. It sends each to the process that it concerns, or to all,
// and joins the replies. The numbers of goroutines and objects carry their process, and ids begin with its name.
//
// A process that ends or cannot be reached is left out from then on, and [Group.Missing] names it.
package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/internal/remote/agent"
)

// A Group is the processes that one console has attached to.
type Group struct {
	// Note, if it is set before the first request, is told what happens during one.
	Note func(format string, args ...any)
	// Doubt says why [Group.Missing] may be incomplete, or is empty.
	Doubt string

	agents  *agent.Cluster // nil for the processes of this machine
	members []*member
	absent  []string // agents and processes that were never reached, each with why
	halted  bool     // from the first halt on, the processes stand still between requests
	gone    chan struct{}
	telling sync.Mutex // makes the calls of Note and of the function for hits one at a time

	reported sync.Map  // has the key of each deadlock that the user has seen
	warning  sync.Once // that the traces cannot be read

	halts atomic.Int64  // that wait their turn
	nudge chan struct{} // wakes a movement after each of them

	mutex  sync.Mutex
	latest chan struct{} // closed once the latest request has been answered
}

// Begin returns a function that waits for the reply to a request. Requests are served in order, and a
// waiting Halt ends the movement before it. Once no process is left, the error is a [remote.ErrGone].
func (g *Group) Begin(request protocol.Request) func() (protocol.Reply, error) {
	if request.Op == protocol.Halt {
		g.halts.Add(1)
		select {
		case g.nudge <- struct{}{}:
		default:
		}
	}
	g.mutex.Lock()
	previous, done := g.latest, make(chan struct{})
	g.latest = done
	g.mutex.Unlock()
	var reply protocol.Reply
	var err error
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		if request.Op == protocol.Halt {
			g.halts.Add(-1)
		}
		reply, err = g.handle(request)
		if len(g.present()) == 0 {
			<-g.gone
			err = remote.ErrGone
		}
	}()
	return func() (protocol.Reply, error) {
		<-done
		return reply, err
	}
}

// Close lets every process run on.
func (g *Group) Close() {
	for _, m := range g.members {
		m.Close()
	}
	if g.agents != nil {
		g.agents.Close()
	}
}

// Gone is closed once no process is left.
func (g *Group) Gone() <-chan struct{} { return g.gone }

// OnHits has f called with the hits that do not halt.
func (g *Group) OnHits(f func([]protocol.Hit)) {
	for _, m := range g.members {
		m.OnHits(func(hits []protocol.Hit) {
			g.telling.Lock()
			defer g.telling.Unlock()
			m.qualifyHits(hits)
			f(hits)
		})
	}
}

// Names returns those of the processes, the lost ones too.
func (g *Group) Names() (names []string) {
	for _, m := range g.members {
		names = append(names, m.name)
	}
	return names
}

// A Process describes one of a group.
type Process struct {
	Name  string
	Where string // its process id, and its agent if it has one
	Args  []string
}

// Processes returns those that still answer. No request may be under way.
func (g *Group) Processes() (processes []Process, _ error) {
	_, err := g.Begin(protocol.Request{Op: protocol.Ping})()
	for _, m := range g.present() {
		processes = append(processes, Process{m.name, describe("", m.Hello.PID, m.agent), m.Hello.Args})
	}
	return processes, err
}

// Missing names each agent and process that the group's answers lack, with why.
func (g *Group) Missing() []string {
	missing := slices.Clone(g.absent)
	for _, m := range g.members {
		if m.isLost() {
			missing = append(missing, m.absence())
		}
	}
	return missing
}

func (g *Group) present() []*member {
	return slices.DeleteFunc(slices.Clone(g.members), (*member).isLost)
}

func (g *Group) note(format string, args ...any) {
	g.telling.Lock()
	defer g.telling.Unlock()
	if g.Note != nil {
		g.Note(format, args...)
	}
}

func (g *Group) handle(r protocol.Request) (protocol.Reply, error) {
	switch {
	case r.Op == protocol.Halt && g.halted: // the movement before it has seen to that
		return protocol.Reply{Stop: protocol.Stop{Events: g.events()}}, nil
	case r.Op == protocol.Halt:
		return protocol.Reply{Stop: g.settle(g.haltEach(protocol.Stop{}))}, nil
	case r.Op == protocol.Continue:
		return g.runToHalt(r), nil
	case r.Op == protocol.Step && r.Goroutine == 0:
		return g.step()
	case r.Op == protocol.SetBreakpoints:
		return g.join(g.each(func(m *member) (protocol.Reply, error) {
			return m.call(protocol.Request{Op: r.Op, Breakpoints: g.breakpointsOf(m, r.Breakpoints), Unfold: r.Unfold})
		}))
	case r.Op == protocol.Ping, r.Op == protocol.SetLevel, r.Op == protocol.ListSites,
		r.Op == protocol.ListGoroutines && r.Goroutine == 0, r.Op == protocol.ListObjects && r.Object == 0 && r.Expr == nil:
		r.Goroutine = 0
		return g.join(g.askAll(r))
	}
	reply, err := g.route(r)
	if err == nil && !r.Check && slices.Contains(wakers, r.Op) {
		reply.Stop = g.settle(reply.Stop) // what it wrote may wake a reader elsewhere
	}
	return reply, err
}

// wakers are the requests to one process that may move its goroutines.
var wakers = []protocol.Op{protocol.Step, protocol.Choose, protocol.Insert, protocol.Extract, protocol.Forward}

// route sends a request to the process that has its object, or else its goroutine.
func (g *Group) route(r protocol.Request) (protocol.Reply, error) {
	index := indexOf(cmp.Or(r.Object, r.Goroutine))
	if present := g.present(); r.Object == 0 && r.Goroutine == 0 && len(present) > 0 {
		index = present[0].index
	}
	if index >= len(g.members) {
		return protocol.Reply{}, errors.New("there is no such process")
	} else if r.Target != 0 && indexOf(r.Target) != index {
		return protocol.Reply{}, errors.New("a message cannot go to a channel of another process")
	}
	if indexOf(r.Goroutine) != index { // its variables mean nothing there
		r.Goroutine = 0
	}
	r.Goroutine, r.Object, r.Target = within(r.Goroutine), within(r.Object), within(r.Target)
	m := g.members[index]
	reply, err := m.call(r)
	if errors.Is(err, remote.ErrGone) {
		err = errors.New("missing: " + m.absence())
	}
	return reply, err
}

// An answer is one process's.
type answer struct {
	protocol.Reply
	from *member
	err  error
}

// each asks all processes at once. It leaves out those that are lost, or get lost.
func (g *Group) each(ask func(*member) (protocol.Reply, error)) []answer {
	present := g.present()
	answers := make([]answer, len(present))
	var asking sync.WaitGroup
	for i, m := range present {
		asking.Go(func() {
			reply, err := ask(m)
			answers[i] = answer{reply, m, err}
		})
	}
	asking.Wait()
	return slices.DeleteFunc(answers, func(a answer) bool { return errors.Is(a.err, remote.ErrGone) })
}

func (g *Group) askAll(r protocol.Request) []answer {
	return g.each(func(m *member) (protocol.Reply, error) { return m.call(r) })
}

// join puts the lists of several replies together. It fails if any process has refused.
func (g *Group) join(answers []answer) (all protocol.Reply, err error) {
	listed := map[protocol.Site]bool{}
	for _, a := range answers {
		if a.err != nil && err == nil {
			err = a.err
			if len(g.members) > 1 {
				err = fmt.Errorf("%s: %w", a.from.name, err)
			}
		}
		all.Goroutines, all.Objects = append(all.Goroutines, a.Goroutines...), append(all.Objects, a.Objects...)
		all.Omitted += a.Omitted
		for _, site := range a.Sites {
			if !listed[site] {
				listed[site], all.Sites = true, append(all.Sites, site)
			}
		}
	}
	return all, err
}

// breakpointsOf returns what applies to m. The name or id of a channel may begin with that of a process, as in kv~2/updates.
func (g *Group) breakpointsOf(m *member, all []protocol.Breakpoint) (own []protocol.Breakpoint) {
	for _, b := range all {
		named := b.Channels
		b.Channels = nil
		for _, c := range named {
			if g.narrow(m, &c.Name, &c.Operand, &c.ID) {
				b.Channels = append(b.Channels, c)
			}
		}
		if cmp.Or(b.Process, m.name) == m.name && (len(named) == 0 || len(b.Channels) > 0) {
			own = append(own, b)
		}
	}
	return own
}

// narrow takes m's name off the front of names, and reports false if one begins with that of another process.
func (g *Group) narrow(m *member, names ...*string) bool {
	for _, name := range names {
		process, rest, found := strings.Cut(*name, "/")
		switch {
		case !found:
		case process == m.name:
			*name = rest
		case slices.ContainsFunc(g.members, func(other *member) bool { return other.name == process }):
			return false
		}
	}
	return true
}
