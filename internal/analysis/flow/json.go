package flow

import (
	"io"
	"slices"
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

type flowJSON struct {
	Roles   []roleJSON   `json:"roles"`
	Objects []objectJSON `json:"objects"`
	Edges   []edgeJSON   `json:"edges"`
	Calls   []callJSON   `json:"calls,omitempty"`
}

type callJSON struct {
	Callee  string       `json:"callee"`
	Pos     string       `json:"pos"`
	Blocked blockingJSON `json:"blocked"`
}

// A role or an object has the id of its first goroutine or object.
type roleJSON struct {
	ID       string       `json:"id"`
	Func     string       `json:"func"`
	Count    int          `json:"count"`
	Events   uint64       `json:"events"`
	Sent     uint64       `json:"sent"`
	Received uint64       `json:"received"`
	Waiting  int          `json:"waiting"`
	Blocked  blockingJSON `json:"blocked"`
}

type objectJSON struct {
	ID        string       `json:"id"`
	Name      string       `json:"name"`
	Class     string       `json:"class"`
	Pos       string       `json:"pos,omitempty"`
	Count     int          `json:"count"`
	Events    uint64       `json:"events"`
	Sent      uint64       `json:"sent"`
	Received  uint64       `json:"received"`
	Capacity  uint64       `json:"capacity"`
	Depth     *depthJSON   `json:"depth,omitempty"`
	Senders   blockingJSON `json:"senders_blocked"`
	Receivers blockingJSON `json:"receivers_blocked"`
}

type depthJSON struct {
	Mean float64 `json:"mean"`
	Peak uint64  `json:"peak"`
}

type blockingJSON struct {
	Count     uint64        `json:"count"`
	Total     time.Duration `json:"total"`
	Longest   time.Duration `json:"longest"`
	LongestAt string        `json:"longest_at,omitempty"`
}

type edgeJSON struct {
	Kind   EdgeKind `json:"kind"`
	From   string   `json:"from,omitempty"`
	To     string   `json:"to,omitempty"`
	Object string   `json:"object,omitempty"`
	Callee string   `json:"callee,omitempty"`
	Count  uint64   `json:"count"`
	Unsure uint64   `json:"unsure,omitempty"`
	First  string   `json:"first"`
}

func (b Blocking) json() blockingJSON {
	j := blockingJSON{Count: b.Count, Total: b.Total, Longest: b.Longest}
	if b.LongestAt.Exists() {
		j.LongestAt = b.LongestAt.ID()
	}
	return j
}

func (r *Role) id() string {
	if r == nil {
		return ""
	}
	if r.first.Seq > 0 { // the goroutine has other roles too
		return r.first.ID()
	}
	return r.Goroutines[0].ID()
}

// WriteJSON prints the flow as one object on one line.
func (f *Flow) WriteJSON(w io.Writer) error {
	j := flowJSON{Roles: []roleJSON{}, Objects: []objectJSON{}, Edges: []edgeJSON{}}
	for _, r := range f.Roles {
		j.Roles = append(j.Roles, roleJSON{
			r.id(), r.first.Function(), len(r.Goroutines), r.Events, r.Sent, r.Received, r.Waiting, r.Blocked.json(),
		})
	}
	for _, c := range slices.Concat(f.Channels, f.Locks) {
		object := objectJSON{
			ID: c.First.ID(), Name: c.First.Name(), Class: c.First.Class().String(), Pos: history.Position(c.First.Site()),
			Count: c.Count, Events: c.Events, Sent: c.Sent, Received: c.Received, Capacity: c.Capacity,
			Senders: c.Senders.json(), Receivers: c.Receivers.json(),
		}
		if !c.Inexact && c.First.Class() == trace.ClassChannel {
			object.Depth = &depthJSON{c.MeanDepth(), c.Peak}
		}
		j.Objects = append(j.Objects, object)
	}
	for _, e := range f.Edges {
		edge := edgeJSON{Kind: e.Kind, From: e.From.id(), To: e.To.id(), Callee: e.Callee, Count: e.Messages, Unsure: e.Unsure, First: e.First.ID()}
		if e.Channel != nil {
			edge.Object = e.Channel.First.ID()
		}
		j.Edges = append(j.Edges, edge)
	}
	for _, c := range f.Calls {
		j.Calls = append(j.Calls, callJSON{c.Site.Callee, history.Position(c.Site), c.Blocked.json()})
	}
	return display.WriteJSON(w, j)
}
