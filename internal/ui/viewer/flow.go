package viewer

import (
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/flow"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
)

// A flowBuilder fills in a flow graph. Its nodes are roles, and the channels between them.
type flowBuilder struct {
	*Viewer
	*graph
}

func (v *Viewer) flowGraph() (*graph, error) {
	f, err := flow.Of(v.run, v.index.Selection)
	if err != nil {
		return nil, err
	}
	s := &flowBuilder{v, newGraph("Message flow", "Goroutines by function, and the channels between them by where they were made.")}
	left := 0
	for _, edge := range f.Edges {
		if edge.Kind == flow.Starts {
			continue
		} else if len(s.Nodes) >= maxNodes || len(s.Edges) >= 2*maxNodes {
			left++
		} else if edge.Kind == flow.Library {
			s.addCall(edge)
		} else {
			s.addPassage(edge)
		}
	}
	// A goroutine that passes no messages is tied to the rest by who started it.
	for _, edge := range f.Edges {
		if _, drawn := s.nodeAt[edge.To]; edge.Kind == flow.Starts && edge.From != nil && !drawn && len(s.Nodes) < maxNodes/4 {
			start, _ := s.edge(s.roleNode(edge.From), s.roleNode(edge.To))
			start.Label, start.Link.Event = "starts", s.eventID(edge.First.Goroutine, edge.First.Seq)
		}
	}
	switch {
	case left > 0:
		s.Note = "left out: the " + display.Number(left) + " quietest ways between goroutines; 'ddgen flow --all' lists them, and filters narrow the graph"
	case len(s.Nodes) == 0:
		s.Note = "No goroutine of this run starts another or passes it a message."
	}
	return s.graph, nil
}

func trafficLabel(messages, closes uint64) string {
	switch {
	case messages == 0:
		return "close"
	case closes > 0:
		return display.Number(messages) + ", close"
	}
	return display.Number(messages)
}

// addCall draws the messages that libraries passed from one role to another as one arrow.
func (s *flowBuilder) addCall(edge *flow.Edge) {
	if edge.From == nil || edge.To == nil {
		return
	}
	e, added := s.edge(s.roleNode(edge.From), s.roleNode(edge.To))
	if added {
		e.Link.Event = s.eventID(edge.First.Goroutine, edge.First.Seq)
	} else {
		e.Label += ", "
	}
	e.Label, e.Weight = e.Label+display.Times(edge.Via(), int(edge.Messages)), e.Weight+edge.Messages
}

// addPassage draws an edge of the flow as two: into its channel, and out of it.
func (s *flowBuilder) addPassage(edge *flow.Edge) {
	add := func(from, to int, role *flow.Role, kinds ...string) {
		e, added := s.edge(from, to)
		if added {
			e.Hue = s.hueOf(edge.Channel.First)
			e.Link.Search = term("kind", kinds...) + " " + s.alikeSearch(edge.Channel.First) + " " + s.goroutinesSearch(role.Goroutines)
		}
		if edge.Kind == flow.Closes {
			e.closes += edge.Messages
		} else {
			e.messages += edge.Messages
		}
		e.Label, e.Weight = trafficLabel(e.messages, e.closes), max(e.messages, 1)
	}
	gives, takes := []string{"send", "close", "cancel"}, []string{"recv"}
	if edge.Kind == flow.Writes {
		gives, takes = []string{"net-write"}, []string{"net-read"}
	}
	if edge.From != nil {
		add(s.roleNode(edge.From), s.channelNode(edge.Channel), edge.From, gives...)
	}
	channel := s.channelNode(edge.Channel)
	if edge.To != nil {
		add(channel, s.roleNode(edge.To), edge.To, takes...)
	}
	remark := func(text string, applies bool) {
		if details := &s.Nodes[channel].Details; applies && !slices.Contains(*details, text) {
			*details = append(*details, text)
		}
	}
	from, to := edge.Ends()
	remark("from "+from, edge.From == nil)
	remark("to "+to, edge.To == nil && edge.Kind != flow.Unreceived)
	remark("some values were never received", edge.Kind == flow.Unreceived)
	remark("some pairings are unsure", edge.Unsure > 0)
}

func (s *flowBuilder) roleNode(role *flow.Role) int {
	return s.node(role, func() graphNode {
		node := graphNode{Label: role.Title(), Details: []string{display.Count(role.Events, "event")}, Link: link{Search: s.goroutinesSearch(role.Goroutines)}}
		if role.Blocked.Count > 0 {
			node.Details[0] += ", blocked " + display.Duration(role.Blocked.Total)
		}
		if role.Waiting > 0 {
			node.Details = append(node.Details, display.Number(role.Waiting)+" still waiting at the end")
		}
		return node
	})
}

func (s *flowBuilder) channelNode(c *flow.Channel) int {
	return s.node(c, func() graphNode {
		sort := sortOf(c.First)
		if c.Capacity > 0 && !c.Inexact {
			sort = "buffer of " + display.Number(c.Capacity) + ", peak " + display.Number(c.Peak)
		}
		return graphNode{
			Label: c.Title(), Details: []string{sort, diagram.Base(s.names.Position(c.First.Site()))}, Round: true, Hue: s.hueOf(c.First), Link: link{Search: s.alikeSearch(c.First)},
		}
	})
}
