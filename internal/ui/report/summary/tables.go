package summary

import (
	"cmp"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// cells makes a row, with a dash in each empty cell.
func cells(texts ...string) string {
	for i, text := range texts {
		texts[i] = cmp.Or(text, "-")
	}
	return strings.Join(texts, "\t")
}

func (p *page) goroutineTable() {
	section(p, cells("goroutines", "started at", "events", "at the end"), p.goroutines, func(group *goroutineGroup) string {
		name, position := p.names.Function(group.first), p.names.Position(group.first.Site)
		if group.first.Origin == history.Test && group.size > 1 {
			name, position = "tests", ""
		} else if group.first.Origin == history.Adopted {
			position = "unseen"
		}
		var states []string
		for state, count := range group.states {
			if count == group.size {
				states = append(states, history.EndState(state).String())
			} else if count > 0 {
				states = append(states, display.Number(count)+" "+history.EndState(state).String())
			}
		}
		return cells(display.Times(name, group.size), position, display.Number(group.events), strings.Join(states, ", "))
	})
}

func (p *page) objectsWhere(keep func(*objectGroup) bool) (groups []*objectGroup) {
	for _, group := range p.objects {
		if keep(group) {
			groups = append(groups, group)
		}
	}
	return groups
}

func (p *page) channelTable() {
	channels := p.objectsWhere(func(g *objectGroup) bool { return g.first.Class() == trace.ClassChannel })
	section(p, cells("channels", "made at", "buffer", "peak", "sent", "received", "closed"), channels, func(group *objectGroup) string {
		position, buffer, peak := p.names.Position(group.first.Site()), display.Number(group.smallest), display.Number(group.peak)
		if !group.first.Made() {
			position = "unseen"
		}
		if group.largest > group.smallest {
			buffer += "-" + display.Number(group.largest)
		}
		if group.largest == 0 {
			peak = ""
		} else if group.inexact {
			peak = "?"
		}
		return cells(display.Times(p.names.Object(group.first), group.size), position, buffer, peak,
			display.Number(group.messages), display.Number(group.received), display.Number(group.closed))
	})
}

func (p *page) objectTable() {
	others := p.objectsWhere(func(g *objectGroup) bool {
		return g.first.Class() != trace.ClassChannel && g.first.Class() != trace.ClassTests && g.first.Class() != trace.ClassConnection
	})
	section(p, cells("other objects", "first seen at", "class", "events"), others, func(group *objectGroup) string {
		class := "unknown"
		if group.first.Class() != 0 {
			class = group.first.Class().String()
		}
		return cells(display.Times(p.names.Object(group.first), group.size), p.names.Position(group.first.Site()), class, display.Number(group.events))
	})
}

// unseen says what ran outside ddgen's sight.
func (p *page) unseen() {
	var lines []string
	for _, group := range p.objectsWhere(func(g *objectGroup) bool { return g.foreign > 0 || g.shared > 0 }) {
		var facts []string
		if group.foreign > 0 {
			facts = append(facts, display.Count(group.foreign, "event")+" with uninstrumented code")
		}
		if group.shared > 0 {
			facts = append(facts, display.Count(group.shared, "unsure event"))
		}
		lines = append(lines, cells(display.Times(p.names.Object(group.first), group.size), p.names.Position(group.first.Site()), strings.Join(facts, ", ")))
	}
	for _, group := range p.goroutines {
		if g := group.first; g.Origin == history.Adopted && g.Starter() != protocol.Editor {
			starter := cmp.Or(display.Clip(g.Starter(), maxLine), "code")
			lines = append(lines, cells(display.Times(p.names.Function(g), group.size), p.names.Position(g.Site), "started by uninstrumented "+starter))
		}
	}
	section(p, "outside ddgen's sight (--deps instruments more packages; 'ddgen events --foreign' lists the events)", lines,
		func(line string) string { return line })
	if p.total.lost > 0 {
		p.printf("\nthe trace lacks a cause of %s\n", display.Count(p.total.lost, "event"))
	}
}
