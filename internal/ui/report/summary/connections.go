package summary

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// A link is the connections from one process or host to one address of another.
type link struct {
	route
	Count    int    `json:"count"`
	Sent     uint64 `json:"sent"`     // bytes, by From
	Answered uint64 `json:"answered"` // bytes, by To
	InFlight uint64 `json:"in_flight"`
}

// A route names a process by its id if the run holds it, and else not at all.
type route struct {
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	Address string `json:"address"`
	Host    string `json:"host,omitempty"` // of a dialer that the run does not hold
	Unsure  bool   `json:"unsure,omitempty"`
}

// links returns the run's connections, the busiest first.
func (s *Summary) links() []*link {
	links, byRoute := []*link{}, map[route]*link{}
	for _, p := range s.run.Processes {
		for _, end := range p.Sockets() {
			one, counts := linkOf(end)
			if !counts {
				continue
			}
			if byRoute[one.route] == nil {
				byRoute[one.route] = &link{route: one.route}
				links = append(links, byRoute[one.route])
			}
			all := byRoute[one.route]
			all.Count, all.Sent, all.Answered, all.InFlight = all.Count+1, all.Sent+one.Sent, all.Answered+one.Answered, all.InFlight+one.InFlight
		}
	}
	slices.SortStableFunc(links, func(a, b *link) int { return cmp.Compare(b.Sent+b.Answered, a.Sent+a.Answered) })
	return links
}

// linkOf describes the connection of an end, unless that is none or is described by its other end.
func linkOf(end *history.Socket) (_ link, counts bool) {
	own, peer := end.Object.Process().ID, end.Peer
	switch {
	case !end.Established || end.Object.Class() != trace.ClassConnection:
		return link{}, false
	case peer != nil:
		return link{
			route: route{From: own, To: peer.Object.Process().ID, Address: end.Remote, Unsure: end.Unsure},
			Sent:  end.Written, Answered: peer.Written, InFlight: end.InFlight() + peer.InFlight(),
		}, end.Dialed || !peer.Dialed && end.Object.ID() < peer.Object.ID()
	case end.Dialed:
		return link{route: route{From: own, Address: end.Remote, Unsure: end.Unsure}, Sent: end.Written, Answered: end.Read}, true
	}
	host, _, _ := net.SplitHostPort(end.Remote) // a Unix peer has none
	return link{route: route{To: own, Address: end.Local, Host: host, Unsure: end.Unsure}, Sent: end.Read, Answered: end.Written}, true
}

func (p *page) connectionTable() {
	display.Table(p.Page, []string{"connections from", "to", "at", "bytes sent", "answered", "unread"}, p.links(), maxRows, func(l *link) []string {
		const outsider = "(not in this run)"
		from, address, unread := cmp.Or(l.From, strings.TrimSpace(l.Host+" "+outsider)), l.Address, display.Number(l.InFlight)
		if l.From == "" || l.To == "" {
			unread = ""
		}
		if l.Unsure {
			address += " (unsure)"
		}
		return []string{
			display.Times(display.Clean(from), l.Count), display.Clean(cmp.Or(l.To, outsider)), display.Clean(address),
			display.Number(l.Sent), display.Number(l.Answered), unread,
		}
	})
}
