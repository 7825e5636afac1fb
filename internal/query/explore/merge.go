package explore

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history/display"
)

// One bug can fail several tests, or hang in one schedule, panic in another and be a data race in all. Its findings become one.

// telling has the kinds in the order in which they are preferred to stand for a bug.
var telling = []findings.Kind{findings.Deadlock, findings.Panic, findings.Exit, Hang, Spin, findings.Leak, Race}

// mergeFindings returns a finding for each bug, with the others of that bug in its Also. It removes the runs that add nothing.
func mergeFindings(all []*Finding) (bugs []*Finding) {
	ranked := slices.SortedStableFunc(slices.Values(all), func(a, b *Finding) int {
		return cmp.Or(slices.Index(telling, a.Kind)-slices.Index(telling, b.Kind), cmp.Compare(a.Delay, b.Delay), a.Switches-b.Switches)
	})
	absorbed := map[*Finding]bool{}
	for _, f := range ranked {
		if at := slices.IndexFunc(bugs, f.isSameBug); at >= 0 {
			bugs[at].absorb(f)
			absorbed[f] = true
		} else {
			bugs = append(bugs, f)
		}
	}
	return slices.DeleteFunc(all, func(f *Finding) bool { return absorbed[f] })
}

// isSameBug reports whether f is one more sign of the bug that the more telling finding first shows.
func (f *Finding) isSameBug(first *Finding) bool {
	blames := func(position string) bool { return slices.Contains(first.Positions, position) }
	switch {
	case f.Unconfirmed || first.Unconfirmed || len(f.Positions) == 0 || len(first.Positions) == 0:
		return false
	case f.cause != "" && f.cause == first.cause, f.timeout != "" && f.timeout == first.timeout:
		return true
	case f.Kind == Race && first.Kind == Race:
		return slices.ContainsFunc(f.Positions, blames)
	case f.Kind == Race:
		return f.target == first.target && !slices.ContainsFunc(f.functions, func(name string) bool { return !slices.Contains(first.functions, name) })
	case f.Kind == findings.Exit || first.Kind == findings.Exit: // its first line is only where a test complained
		return false
	}
	shared := len(slices.DeleteFunc(slices.Clone(f.Positions), func(position string) bool { return !blames(position) }))
	together := f.Schedule == first.Schedule && f.Schedules == first.Schedules && f.Schedules < f.target.runs-f.target.briefs.runs
	return f.Positions[0] == first.Positions[0] ||
		f.target == first.target && (together || shared >= 2 && 2*shared > min(len(f.Positions), len(first.Positions)))
}

func (f *Finding) absorb(other *Finding) {
	f.Positions = merge(f.Positions[:min(len(f.Positions), 4)], other.Positions[:min(len(other.Positions), 2)], f.Positions, other.Positions)
	if other.Kind == f.Kind || slices.ContainsFunc(f.Also, func(also *Finding) bool { return also.Kind == other.Kind }) {
		_ = os.RemoveAll(other.Run) // or else it is only a run too many
		other.Run = ""
	}
	f.Also = append(f.Also, other)
}

// alsoLines returns what a report says of the other signs of f's bug. command returns the one that replays a finding.
func (f *Finding) alsoLines(command func(*Finding) string) (lines []string) {
	const most = 4
	for _, other := range f.Also[:min(len(f.Also), most)] {
		var places []string
		for _, party := range other.Parties {
			if place := party.Position(); other.Kind != findings.Exit && place != "" && len(places) < 2 && !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
		line := "the same bug also shows as " + string(other.Kind) + ": " + other.Heading()
		if len(places) > 0 {
			line += ", at " + strings.Join(places, " and ")
		}
		if other.Run != "" {
			line += " (" + command(other) + ")"
		}
		lines = append(lines, line)
	}
	if len(f.Also) > most {
		lines = append(lines, "and in "+display.Count(len(f.Also)-most, "more way")+", which --json lists")
	}
	return lines
}
