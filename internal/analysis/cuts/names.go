package cuts

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/history/filter"
)

// Forms describes the names that [Resolve] takes, for a command's help.
const Forms = `  start, end              before the run's first event; after its last
  reset:EVENT, EVENT      the event's reset line: all that happens before it
  after:EVENT             the same, and the event too
  without:EVENT           all but the event and what it happens before
  group-start:EVENT       before the atomic group that holds the event
  group-end:EVENT         after it
  molecule-start:EVENT    before the molecule that holds the event
  molecule-end:EVENT      after it
  snapshot:N              a snapshot, by its number or as last; snapshot:PROCESS/N among several
  1.5ms                   that long after the run began, as far as times were recorded
  lamport:N               before the events of Lamport time N
  main=5,main.1=2         so many events of each goroutine, if that is consistent
  NAME                    a cut that was saved in the run`

// The words that begin a name. Each is followed by a colon and an event, or for the last two a number.
const (
	Reset         = "reset"
	After         = "after"
	Without       = "without"
	GroupStart    = "group-start"
	GroupEnd      = "group-end"
	MoleculeStart = "molecule-start"
	MoleculeEnd   = "molecule-end"
	Snapshot      = "snapshot"
	Lamport       = "lamport"
)

var words = []string{Reset, After, Without, GroupStart, GroupEnd, MoleculeStart, MoleculeEnd, Snapshot, Lamport}

// Resolve returns the consistent cut that has a name; see [Forms].
func Resolve(run *history.Run, name string) (history.Cut, error) {
	return (&Resolver{Run: run}).Resolve(name)
}

// A Resolver resolves many names in one run, and works out only once what they need.
type Resolver struct {
	Run *history.Run
	// Each of these is made when it is first needed, unless it is given.
	Graph            *eventgraph.Graph
	Atoms, Molecules *groups.Partition

	timeline *eventgraph.Timeline
}

// Resolve returns the consistent cut that has a name; see [Forms].
func (r *Resolver) Resolve(name string) (history.Cut, error) {
	word, operand, hasWord := strings.Cut(name, ":")
	switch {
	case name == "start":
		return r.Run.Start(), nil
	case name == "end":
		return r.Run.End(), nil
	case hasWord && word == Snapshot:
		return r.snapshot(operand)
	case hasWord && word == Lamport:
		return r.logicalTime(operand)
	case hasWord && slices.Contains(words, word):
		return r.around(word, operand)
	case strings.Contains(name, "@") && (!hasWord || beginsWithDigit(strings.TrimPrefix(operand, "t"))):
		return r.around(Reset, name) // the colon is that of a timer's goroutine, as in main:3.1@0
	case strings.Contains(name, "="):
		return r.counted(name)
	case beginsWithDigit(strings.TrimLeft(name, ".-")):
		return r.wallTime(name)
	case hasWord:
		return nil, fmt.Errorf("unknown sort of cut %q; %s", word, filter.Suggest(word, words))
	}
	saved, err := Load(r.Run, name)
	return saved.Cut, err
}

func beginsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }

// Event returns the node of an event that a user names, and loads r.Graph if need be.
func (r *Resolver) Event(name string) (eventgraph.Node, error) {
	g, seq, err := filter.Event(r.Run, name)
	if err == nil {
		err = r.LoadGraph()
	}
	if err != nil {
		return eventgraph.None, err
	}
	n := r.Graph.Node(g, seq)
	if n == eventgraph.None {
		return n, fmt.Errorf("the trace no longer holds the event %s", name)
	}
	return n, nil
}

func (r *Resolver) around(word, event string) (history.Cut, error) {
	n, err := r.Event(event)
	if err != nil {
		return nil, err
	}
	var partition *groups.Partition
	switch word {
	case Reset:
		return r.Graph.ResetLine(n), nil
	case After:
		return r.Graph.Past(n), nil
	case Without:
		return r.Graph.Without(n), nil
	case GroupStart, GroupEnd:
		if r.Atoms == nil {
			r.Atoms = groups.ShownAtoms(r.Graph)
		}
		partition = r.Atoms
	default:
		if r.Molecules == nil {
			r.Molecules = groups.ShownMolecules(r.Graph)
		}
		partition = r.Molecules
	}
	switch {
	case partition.Holds(n):
	case word == GroupStart || word == GroupEnd: // only a library's event is in no group that people see
		partition = groups.Atoms(r.Graph)
	default:
		partition = groups.Molecules(r.Graph)
	}
	start, end := partition.Bounds(partition.Of(n))
	if word == GroupStart || word == MoleculeStart {
		return start, nil
	}
	return end, nil
}

// snapshot returns a snapshot's cut, with whatever of other processes happens before it.
func (r *Resolver) snapshot(operand string) (history.Cut, error) {
	process, word := "", operand
	if slash := strings.LastIndexByte(operand, '/'); slash >= 0 {
		process, word = operand[:slash], operand[slash+1:]
	}
	series, err := r.series(process)
	if err != nil {
		return nil, err
	}
	numbers := series.Numbers()
	number, err := strconv.ParseUint(word, 10, 64)
	if word == "last" {
		number = numbers[len(numbers)-1]
	} else if err != nil || !slices.Contains(numbers, number) {
		return nil, fmt.Errorf("no snapshot %q; those of %s go from %d to %d", word, series.Process.ID, numbers[0], numbers[len(numbers)-1])
	}
	cut := r.Run.Start()
	for snapshot, err := range series.Snapshots(number) {
		if err != nil {
			return nil, err
		}
		for g, count := range snapshot.Cuts() {
			cut[g.Index] = count
		}
	}
	if len(r.Run.Processes) == 1 {
		return cut, Check(r.Run, cut)
	}
	return r.Close(cut)
}

// Close returns the least consistent cut that holds all of c.
func (r *Resolver) Close(c history.Cut) (history.Cut, error) {
	if err := r.LoadGraph(); err != nil {
		return nil, err
	}
	return r.Graph.Past(r.Graph.Frontier(c)...), nil
}

// LoadGraph loads r.Graph unless it is there.
func (r *Resolver) LoadGraph() (err error) {
	if r.Graph == nil {
		r.Graph, err = eventgraph.Load(r.Run, nil)
	}
	return err
}

func (r *Resolver) series(process string) (*snapshots.Series, error) {
	all, err := snapshots.Open(r.Run)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, series := range all {
		ids = append(ids, series.Process.ID)
		if series.Process.ID == process || process == "" && len(all) == 1 {
			return series, nil
		}
	}
	switch {
	case len(all) == 0:
		return nil, errors.New("the run has no snapshots; record it with --snapshot-every")
	case process == "":
		return nil, fmt.Errorf("%d processes have snapshots; name one, as in snapshot:%s/1", len(all), ids[0])
	}
	return nil, fmt.Errorf("no process %q has snapshots; %s", process, filter.Suggest(process, ids))
}
