// Package groupquery chooses among a run's interaction groups: by the filters of their events, by shape,
// by a predicate, or as they become complete while the run grows. Start at [Select] or a [Follower].
package groupquery

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/query/predicate"
)

// Options say how to divide a run, and which groups to choose.
type Options struct {
	Molecules bool          // in place of atomic groups
	Filter    filter.Filter // a group is chosen if one of its events passes; the limit counts groups
}

// A Selection is the groups of a run, and a choice among them.
type Selection struct {
	*groups.Catalog
	Molecules   bool
	Chosen      []bool // by Group; nil for all
	Provisional []bool // by Group; nil if the run has ended
	Following   bool   // it comes from a [Follower], so shapes have no lasting numbers
}

// Select divides run into groups, and chooses those that pass the filter.
// It leaves the filter's limit for [Selection.Limit], to be applied after any further choice.
func Select(run *history.Run, options Options) (*Selection, error) {
	return read(run, options, isRunning(run))
}

func isRunning(run *history.Run) bool {
	return slices.ContainsFunc(run.Processes, (*history.Process).Running)
}

// read is [Select]. growing says that the run may get more events.
func read(run *history.Run, options Options, growing bool) (*Selection, error) {
	if options.Filter.Limit < 0 {
		return nil, errors.New("the limit must not be negative")
	}
	unlimited := options.Filter
	unlimited.Limit = 0
	wanted, err := unlimited.Select(run)
	if err != nil {
		return nil, err
	}
	var observe func(eventgraph.Node, *history.Event)
	passes := []bool{false} // by Node
	passesShown, passesFolded := false, false
	if wanted.Narrows() {
		observe = func(_ eventgraph.Node, e *history.Event) {
			kept := wanted.Keeps(e)
			passes = append(passes, kept)
			inside := e.Folded && wanted.Unfolds(e)
			passesShown, passesFolded = passesShown || kept && !inside, passesFolded || kept && inside
		}
	}
	graph, err := eventgraph.Load(run, observe)
	if err != nil {
		return nil, err
	}
	unfold := options.Filter.Unfold || passesFolded && !passesShown // the filter names something of a library's
	s := &Selection{Catalog: divider(options.Molecules, unfold)(graph).Shapes(), Molecules: options.Molecules}
	if growing {
		s.Provisional = s.Partition.Provisional()
	}
	if observe != nil {
		s.Keep(func(g groups.Group) bool {
			return slices.ContainsFunc(s.Partition.Events(g), func(n eventgraph.Node) bool { return passes[n] })
		})
	}
	return s, nil
}

func divider(molecules, unfold bool) func(*eventgraph.Graph) *groups.Partition {
	switch {
	case molecules && unfold:
		return groups.Molecules
	case molecules:
		return groups.ShownMolecules
	case unfold:
		return groups.Atoms
	}
	return groups.ShownAtoms
}

// Keep narrows the chosen groups to those that pass a test. It asks only about those, in order.
func (s *Selection) Keep(test func(groups.Group) bool) {
	chosen := make([]bool, s.Partition.Len())
	for g := range s.Groups() {
		chosen[g] = test(g)
	}
	s.Chosen = chosen
}

// Groups yields the chosen groups in order.
func (s *Selection) Groups() iter.Seq[groups.Group] {
	return func(yield func(groups.Group) bool) {
		for g := range groups.Group(s.Partition.Len()) {
			if (s.Chosen == nil || s.Chosen[g]) && !yield(g) {
				return
			}
		}
	}
}

// KeepShape narrows the chosen groups to those of the shape with that number.
func (s *Selection) KeepShape(number int) error {
	if number < 1 || number > len(s.Shapes) {
		return fmt.Errorf("--shape: there is no shape %d; the run has %d", number, len(s.Shapes))
	}
	s.Keep(func(g groups.Group) bool { return s.Of(g).Number == number })
	return nil
}

// Limit keeps only the first most of the chosen groups, and returns how many that is. A limit of 0 does nothing.
func (s *Selection) Limit(most int) (kept int) {
	if most > 0 {
		s.Keep(func(groups.Group) bool {
			kept++
			return kept <= most
		})
	}
	return min(kept, most)
}

// maxTests bounds the number of groups times the number of goroutines that a predicate depends on, which is about a minute's work.
const maxTests = 2_000_000_000

// KeepWhere narrows the chosen groups to those at whose end p holds.
// If it cannot tell for some, it leaves them out, warns through options.Note, and reports false.
func (s *Selection) KeepWhere(p *predicate.Predicate, options predicate.Options) (settled bool, err error) {
	bound, err := p.Bind(s.Partition.Graph.Run, options)
	if err != nil {
		return false, err
	}
	var count uint64
	for range s.Groups() {
		count++
	}
	if count*uint64(bound.Width()) > maxTests {
		return false, fmt.Errorf("--where: the predicate depends on %s, too many to test at each of %s; name fewer, choose groups with a filter, or use ddgen find",
			display.Count(bound.Width(), "goroutine"), display.Count(count, "group"))
	}
	holds, unknown := make([]bool, s.Partition.Len()), 0
	for g, end := range s.Partition.Ends() {
		if s.Chosen != nil && !s.Chosen[g] {
			continue
		}
		verdict, err := bound.At(func(goroutine *history.Goroutine) uint64 { return end.Count(uint64(goroutine.Index)) })
		if err != nil {
			return false, err
		}
		holds[g] = verdict == predicate.Yes
		if verdict == predicate.Unknown {
			unknown++
		}
	}
	s.Chosen = holds
	if unknown > 0 && options.Note != nil {
		options.Note("warning: left out %s for which the predicate is unknown: %s", display.Count(unknown, "group"), display.Clean(bound.WhyUnknown()))
	}
	return unknown == 0, nil
}
