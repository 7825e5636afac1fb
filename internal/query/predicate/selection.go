package predicate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/logging/trace"
)

// A selection is the events of some kind, on the objects or of the functions that have some name.
type selection struct {
	kind         trace.Kind              // 0 for all
	closed       bool                    // only the receives that found their channel closed
	unfolds      bool                    // it names what only libraries have, and so takes folded events
	objects      map[history.Object]bool // nil for all
	operandSites map[*trace.Site]bool    // where the name is the operand, whatever its object is called
	sites        map[*trace.Site]bool    // nil for all
}

func (s *selection) has(r *recording, n eventgraph.Node) bool {
	return r.Label(n).Flags&trace.Panicked == 0 && s.fits(r, n)
}

// fits is has for an operation that may yet panic.
func (s *selection) fits(r *recording, n eventgraph.Node) bool {
	label := r.Label(n)
	return (!s.closed || label.Flags&trace.Closed != 0) && s.takes(label.Kind, label.Site, r.Object(n))
}

func (s *selection) takes(kind trace.Kind, site *trace.Site, o history.Object) bool {
	return (s.kind == 0 || kind == s.kind) && (s.sites == nil || s.sites[site]) && (s.objects == nil || s.objects[o] || s.operandSites[site] && o.Exists())
}

func kindNamed(name string) (trace.Kind, error) {
	kind, known := model.Kinds[name]
	if !known {
		return 0, fmt.Errorf("unknown kind of event %q; %s", name, filter.Suggest(name, slices.Collect(maps.Keys(model.Kinds))))
	}
	return kind, nil
}

// selectEvents takes "" for every kind, and for every name.
func (r *recording) selectEvents(kind, name string) (s *selection, err error) {
	key := methodCall{"events", kind, name}
	s = r.selections[key]
	if s != nil {
		return s, nil
	}
	s = &selection{closed: kind == model.Closed}
	if kind != "" {
		s.kind, err = kindNamed(kind)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case s.kind == trace.Call || s.kind == trace.Return:
		s.sites, err = r.sitesNamed(name, trace.Call, trace.Return)
	case name == "":
	case s.kind == trace.Go || s.kind == trace.Mark:
		s.sites, err = r.sitesNamed(name, s.kind)
	default:
		s.objects, s.operandSites, err = r.objectsNamed(name)
	}
	if err != nil {
		return nil, err
	}
	s.unfolds = s.kind.IsNetwork()
	for o := range s.objects {
		s.unfolds = s.unfolds || o.IsLibrary() || o.Socket() != nil
	}
	r.selections[key] = s
	return s, nil
}

// objectsNamed returns the objects that answer to a name, and the sites of operations that spell their operand so.
func (r *recording) objectsNamed(name string) (map[history.Object]bool, map[*trace.Site]bool, error) {
	objects, operandSites := map[history.Object]bool{}, map[*trace.Site]bool{}
	for site := range r.operations {
		if slices.Contains(aliases(site.Name), name) {
			operandSites[site] = true
		}
	}
	found, err := filter.Filter{Objects: []string{name}}.Select(r.Run)
	if err != nil && len(operandSites) == 0 {
		return nil, nil, err
	}
	for _, p := range r.Run.Processes {
		for o := range p.Objects() {
			if err == nil && found.Keeps(&history.Event{Object: o}) {
				objects[o] = true
			}
		}
	}
	return objects, operandSites, nil
}

// selectLocks takes every event of each lock that has a name anywhere, since it may be taken under one and released under another.
func (r *recording) selectLocks(name string) (*selection, error) {
	key := methodCall{"locks", name, ""}
	if s := r.selections[key]; s != nil {
		return s, nil
	}
	named, err := r.selectEvents("", name)
	if err != nil {
		return nil, err
	}
	s := &selection{objects: map[history.Object]bool{}}
	for n := eventgraph.Node(1); int(n) <= r.Len(); n++ {
		if kind := r.Label(n).Kind; (isLock(kind) || isUnlock(kind)) && named.has(r, n) {
			s.objects[r.Object(n)] = true
		}
	}
	if len(s.objects) == 0 {
		return nil, fmt.Errorf("%s is never locked; holds takes a Mutex or an RWMutex", name)
	}
	r.selections[key] = s
	return s, nil
}

// sitesNamed returns the sites of events of some kinds that have a name, or nil for no name.
func (r *recording) sitesNamed(name string, kinds ...trace.Kind) (map[*trace.Site]bool, error) {
	sites, names := map[*trace.Site]bool{}, map[string]bool{}
	for n := eventgraph.Node(1); int(n) <= r.Len(); n++ {
		label := r.Label(n)
		if !slices.Contains(kinds, label.Kind) || label.Folded {
			continue
		}
		if _, seen := sites[label.Site]; !seen {
			own := append(aliases(label.Site.Name), path.Base(label.Site.Package)+"."+label.Site.Name, label.Site.Package+"."+label.Site.Name)
			sites[label.Site], names[label.Site.Name] = slices.Contains(own, name), true
		}
	}
	switch {
	case len(sites) == 0 && kinds[0] == trace.Call:
		return nil, errors.New("the run has no calls; record it with --calls " + cmp.Or(name, "PATTERN"))
	case name == "":
		return nil, nil
	case slices.Contains(slices.Collect(maps.Values(sites)), true):
		return sites, nil
	case kinds[0] == trace.Call:
		return nil, fmt.Errorf("the run has no call of %q, and has only those that --calls named; %s", name, filter.Suggest(name, slices.Collect(maps.Keys(names))))
	}
	return nil, fmt.Errorf("the run has no %s of %q; %s", kinds[0], name, filter.Suggest(name, slices.Collect(maps.Keys(names))))
}

func (r *recording) selectSites(position string) (*selection, error) {
	key := methodCall{"sites", position, ""}
	if s := r.selections[key]; s != nil {
		return s, nil
	}
	found, err := filter.Filter{Positions: []string{position}}.Select(r.Run)
	if err != nil {
		return nil, fmt.Errorf("no recorded operation is there: %w", err)
	}
	s := &selection{sites: map[*trace.Site]bool{}}
	for _, p := range r.Run.Processes {
		for _, site := range p.Sites() {
			// A library's goroutine is not at the call that started it.
			e := &history.Event{Ref: history.Ref{Site: site}}
			s.sites[site] = found.Keeps(e) && (site.HasUserFrame() || found.Unfolds(e))
		}
	}
	r.selections[key] = s
	return s, nil
}
