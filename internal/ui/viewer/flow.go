package viewer

import (
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/flow"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
)

// A flowSketch is a flow graph in the making. Its nodes are roles, and the channels between them.
type flowSketch struct {
	*Viewer
	*graph
	roles    map[*flow.Role]int
	channels map[*flow.Channel]int
	traffic  map[[2]int]*traffic
}

// traffic is what passes along one edge.
type traffic struct {
	edge             int
	messages, closes uint64
}

func (v *Viewer) flowGraph() (*graph, error) {
	f, err := flow.Of(v.run, v.index.Selection)
	if err != nil {
		return nil, err
	}
	s := &flowSketch{
		Viewer: v, roles: map[*flow.Role]int{}, channels: map[*flow.Channel]int{}, traffic: map[[2]int]*traffic{},
		graph: newGraph("Message flow", "Goroutines by function, and the channels between them by where they were made."),
	}
	left := 0
	for _, edge := range f.Edges {
		if edge.Kind == flow.Starts {
			continue
		} else if len(s.Nodes) >= maxNodes || len(s.Edges) >= 2*maxNodes {
			left++
		} else {
			s.addPassage(edge)
		}
	}
	// A goroutine that passes no messages is tied to the rest by who started it.
	for _, edge := range f.Edges {
		if _, drawn := s.roles[edge.To]; edge.Kind == flow.Starts && edge.From != nil && !drawn && len(s.Nodes) < maxNodes/4 {
			s.Edges = append(s.Edges, graphEdge{
				From: s.roleNode(edge.From), To: s.roleNode(edge.To), Label: "starts", Link: link{Event: s.eventID(edge.First.Goroutine, edge.First.Seq)},
			})
		}
	}
	for _, t := range s.traffic {
		s.Edges[t.edge].Label, s.Edges[t.edge].Weight = t.label(), max(t.messages, 1)
	}
	switch {
	case left > 0:
		s.Note = "left out: the " + display.Number(left) + " quietest ways between goroutines; 'ddgen flow --all' lists them, and filters narrow the graph"
	case len(s.Nodes) == 0:
		s.Note = "No goroutine of this run starts another or passes it a message."
	}
	return s.graph, nil
}

func (t *traffic) label() string {
	switch {
	case t.messages == 0:
		return "close"
	case t.closes > 0:
		return display.Number(t.messages) + ", close"
	}
	return display.Number(t.messages)
}

func (s *flowSketch) addPassage(edge *flow.Edge) {
	add := func(from, to int, role *flow.Role, kinds ...string) {
		t := s.traffic[[2]int{from, to}]
		if t == nil {
			t = &traffic{edge: len(s.Edges)}
			search := term("kind", kinds...) + " " + s.alikeSearch(edge.Channel.First) + " " + s.goroutinesSearch(role.Goroutines)
			s.traffic[[2]int{from, to}] = t
			s.Edges = append(s.Edges, graphEdge{From: from, To: to, Hue: s.hueOf(edge.Channel.First), Link: link{Search: search}})
		}
		if edge.Kind == flow.Closes {
			t.closes += edge.Messages
		} else {
			t.messages += edge.Messages
		}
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

func (s *flowSketch) roleNode(role *flow.Role) int {
	if _, known := s.roles[role]; !known {
		node := graphNode{Label: role.Title(), Details: []string{display.Count(role.Events, "event")}, Link: link{Search: s.goroutinesSearch(role.Goroutines)}}
		if role.Blocked.Count > 0 {
			node.Details[0] += ", blocked " + display.Duration(role.Blocked.Total)
		}
		if role.Waiting > 0 {
			node.Details = append(node.Details, display.Number(role.Waiting)+" still waiting at the end")
		}
		s.roles[role] = s.add(node)
	}
	return s.roles[role]
}

func (s *flowSketch) channelNode(c *flow.Channel) int {
	if _, known := s.channels[c]; !known {
		sort := sortOf(c.First)
		if c.Capacity > 0 && !c.Inexact {
			sort = "buffer of " + display.Number(c.Capacity) + ", peak " + display.Number(c.Peak)
		}
		s.channels[c] = s.add(graphNode{
			Label: c.Title(), Details: []string{sort, diagram.Base(s.names.Position(c.First.Site()))}, Round: true, Hue: s.hueOf(c.First), Link: link{Search: s.alikeSearch(c.First)},
		})
	}
	return s.channels[c]
}
