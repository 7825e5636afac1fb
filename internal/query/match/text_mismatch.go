package match

import (
	"fmt"

	"github.com/ddgen/ddgen/internal/history/display"
)

func (p *printer) mismatch(m *Mismatch) {
	p.line("")
	p.line(fmt.Sprintf("%s: mismatch in %s, after %s of %s", m.At, m.Path, display.Number(m.Reached), display.Count(m.Watched, "watched event")))
	for _, reason := range m.Reasons {
		p.line("  " + reason)
	}
	hidden, detailed, rest := m.Others, 0, map[Status]int{}
	for _, g := range m.Groups {
		switch {
		case g.Status == Matched || g.Status == Idle:
			rest[g.Status] += g.Count
		case detailed >= shownGroups && !p.all:
			hidden += g.Count
		default:
			detailed++
			p.group(g)
		}
	}
	if hidden > 0 {
		p.line("  … and " + display.Count(hidden, "more goroutine") + " that did not get through; --all shows them")
	}
	if rest[Matched] > 0 {
		p.line("  " + display.Count(rest[Matched], "goroutine") + " matched so far")
	}
	if rest[Idle] > 0 {
		p.line("  " + display.Count(rest[Idle], "goroutine") + " took no part")
	}
}

func (p *printer) group(g *Group) {
	who := p.names.Goroutine(g.first.Goroutine)
	if g.Count > 1 {
		who = fmt.Sprintf("%s ×%s (such as %s)", p.names.Function(g.first.Goroutine), display.Number(g.Count), p.names.ID(g.first.Process, g.first.ID()))
	}
	if g.Of > 1 {
		who += fmt.Sprintf(", %s of %s", display.Number(g.Count), display.Number(g.Of))
	}
	what := map[Status]string{
		Unexpected: "did something else", Ended: "stopped short", Held: "depends on an event that the model did not take", Surplus: "took part",
		Late: "came too late for its part at " + g.At,
	}[g.Status]
	if g.Since != "" && g.Status != Held {
		what += ", as early as " + g.Since
	}
	p.line("  " + who + ": " + what)
	p.event("    after     ", g.After)
	if g.Status == Held || g.Status == Late {
		p.event("    next is   ", g.Found)
		p.event("    held by   ", g.HeldBy)
		return
	}
	lead := "    expected  "
	for _, leaf := range g.Expected {
		p.event(lead, leaf)
		lead = "    or        "
	}
	p.event("    found     ", g.Found)
	p.event("    last did  ", g.Last)
	p.event("    comes of  ", g.HeldBy)
}
