package cluster

import (
	"errors"
	"io"
	"strconv"
	"syscall"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote"
)

// A member is one process of a group.
type member struct {
	*remote.Process
	agent  string // "" on this machine
	name   string
	index  int
	prefix string // of its ids; none if it is the only member

	// These belong to the request that is being served.
	stop    protocol.Stop // its latest
	stuckAt uint64        // its events when it was last reported to be deadlocked
}

func (m *member) isLost() bool { return m.Cause() != nil }

// absence says who a lost member is, and why it is lost.
func (m *member) absence() string {
	return display.Clean(describe(m.name, m.Hello.PID, m.agent) + ": " + explain(m.Cause()))
}

func explain(err error) string {
	for _, end := range []error{io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, syscall.ECONNRESET, syscall.EPIPE} {
		if errors.Is(err, end) {
			return "it has ended or hung up"
		}
	}
	return err.Error()
}

func describe(name string, pid int, agent string) string {
	if agent != "" {
		agent = " on " + agent
	}
	if name == "" {
		return "pid " + strconv.Itoa(pid) + agent
	}
	return name + " (pid " + strconv.Itoa(pid) + agent + ")"
}

// call takes a request in the process's own numbers, and returns the reply in the group's.
func (m *member) call(request protocol.Request) (protocol.Reply, error) {
	return m.qualify(m.Begin(request)())
}

// A number of the group's has the member's index above the process's own.
const indexShift = 40

func indexOf(number uint64) int { return int(number >> indexShift) }

func within(number uint64) uint64 { return number & (1<<indexShift - 1) }

func (m *member) number(own *uint64) {
	if *own != 0 {
		*own = within(*own) | uint64(m.index)<<indexShift
	}
}

func (m *member) id(own *string) {
	if *own != "" {
		*own = m.prefix + *own
	}
}

// qualify turns the numbers and ids in the outcome of a request into the group's.
func (m *member) qualify(reply protocol.Reply, err error) (protocol.Reply, error) {
	m.qualifyHits(reply.Stop.Hits)
	for i := range reply.Goroutines {
		g := &reply.Goroutines[i]
		m.number(&g.Number)
		m.id(&g.ID)
		m.number(&g.Latest.Object)
		for j := range g.Options {
			m.number(&g.Options[j].Object)
		}
	}
	for i := range reply.Objects {
		o := &reply.Objects[i]
		m.number(&o.Number)
		m.id(&o.ID)
		for j := range o.Holders {
			m.number(&o.Holders[j].Goroutine)
			m.id(&o.Holders[j].ID)
		}
	}
	return reply, err
}

func (m *member) qualifyHits(hits []protocol.Hit) {
	for i := range hits {
		m.number(&hits[i].Goroutine)
		m.id(&hits[i].Name)
		m.number(&hits[i].Operation.Object)
	}
}
