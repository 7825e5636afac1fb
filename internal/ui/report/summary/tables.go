package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

func (p *page) goroutineTable() {
	display.Table(p.Page, []string{"goroutines", "started at", "events", "at the end"}, p.goroutines, maxRows, func(group *goroutineGroup) []string {
		name, position := p.Names.Function(group.first), p.Names.Position(group.first.Site)
		if group.first.Origin == history.Test && group.size > 1 {
			name, position = "tests", ""
		} else if group.first.Origin == history.Adopted && !group.first.Finalizes() {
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
		if group.idle == group.size {
			states = append(states, "idle")
		} else if group.idle > 0 {
			states = append(states, display.Number(group.idle)+" idle")
		}
		return []string{display.Times(name, group.size), position, display.Number(group.events), strings.Join(states, ", ")}
	})
}

func (p *page) objectsWhere(keep func(*objectGroup) bool) []*objectGroup {
	return slices.DeleteFunc(slices.Clone(p.objects), func(g *objectGroup) bool { return !keep(g) })
}

func (p *page) channelTable() {
	channels := p.objectsWhere(func(g *objectGroup) bool { return g.first.Class() == trace.ClassChannel })
	display.Table(p.Page, []string{"channels", "made at", "buffer", "peak", "sent", "received", "closed"}, channels, maxRows, func(group *objectGroup) []string {
		position, buffer, peak := p.Names.Position(group.first.Site()), display.Number(group.smallest), display.Number(group.peak)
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
		return []string{
			display.Times(p.Names.Object(group.first), group.size), position, buffer, peak,
			display.Number(group.messages), display.Number(group.received), display.Number(group.closed),
		}
	})
}

func (p *page) objectTable() {
	others := p.objectsWhere(func(g *objectGroup) bool {
		return g.first.Class() != trace.ClassChannel && g.first.Class() != trace.ClassTests && g.first.Class() != trace.ClassConnection
	})
	display.Table(p.Page, []string{"other objects", "first seen at", "class", "events"}, others, maxRows, func(group *objectGroup) []string {
		class := "unknown"
		if group.first.Class() != 0 {
			class = group.first.Class().String()
		}
		return []string{display.Times(p.Names.Object(group.first), group.size), p.Names.Position(group.first.Site()), class, display.Number(group.events)}
	})
}

// logging gives the share logged of each process that has anything to say of it.
func (p *page) logging() {
	processes := slices.DeleteFunc(slices.Clone(p.run.Processes), func(process *history.Process) bool {
		return process.Trace.Epochs() <= 1 && p.processes[process].logged+p.processes[process].withheld == 0
	})
	display.Table(p.Page, []string{"logging", "policy", "epochs", "logged", "withheld"}, processes, maxRows, func(process *history.Process) []string {
		c := p.processes[process]
		return []string{
			process.ID, display.Clean(process.Trace.Header.Policy), display.Number(process.Trace.Epochs()),
			share(c.logged, c.ownMessages), share(c.withheld, c.ownMessages),
		}
	})
}

func share(count, messages uint64) string {
	if count == 0 || messages == 0 {
		return display.Number(count)
	}
	percent := 100 * float64(count) / float64(max(messages, count))
	if percent < 0.01 {
		return display.Number(count) + " (<0.01%)"
	}
	return fmt.Sprintf("%s (%.2f%%)", display.Number(count), percent)
}

// unseen says what ran outside ddgen's sight.
func (p *page) unseen() {
	var lines [][]string
	// A peer in another run is no code that could have been instrumented, and the table of connections has it.
	hasForeign := func(g *objectGroup) bool { return g.foreign > 0 && g.first.Socket() == nil }
	for _, group := range p.objectsWhere(func(g *objectGroup) bool { return hasForeign(g) || g.shared > 0 }) {
		var facts []string
		if hasForeign(group) {
			facts = append(facts, display.Count(group.foreign, "event")+" with uninstrumented code")
		}
		if group.shared > 0 {
			facts = append(facts, display.Count(group.shared, "unsure event"))
		}
		lines = append(lines, []string{display.Times(p.Names.Object(group.first), group.size), p.Names.Position(group.first.Site()), strings.Join(facts, ", ")})
	}
	for _, group := range p.goroutines {
		if g := group.first; g.Origin == history.Adopted && !g.Finalizes() && g.Starter() != protocol.Editor {
			starter := cmp.Or(display.Clip(g.Starter(), maxLine), "code")
			lines = append(lines, []string{display.Times(p.Names.Function(g), group.size), p.Names.Position(g.Site), "started by uninstrumented " + starter})
		}
	}
	heading := []string{"outside ddgen's sight (" + p.narrowing() + "'ddgen events --foreign' lists the events)"}
	display.Table(p.Page, heading, lines, maxRows, func(cells []string) []string { return cells })
	if p.total.lost > 0 {
		p.Printf("\nthe trace lacks a cause of %s\n", display.Count(p.total.lost, "event"))
	}
}

// narrowing says why not all of the program was instrumented, if that is so, and ends with a semicolon and a space.
func (p *page) narrowing() string {
	for _, process := range p.run.Processes {
		switch narrowed := process.Trace.Header.Narrowed; narrowed {
		case "":
		case trace.Twins:
			return "'ddgen run' and 'ddgen build' instrument libraries too; "
		case trace.EarlierRelease:
			return "a new recording would have libraries instrumented; "
		default:
			return "it was built with " + display.Clip(narrowed, maxLine) + "; "
		}
	}
	return ""
}
