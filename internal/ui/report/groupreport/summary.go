package groupreport

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/history/display"
)

const (
	maxShapes   = 10 // with messages
	maxOthers   = 6
	maxOddities = 8
	maxSteps    = 8 // of a shape
	maxLinks    = 3
)

// A tally is the chosen groups of one shape.
type tally struct {
	*groups.Shape
	count, events     int
	smallest, largest int
	first             groups.Group
}

// WriteSummary prints the chosen groups coalesced by shape, after the odd ones.
func (p *Page) WriteSummary() error {
	tallies, provisional := p.tally()
	var count, events int
	for _, t := range tallies {
		count, events = count+t.count, events+t.events
	}
	p.Printf("run %s: %s in %s of %s", p.Names.Path(p.Partition.Graph.Run.Path),
		display.Count(events, "event"), display.Count(count, p.noun()), display.Count(len(tallies), "shape"))
	if p.Chosen != nil {
		p.Printf(", chosen from %s", display.Count(p.Partition.Len(), "group"))
	}
	p.Printf("\n")
	if p.Provisional != nil {
		p.Printf("  the run is still being written, and %s may yet change\n", display.Count(provisional, "group"))
	}
	p.writeOddities(tallies)
	withMessages := slices.DeleteFunc(slices.Clone(tallies), func(t *tally) bool { return !t.HasMessage })
	p.writeShapes("with messages", maxShapes, withMessages)
	p.writeShapes("the rest", maxOthers, slices.DeleteFunc(tallies, func(t *tally) bool { return t.HasMessage }))
	if count > 0 {
		p.Printf("\n--shape N lists the groups of a shape, and --open ID the events of a group\n")
	}
	return p.Flush()
}

func (p *Page) tally() (tallies []*tally, provisional int) {
	byNumber := make([]*tally, len(p.Shapes)+1)
	for g := range p.Groups() {
		shape, size := p.Of(g), len(p.Partition.Events(g))
		t := byNumber[shape.Number]
		if t == nil {
			t = &tally{Shape: shape, first: g, smallest: size}
			byNumber[shape.Number] = t
		}
		t.count, t.events, t.smallest, t.largest = t.count+1, t.events+size, min(t.smallest, size), max(t.largest, size)
		if p.isProvisional(g) {
			provisional++
		}
	}
	tallies = slices.DeleteFunc(byNumber, func(t *tally) bool { return t == nil })
	// Those that hold the most events come first, so that one huge group is not lost among the rare.
	slices.SortStableFunc(tallies, func(a, b *tally) int { return cmp.Compare(b.events, a.events) })
	return tallies, provisional
}

func (p *Page) writeOddities(tallies []*tally) {
	oddities := p.Oddities
	if p.Chosen != nil {
		oddities = slices.DeleteFunc(slices.Clone(oddities), func(odd *groups.Oddity) bool {
			return !slices.ContainsFunc(tallies, func(t *tally) bool { return odd.Marks(t.Shape) })
		})
	}
	if len(oddities) > 0 {
		p.Printf("\nodd\n")
	}
	display.Rows(p.Page, "  ", oddities, maxOddities, func(odd *groups.Oddity) {
		when := "once, in "
		if odd.Count > 1 {
			when = display.Number(odd.Count) + " times, first in "
		}
		p.Printf("  %s\n    %s%s; %s\n", odd.What, when, p.id(odd.First), odd.Why)
	})
}

func (p *Page) writeShapes(heading string, limit int, tallies []*tally) {
	shown, steps := tallies[:p.Shown(len(tallies), limit)], maxSteps
	if p.All {
		steps = 0
	}
	var rows [][]string
	for _, t := range shown {
		size := display.Number(t.smallest)
		if t.largest > t.smallest {
			size += "-" + display.Number(t.largest)
		}
		name := "shape " + strconv.Itoa(t.Number)
		if t.Odd != "" {
			name += " (odd)"
		}
		after := display.Some(p.Page, t.After, maxLinks, func(l groups.Link) string { return strconv.Itoa(l.Shape.Number) })
		cells := []string{name, display.Number(t.count), size, p.id(t.first), after}
		for _, step := range p.Outline(t.Shape, steps) {
			rows, cells = append(rows, append(cells, step)), []string{" ", " ", " ", " ", " "}
		}
	}
	display.Table(p.Page, []string{heading, "groups", "events", "first", "after shapes", "what happens"}, rows, 0, func(row []string) []string { return row })
	if rest := tallies[len(shown):]; len(rest) > 0 {
		count := 0
		for _, t := range rest {
			count += t.count
		}
		p.Printf("  and %s more shapes, of %s; --all lists them\n", display.Number(len(rest)), display.Count(count, "group"))
	}
}
