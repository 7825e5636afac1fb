package groups

import (
	"github.com/ddgen/ddgen/internal/analysis/flow"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Step is alike messages, each with its two ends, or alike events that have no mate.
type Step struct {
	Act     *Act // the send, or the event
	Receive *Act // or nil
	Count   int
	First   eventgraph.Node // of Act

	number uint32
	seenIn uint32 // 1 + the latest group that was counted with it
}

// An Act is the events of one kind that the goroutines of one role have at one place, on alike objects.
type Act struct {
	Role *flow.Role
	*eventgraph.Label

	number uint32
	alone  *Step
	latest *Step // of those that it is the send of
}

// Text says what happens, as in "main (main.go:21) → jobs → worker (main.go:27)".
func (s *Step) Text(names *display.Names) string {
	if s.Receive != nil {
		return s.Act.who(names) + " → " + s.Act.object(names) + " → " + s.Receive.who(names) + s.Receive.remarks()
	}
	text := s.Act.who(names) + ": " + s.Act.Action()
	if s.Act.Object.Exists() && s.Act.Object.Class() != trace.ClassTests {
		text += " " + s.Act.object(names)
	} else if s.Act.Kind == trace.Go && s.Act.Site.Library {
		text += " in " + names.Callee(s.Act.Site)
	} else if name := s.Act.Name(); name != "" {
		text += " " + display.Clip(name, 48)
	}
	if s.isOpen() {
		text += ", not received"
	}
	return text + s.Act.remarks()
}

// Sends reports whether the step sends a message, or writes to a connection.
func (s *Step) Sends() bool { return s.Act.IsMessage() || s.Act.Kind == trace.NetWrite }

func (s *Step) isOpen() bool {
	return s.Receive == nil && s.Act.IsMessage() && s.Act.Flags&trace.Foreign == 0
}

func (a *Act) who(names *display.Names) string {
	if position := names.Brief(a.Site); position != "" {
		return a.Role.Name + " (" + position + ")"
	}
	return a.Role.Name
}

func (a *Act) object(names *display.Names) string {
	if !a.Object.Exists() {
		return "a channel"
	}
	return names.Object(a.Object)
}

func (a *Act) remarks() (text string) {
	remark := func(words string, applies bool) {
		if applies {
			text += ", " + words
		}
	}
	timer := a.Object.Exists() && a.Object.Class() == trace.ClassTimer
	datagram := a.Object.Exists() && a.Object.Class() == trace.ClassDatagram
	remark("closed", a.Flags&trace.Closed != 0)
	remark("deadline passed", a.Flags&trace.Expired != 0)
	remark("panicked", a.Flags&trace.Panicked != 0)
	remark("from its timer", a.Flags&trace.Foreign != 0 && timer)
	remark("datagrams are not paired", a.Flags&trace.Foreign != 0 && datagram)
	remark("its peer is not in this run", a.Flags&trace.Foreign != 0 && a.Kind.IsNetwork() && !datagram)
	remark("with uninstrumented code", a.Flags&trace.Foreign != 0 && !timer && !a.Kind.IsNetwork())
	remark("unsure", a.Flags&trace.Unsure != 0)
	remark("cause missing", a.Lost)
	return text
}

// steps finds the step of each event. That is done for every event of a run, so it caches by label and role.
type steps struct {
	partition *Partition
	graph     *eventgraph.Graph
	roles     *flow.Roles
	byRole    map[[2]uint32]*Act
	acts      map[actKey]*Act
	messages  map[[2]uint32]*Step
	all       []*Step
}

// An actKey is what the events of an Act share. It is the same in every process of a program.
type actKey struct {
	role          *flow.Role
	place, origin string
	library       string // what the user called, or where in a library the operation stands
	column        int
	kind          trace.Kind
	flags         trace.Flags
	lost          bool
}

func newSteps(p *Partition) *steps {
	return &steps{partition: p, graph: p.Graph, roles: flow.RolesOf(p.Graph.Run), byRole: map[[2]uint32]*Act{}, acts: map[actKey]*Act{}, messages: map[[2]uint32]*Step{}}
}

func (s *steps) act(n eventgraph.Node) *Act {
	role := s.roles.At(s.graph.Goroutine(n), s.graph.Seq(n))
	cached := [2]uint32{s.graph.LabelNumber(n), uint32(role.Number)}
	act := s.byRole[cached]
	if act != nil {
		return act
	}
	label := s.partition.label(n)
	key := actKey{role, history.Position(label.Site), "", "", label.Site.Column, label.Kind, label.Flags &^ trace.Direct, label.Lost}
	if label.Object.Exists() {
		key.origin = history.Position(label.Object.Site())
	}
	if label.EndsCall && label.Kind == trace.Call {
		key.library = label.Site.Name
	} else if label.Site.Library {
		key.library = history.Position(label.Site.Actual())
	}
	act = s.acts[key]
	if act == nil {
		act = &Act{Role: role, Label: label, number: uint32(len(s.acts))}
	}
	s.acts[key], s.byRole[cached] = act, act
	return act
}

// of returns the step that n is in. The two ends of a message have the same.
func (s *steps) of(n eventgraph.Node) *Step {
	mate := s.partition.mate(n)
	if mate == eventgraph.None {
		act := s.act(n)
		if act.alone == nil {
			act.alone = s.add(act, nil)
		}
		return act.alone
	}
	send, receive := s.act(min(n, mate)), s.act(max(n, mate))
	if send.latest == nil || send.latest.Receive != receive {
		key := [2]uint32{send.number, receive.number}
		if s.messages[key] == nil {
			s.messages[key] = s.add(send, receive)
		}
		send.latest = s.messages[key]
	}
	return send.latest
}

func (s *steps) add(act, receive *Act) *Step {
	s.all = append(s.all, &Step{Act: act, Receive: receive, number: uint32(len(s.all))})
	return s.all[len(s.all)-1]
}
