package findings

import (
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// requests follows what goroutines write to connections, to learn who works for whom at the end.
//
// A request belongs to those who had just handed its writer a message or a lock,
// as the caller of an HTTP or gRPC client does. It passes to its reader, and on through go statements and channels.
type requests struct {
	clients []client // by Goroutine.Index
	unread  map[history.Ref]*request
	ends    map[*history.Socket]*traffic
	awaited map[*history.Socket]bool // a goroutine waits on it at the end
	count   int
}

// A request is one write. An answer is one too.
type request struct {
	number    int
	socket    *history.Socket
	callers   []*history.Goroutine
	inLibrary bool // a library wrote it
}

type client struct {
	serves  []*request           // the latest that have come to it
	callers []*history.Goroutine // since it last wrote
	asked   *request             // the first of its own, on the connection that it last used, since an answer came from there
}

// traffic is who has used one end of a connection.
type traffic struct {
	latest  int // the number of its latest request
	reader  *history.Goroutine
	writers []*history.Goroutine
}

// remembered bounds the requests that a goroutine is taken to serve, its callers, and the writers of a connection.
const remembered = 8

// newRequests returns nil unless goroutines of the user's wait at the end, in a run that holds both ends of a connection.
func newRequests(run *history.Run) *requests {
	joined := slices.ContainsFunc(run.Processes, func(p *history.Process) bool {
		return slices.ContainsFunc(p.Sockets(), func(s *history.Socket) bool { return s.Peer != nil })
	})
	if !joined || !slices.ContainsFunc(run.Goroutines, mayLeak) {
		return nil
	}
	r := &requests{
		clients: make([]client, len(run.Goroutines)), unread: map[history.Ref]*request{},
		ends: map[*history.Socket]*traffic{}, awaited: map[*history.Socket]bool{},
	}
	for _, g := range run.Goroutines {
		if s := socketWant(g).Object.Socket(); s != nil {
			r.awaited[s] = true
		}
	}
	return r
}

func (r *requests) end(s *history.Socket) *traffic {
	if r.ends[s] == nil {
		r.ends[s] = new(traffic)
	}
	return r.ends[s]
}

func (r *requests) observe(e *history.Event) {
	own := &r.clients[e.Goroutine.Index]
	switch {
	case e.Child != nil:
		r.clients[e.Child.Index].serves = slices.Clone(own.serves)
	case e.Kind == trace.End:
		*own = client{}
	case e.Kind == trace.Recv:
		if e.From.Exists() {
			own.callers = remember(own.callers, e.From.Goroutine)
			own.learn(r.clients[e.From.Goroutine.Index].serves...)
		} else if e.Has(trace.Closed) && len(e.Synced) > 0 {
			own.learn(r.clients[e.Synced[len(e.Synced)-1].Goroutine.Index].serves...)
		}
	case e.Kind == trace.Lock && len(e.Synced) > 0 && e.Synced[len(e.Synced)-1].Goroutine != e.Goroutine && !ordersByChance(e):
		own.callers = remember(own.callers, e.Synced[len(e.Synced)-1].Goroutine)
	case e.Kind == trace.NetWrite && e.Object.Exists() && e.Object.Socket().Peer != nil:
		r.write(e, own)
	case e.Kind == trace.NetRead && e.Object.Exists():
		r.end(e.Object.Socket()).reader = e.Goroutine
		for _, write := range e.Synced {
			if found := r.unread[write]; found != nil {
				delete(r.unread, write)
				own.learn(found)
			}
		}
	}
}

func (r *requests) write(e *history.Event, own *client) {
	r.count++
	made := &request{r.count, e.Object.Socket(), own.callers, e.Site.Library}
	r.unread[e.Ref], own.callers = made, nil
	end := r.end(made.socket)
	end.latest, end.writers = made.number, remember(end.writers, e.Goroutine)
	for _, g := range made.callers {
		if caller := &r.clients[g.Index]; caller.asked == nil || caller.asked.socket != made.socket {
			caller.asked = made
		}
	}
}

// remember adds g to a list of the latest few.
func remember(latest []*history.Goroutine, g *history.Goroutine) []*history.Goroutine {
	if slices.Contains(latest, g) {
		return latest
	}
	return append(latest[max(0, len(latest)+1-remembered):], g)
}

func (c *client) learn(requests ...*request) {
	for _, learned := range requests {
		if c.asked != nil && learned.socket == c.asked.socket.Peer && learned.number > c.asked.number {
			c.asked = nil
		}
		if !slices.Contains(c.serves, learned) {
			c.serves = append(c.serves, learned)
		}
	}
	if extra := len(c.serves) - remembered; extra > 0 {
		slices.SortFunc(c.serves, func(a, b *request) int { return a.number - b.number })
		c.serves = slices.Delete(c.serves, 0, extra)
	}
}
