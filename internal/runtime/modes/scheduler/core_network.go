package scheduler

import (
	"strings"

	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// connections is what a schedule knows of the program's sockets.
type connections struct {
	inMemory    bool // some listener is
	needsSystem bool // something may reach a listener behind the back of package net
}

// listening reports whether a new listener is to be in memory.
//
//go:norace
func (c *core) listening(port int) bool {
	if port != 0 {
		c.system.writeJournal(schedule.Line(schedule.FixedPort, nil))
	}
	c.connections.inMemory = !c.config.RealSockets
	c.checkSockets()
	return c.connections.inMemory
}

// checkSockets ends a schedule that must be run again with real sockets.
//
//go:norace
func (c *core) checkSockets() {
	if c.connections.inMemory && c.connections.needsSystem {
		c.system.writeJournal(schedule.Line(schedule.NeedsSockets, nil))
		c.system.exit()
	}
}

// disturb returns the fault that strikes g's event seq, or 0. A delay counts as one of goroutines that could run does.
//
//go:norace
func (c *core) disturb(g *scheduled, seq uint64, possible netfault.Set) netfault.Fault {
	g.transfers++
	point := wire.Mix(wire.Mix(g.id, g.transfers), 1<<62)
	fault := c.config.Disturb(point, possible)
	if fault == 0 || c.end.steps > 0 || fault.Kind() == netfault.Delay && c.delay+fault.Duration() > c.config.MaxDelay {
		return 0
	}
	if fault.Kind() == netfault.Delay {
		c.delay += fault.Duration()
		c.system.writeJournal(schedule.Line(schedule.Delayed, []uint64{uint64(fault.Duration())}))
	}
	c.system.writeJournal(schedule.Line(schedule.Struck, []uint64{point, uint64(fault), g.number, seq}))
	return fault
}

// partyOfChild returns the [gate.Network.Party] of the goroutine with that id, which g has just started.
// What the standard library starts, such as a client's dial, only works for its caller.
//
//go:norace
func (g *scheduled) partyOfChild(id uint64) uint64 {
	if g.node != gate.RootParty || g.library && isStandard(g.at) {
		return g.node
	}
	return id | 1
}

func isStandard(at site.Text) bool {
	decoded, _ := at.Decode()
	root, _, _ := strings.Cut(decoded.Package, "/")
	return !strings.Contains(root, ".")
}
