// Package match holds a run against a model, and says where the two part.
//
// It follows the Ariadne debugger (Cuny and others, 1993): patterns over one
// goroutine are laid on sets of goroutines, and those are composed in logical
// time. The answer is a tree of abstract events.
//
//	file, err := model.Read(path)
//	result, err := match.Run(run, file, match.Options{})
//	report, err := result.Report()                // the folded tree, and what failed
//	cut, err := result.Cut("before Round[3]")
//
// Start at matcher.go; scope.go, bind.go and classify.go prepare its input, and fold.go and mismatch.go make the report.
//
// The matcher moves a frontier through the run. Parts that stand together form
// a step, which takes the greatest stretch beyond the frontier such that each
// goroutine's share matches its pattern, and no event is taken before one that
// it got its message or its signal from. The union of two such stretches is
// another, so there is one greatest, and it does not depend on any interleaving.
package match

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/analysis/source"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/run/readout"
	"github.com/ddgen/ddgen/internal/run/rerun"
)

// A Result is a run, as the models of a file have divided it. It must be used by one goroutine at a time.
type Result struct {
	run     *history.Run
	graph   *eventgraph.Graph
	file    *model.File
	options Options
	names   *display.Names
	lines   source.Lines
	trees   []*tree // one for each model

	meter
	catalog
	ordered []bool       // by label: its edges count in relations
	leaves  []int32      // by label; those that read alike have one number
	refuted **Comparison // if not nil, where to put the evidence against a relation
	notes   []string

	// Values are read when they are first asked for.
	payloads     map[*history.Goroutine]*markValues
	messages     *readout.Store
	notedUntyped bool
}

// Options steer a match, which may replay the run to read its messages.
type Options struct {
	rerun.Consent
}

// Run matches each model of file against run. A model that names what the
// program does not have, or that would take too long, is a [*model.Error].
func Run(run *history.Run, file *model.File, options Options) (_ *Result, err error) {
	r := &Result{run: run, file: file, options: options, names: display.NewNames(run), payloads: map[*history.Goroutine]*markValues{}}
	r.graph, err = eventgraph.Load(run, nil)
	if err != nil {
		return nil, err
	}
	defer catch(&err)
	r.listNames()
	r.numberLeaves()
	frontier := newFrontier(r.graph)
	for _, m := range file.Models {
		r.refill(m.Root.At)
		t := r.bind(m)
		t.match(frontier)
		r.trees = append(r.trees, t)
	}
	r.failIfIdle()
	return r, nil
}

// SpareMemory makes the process collect garbage sooner, unless GOGC is set. A match holds
// large tables without pointers, which cost the collector little and would else be doubled.
func SpareMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(30)
	}
}

func (r *Result) note(format string, arguments ...any) {
	if text := display.Clean(fmt.Sprintf(format, arguments...)); !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

// An abort carries an error up to the exported function that [catch] guards.
type abort struct{ error }

func check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

func catch(err *error) {
	switch failure := recover().(type) {
	case nil:
	case abort:
		*err = failure.error
	default:
		panic(failure)
	}
}

// The work that one model or one query may take. Taking an event is one unit.
const (
	baseWork     = 100_000_000
	workPerEvent = 50
)

// A meter bounds work, which loops that are tried and given up could otherwise multiply.
type meter struct {
	left int64
	at   model.Position // of what is being worked on
}

func (r *Result) refill(at model.Position) {
	r.meter = meter{baseWork + workPerEvent*int64(r.graph.Len()), at}
}

func (m *meter) spend(work int) {
	m.left -= int64(work)
	if m.left < 0 {
		m.giveUp()
	}
}

func (m *meter) giveUp() {
	check(m.at.Errorf("gave up here: this goes over the same events too many times; " +
		"make alternatives and loops differ sooner, or ask less of each instance"))
}
