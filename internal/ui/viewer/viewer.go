// Package viewer shows a run: as a page that it serves on loopback, as the same page in one file, or as a picture.
//
// The page is in the folder page. It asks package diagram about the space-time diagram, and loads the rest
// by name, as resources. A file holds those resources and an extract of the diagram, and answers for itself.
package viewer

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
)

//go:embed page
var pageFiles embed.FS

// Options say what to show of a run.
type Options struct {
	Filter filter.Filter
	Name   string       // what commands call the run; its path if empty
	Warn   func(string) // tells the user of something left out; may be nil

	// The rest are only for a page.
	At            string // the id of the event to open at, in place of the first finding
	Match         *Match // of the run against a model; may be nil
	Replay        bool   // the page may have the program run again, to read values
	rerun.Consent        // to those replays
}

// A Viewer answers a page's questions about one run.
type Viewer struct {
	options Options
	replays replays

	mutex     sync.Mutex // guards the rest, and the run
	run       *history.Run
	index     *diagram.Index
	names     *display.Names
	resources map[string]any
	series    []*snapshots.Series
	atoms     *groups.Catalog
}

// New reads run, which the viewer then has to itself until it is closed.
func New(run *history.Run, options Options) (*Viewer, error) {
	index, err := diagram.Build(run, options.Filter)
	if err != nil {
		return nil, err
	}
	if options.At != "" && index.Lookup(options.At) == diagram.None {
		g, seq, err := filter.Event(run, options.At)
		if err != nil {
			return nil, errors.New(display.Clean(err.Error()))
		}
		options.At = (history.Ref{Goroutine: g, Seq: seq}).ID()
		if index.Lookup(options.At) == diagram.None {
			return nil, fmt.Errorf("%s is not among the events that were read", options.At)
		}
	}
	options.Name = cmp.Or(options.Name, run.Path)
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	v := &Viewer{options: options, run: run, index: index, names: display.NewNames(run), resources: map[string]any{}}
	if options.Match != nil {
		v.resources["match"] = v.matchTree()
	}
	return v, nil
}

var errNoResource = errors.New("the run has no such part")

// resource returns the value that has a name, ready to be encoded as JSON. The caller holds the mutex.
func (v *Viewer) resource(name string) (value any, err error) {
	if value, known := v.resources[name]; known {
		return value, nil
	}
	if key, isCut := strings.CutPrefix(name, "cut/"); isCut {
		return v.cutCard(key) // not kept, since a run may have very many
	}
	switch name {
	case "run":
		value = v.overview()
	case "cuts":
		value, err = v.cuts()
	case "waits":
		value = v.waitsGraph()
	case "flow":
		value, err = v.flowGraph()
	case "groups", "groups/molecules", "groups/each":
		value, err = v.groupsGraph(name)
	default:
		err = errNoResource
	}
	if err == nil {
		v.resources[name] = value
	}
	return value, err
}

// eventID returns the id of g's event as the page spells it, or "" if the index lacks it.
func (v *Viewer) eventID(g *history.Goroutine, seq uint64) string {
	if g == nil {
		return ""
	}
	return v.nodeID(v.index.Node(g, seq))
}

func (v *Viewer) nodeID(n diagram.Node) string {
	if n == diagram.None {
		return ""
	}
	return v.index.ID(n)
}
