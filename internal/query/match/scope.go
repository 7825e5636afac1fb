package match

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A scope is what one model sees of a run's libraries. They have most of its events, under names as common
// as mu and done, so a model sees only the user's code unless it asks for more:
//
//   - A name with its package, such as http.pc.reqch, finds just those events.
//   - A pattern's event that the user's code never does finds a library's on the user's object, or on a connection.
//   - A name that only a library has opens that package, which the model then sees as it does the user's code.
//   - So does any name in a package that does the user's own synchronising; see [Result.findSynchronisers].
//
// A model that ignores libraries has only the first.
type scope struct {
	*Result
	ignoresLibraries bool
	opened           map[string]bool      // by import path
	delegated        map[*model.Atom]bool // those of the second rule
	required         map[*model.Atom]bool // those of requirements, which find a synchroniser's events without opening it
	seen             []bool               // by label
	ordering         []bool               // by label: edges between two such events count
	goroutineNames
}

// wording lists what a model says of a run.
type wording struct {
	expected  []*model.Atom // in patterns
	required  []*model.Atom
	filtering []*model.Atom // in watch and ignore
	selectors []*model.Selector
}

func (m *wording) atoms() []*model.Atom { return slices.Concat(m.expected, m.required, m.filtering) }

func (m *wording) addSet(s *model.Set) {
	for _, selector := range slices.Concat(s.Include, s.Exclude) {
		m.addSelector(selector)
	}
}

func (m *wording) addSelector(s *model.Selector) {
	switch {
	case s == nil, s.Others, slices.Contains(m.selectors, s):
	case s.Set != nil:
		m.addSet(s.Set)
	default:
		m.selectors = append(m.selectors, s)
	}
}

func (b *binder) listMentions() *wording {
	m := &wording{expected: slices.Clone(b.alphabet.Atoms), filtering: slices.Concat(b.model.Watched, b.model.Ignored)}
	for _, r := range b.order {
		b.spend(len(m.selectors))
		m.addSet(r.Set)
	}
	for _, r := range b.model.Required {
		m.required = append(m.required, r.Atoms...)
		m.addSet(r.Set)
	}
	for _, a := range m.atoms() {
		m.addSelector(a.Peer)
	}
	return m
}

func (b *binder) newScope() *scope {
	s := &scope{
		Result: b.Result, ignoresLibraries: b.model.IgnoresLibraries, opened: map[string]bool{},
		delegated: map[*model.Atom]bool{}, required: map[*model.Atom]bool{},
	}
	mentioned := new(wording)
	if b.run.HasLibraries() {
		mentioned = b.listMentions()
	}
	if !s.ignoresLibraries {
		s.openPackages(mentioned)
	}
	atoms := mentioned.atoms()
	for number, label := range s.labels {
		s.spend(len(atoms))
		named := !isLife(label) && slices.ContainsFunc(atoms, func(a *model.Atom) bool { return s.mentions(a, label) })
		// What passes through a pipe is mostly output, whose order is no part of a protocol.
		ordering := named || s.inSight(label.Site) && !label.Kind.IsPipe() || s.synchronisers[packageOf(label.Site)]
		s.seen, s.ordering = append(s.seen, named || s.inSight(label.Site)), append(s.ordering, ordering)
		s.ordered[number] = s.ordered[number] || s.ordering[number] || !label.Folded
	}
	s.nameGoroutines(mentioned.selectors)
	return s
}

func packageOf(at *trace.Site) string { return at.Actual().Package }

// isLife reports whether the events are the starts or ends of goroutines, which have the site of their go statement.
func isLife(label *eventgraph.Label) bool {
	return label.Kind == trace.Start || label.Kind == trace.End
}

// inSight reports whether the model sees all that happens at a site.
func (s *scope) inSight(at *trace.Site) bool { return !at.Library || s.opened[packageOf(at)] }

// findSynchronisers finds the libraries that a program uses as it does package sync: those of x/sync,
// and any dependency that takes the user's locks, timers or wait groups. The order that they make is meant.
func (r *Result) findSynchronisers() {
	r.synchronisers = map[string]bool{}
	for _, label := range r.labels {
		if !model.InDependency(label.Site) {
			continue
		}
		if isShared(label.Object) || isInSyncModule(packageOf(label.Site)) {
			r.synchronisers[packageOf(label.Site)] = true
		}
	}
}

// isShared reports whether o is a lock, a timer or the like of the user's, and not what libraries are handed as a matter of course.
func isShared(o history.Object) bool {
	return o.Exists() && !o.IsLibrary() && o.Socket() == nil && !slices.Contains([]trace.Class{trace.ClassChannel, trace.ClassContext, trace.ClassPipe}, o.Class())
}

func isInSyncModule(importPath string) bool {
	return strings.HasPrefix(importPath, "golang.org/x/sync/")
}

// mentions reports whether the events of label have the kind and the name of a.
func (s *scope) mentions(a *model.Atom, label *eventgraph.Label) bool {
	return hasKind(a, label) && s.answersTo(label, a)
}

func hasKind(a *model.Atom, label *eventgraph.Label) bool {
	return a.Kind == label.Kind && a.Closed == isClosed(label)
}

// answersTo reports whether the events of label have the name of a, as far as the model sees them.
func (s *scope) answersTo(label *eventgraph.Label, a *model.Atom) bool {
	if hasQualifiedName(label, a.Name) {
		return !label.Site.Library || !s.isUsers(a.Name)
	}
	sees := s.inSight(label.Site) || isLife(label) && !label.Folded ||
		s.delegated[a] && isDelegated(label) || s.required[a] && s.synchronisers[packageOf(label.Site)]
	return sees && isCalled(label, a.Name)
}

// hasQualifiedName reports whether name is that of label's operand or object, after the package in which the operation stands.
func hasQualifiedName(label *eventgraph.Label, name model.Name) bool {
	if !strings.Contains(name.Text, ".") {
		return false
	}
	rest, qualified := strings.CutPrefix(name.Text, site.Qualify(packageOf(label.Site), ""))
	return qualified && rest != "" && (isCalled(label, model.Name{Text: rest, Quoted: name.Quoted}) || namesOf(label)[1] == name.Text) && !goesBy(label.Site.Name, name)
}

// isDelegated reports whether a library did for the user's code what that could have done itself.
func isDelegated(label *eventgraph.Label) bool {
	return label.Site.Library && (!label.Folded || label.Kind.IsNetwork())
}

// A request is a word of a model that only libraries have, with the packages that do.
type request struct {
	name     model.Name
	packages map[string]bool
}

// openPackages opens as few packages as give each word of the model a meaning.
func (s *scope) openPackages(mentioned *wording) {
	for _, a := range mentioned.required {
		s.required[a] = true
	}
	var requests []request
	for i, a := range mentioned.atoms() {
		if expected := i < len(mentioned.expected)+len(mentioned.required); expected || a.Name.Text != "" || a.Place.File.Text != "" {
			requests = append(requests, s.requestOfAtom(a, expected))
		}
	}
	for _, selector := range mentioned.selectors {
		requests = append(requests, s.requestOfSelector(selector))
	}
	slices.SortStableFunc(requests, func(a, b request) int { return cmp.Compare(len(a.packages), len(b.packages)) })
	for _, r := range requests {
		packages := slices.Sorted(maps.Keys(r.packages))
		if slices.ContainsFunc(packages, func(p string) bool { return s.opened[p] }) {
			continue
		}
		if others := slices.DeleteFunc(slices.Clone(packages), checkpoint.IsStandard); len(others) > 0 {
			packages = others
		}
		for _, p := range packages {
			s.opened[p] = true
			s.note("%s: only %s has %s, so the model sees that package as it does your code", r.name.At, p, r.name.Text)
		}
	}
}

// requestOfAtom also settles what needs no choice between packages: the synchronisers that a names, and whether it is delegated.
func (s *scope) requestOfAtom(a *model.Atom, expected bool) request {
	s.spend(len(s.labels))
	r := request{name: a.Name, packages: map[string]bool{}}
	var found, delegated, placed bool
	for _, label := range s.labels {
		switch p := packageOf(label.Site); {
		case !hasKind(a, label) || isLife(label):
		case hasQualifiedName(label, a.Name):
			found = true
		case !isCalled(label, a.Name) || label.Site.Library && !isAt(label.Site, a.Place):
		case !label.Site.Library:
			found = found || isAt(label.Site, a.Place)
		case s.synchronisers[p] && s.required[a]:
			found = true
		case s.synchronisers[p]:
			found, s.opened[p] = true, true
		default:
			r.packages[p] = true
			delegated = delegated || isDelegated(label)
			placed = placed || a.Place.File.Text != "" && standsAt(label.Site.Actual(), a.Place)
		}
	}
	s.delegated[a] = expected && !found && delegated
	switch {
	case found || len(r.packages) == 0:
		return request{}
	case placed:
		r.name = a.Place.File
	case a.Name.Text == "" || a.Kind.IsNetwork() || s.isUsers(a.Name):
		return request{}
	}
	return r
}
