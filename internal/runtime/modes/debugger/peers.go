package debugger

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/protocol"
)

// This file is what a console needs to move this process together with others. It is called with the mutex held.

func (*point) listSockets(*protocol.Request) (reply protocol.Reply, _ error) {
	reply.Sockets, reply.Omitted = endpoint.List(maxListed)
	return reply, nil
}

// idleness returns [protocol.Stop.Idle] and [protocol.Stop.Timer].
func (p *point) idleness() (idle bool, timer time.Duration) {
	for a := range p.actors {
		if standing := a.standing(); standing != protocol.Blocked && standing != protocol.Outside {
			return false, 0
		}
	}
	if next := p.nextAlarm(); next != nil {
		timer = max(p.left(next), 1)
	}
	return true, timer
}
