package seek

import (
	"errors"
	"fmt"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/replay/planner"
)

const maxAnnounced = 6 // setbacks

func (s *Seeker) announce(goal planner.Goal, it *planner.Plan) {
	what := fmt.Sprintf("from epoch %d", goal.Epoch)
	if goal.Only != 0 {
		what = s.nameOf(display.NewNames(s.run), goal.Only) + " " + what
	}
	if file := s.process.Trace; file.Horizon != 0 {
		s.options.Note("the trace dropped its epochs before %d to keep to its size", file.Horizon)
	}
	s.options.Note("replaying %s: %s of %s, %s of %s", what, display.Number(it.Intervals), display.Count(it.AllIntervals, "interval"),
		display.Number(it.Events), display.Count(s.process.Trace.Events(), "event"))
	lines := s.Explain(it.Setbacks)
	if len(lines) > maxAnnounced+1 {
		lines = append(lines[:maxAnnounced], fmt.Sprintf("and %d more reasons; 'ddgen show --all' has those of every epoch", len(lines)-maxAnnounced))
	}
	for _, line := range lines {
		s.options.Note("%s", line)
	}
	if it.Stopped > 0 && goal.Only == 0 {
		s.options.Note("libraries' goroutines whose earlier events are gone do not run: %s", display.Number(it.Stopped))
	}
	if it.Unguarded {
		s.options.Note("the others do not run: memory that they write and it reads, other than in messages, may not be as it was")
	}
	if s.process.Trace.Header.Race {
		s.options.Note("a replay that leaves out synchronisation reports no data races")
	}
}

func (s *Seeker) nameOf(names *display.Names, goroutine uint64) string {
	if g := s.process.GoroutineNumbered(goroutine); g != nil {
		return names.Goroutine(g)
	}
	return "a goroutine of the dropped epochs"
}

// Explain returns a line for each kind of setback, with the goroutines that have it folded.
func (s *Seeker) Explain(setbacks []planner.Setback) (lines []string) {
	var firsts []planner.Setback
	counts := map[planner.Setback]int{}
	kindOf := func(one planner.Setback) planner.Setback { return planner.Setback{Loop: one.Loop, Reason: one.Reason} }
	for _, one := range setbacks {
		counts[kindOf(one)]++
		if counts[kindOf(one)] == 1 {
			firsts = append(firsts, one)
		}
	}
	names := display.NewNames(s.run)
	for _, one := range firsts {
		who, reason := s.nameOf(names, one.Goroutine), display.Clean(one.Reason)
		if alike := counts[kindOf(one)] - 1; alike > 0 {
			who += fmt.Sprintf(" and %d alike", alike)
		}
		if one.Other != 0 {
			reason += " " + s.nameOf(names, one.Other)
		}
		if one.Doubt != "" {
			reason += "; if it does not, add --pure " + display.Clean(one.Doubt)
		}
		if one.Loop == 0 {
			lines = append(lines, fmt.Sprintf("replay goes further back in %s: %s", who, reason))
			continue
		}
		site := s.process.Trace.Site(one.Loop)
		site.File = s.process.Locate(site.Package, site.File)
		lines = append(lines, fmt.Sprintf("%s: cannot restore this loop in %s: %s", names.Position(&site), who, reason))
	}
	return lines
}

func (s *Seeker) explainDropped(goal planner.Goal) error {
	file, worst := s.process.Trace, s.planner.Worst(goal, s.index)
	text := fmt.Sprintf("%s dropped its epochs before %d to keep to its size", display.Clean(s.process.ID), file.Horizon)
	if worst.Earliest < file.Epochs() {
		return fmt.Errorf("%s; the first that it can be replayed from is %d", text, worst.Earliest)
	}
	text += ", and what remains can be viewed but not replayed: it depends on events that are gone"
	for _, line := range s.Explain(worst.Setbacks) {
		text += "\n  " + line
	}
	return errors.New(text)
}
