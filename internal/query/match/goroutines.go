package match

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/base/ids"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/logging/trace"
)

// goroutineNames are the goroutines that a model sees, and what it calls them.
//
// One that a package in its sight started goes by that go statement. One that another library started
// is seen only if it has an event that the model sees, and goes by the function of the first, as a handler does.
// If it ran several handlers and the model does not say that one, it goes by the first that the model does say.
type goroutineNames struct {
	functionOf []string // by Goroutine.Index; "" if the model does not see it
	functions  map[string][]*history.Goroutine
	// aliases has those that go by a library's function which the model never says, under the user's function that they ran.
	aliases map[string][]*history.Goroutine
	// byHandler has those that ran several handlers, under each of these, whichever they go by.
	byHandler map[string][]*history.Goroutine
	ids       map[string][]*history.Goroutine // made on demand
}

func (s *scope) nameGoroutines(selectors []*model.Selector) {
	s.functions, s.aliases = map[string][]*history.Goroutine{}, map[string][]*history.Goroutine{}
	said := map[string]bool{}
	for _, selector := range selectors {
		said[selector.Name.Text] = true
	}
	s.functionOf = make([]string, len(s.run.Goroutines))
	s.byHandler = map[string][]*history.Goroutine{}
	isChosen := func(function string) bool {
		s.spend(len(selectors))
		return slices.ContainsFunc(selectors, func(selector *model.Selector) bool { return goesBy(function, selector.Name) })
	}
	for _, g := range s.run.Goroutines {
		function := s.nameOf(g, said)
		if function == "" {
			continue
		}
		if g.HasHandlers() && (s.ignoresLibraries || !s.seesStart(g.Site)) {
			function = s.chooseHandler(g, function, isChosen)
		}
		s.functionOf[g.Index], s.functions[function] = function, append(s.functions[function], g)
	}
	for function, alike := range s.functions {
		if isChosen(function) {
			continue
		}
		for _, g := range alike {
			if !g.Site.Library || g.IsLibrary() {
				continue
			}
			alias := model.FunctionOf(g)
			if g.HasHandlers() {
				alias = s.chooseHandler(g, alias, isChosen)
			}
			if alias != function {
				s.aliases[alias] = append(s.aliases[alias], g)
			}
		}
	}
}

// chooseHandler returns the name of a goroutine that ran several handlers: usual, unless the model chooses only another of them.
func (s *scope) chooseHandler(g *history.Goroutine, usual string, isChosen func(string) bool) string {
	name, handlers := usual, model.Handlers(g)
	if i := slices.IndexFunc(handlers, isChosen); i >= 0 && !isChosen(usual) {
		name = handlers[i]
	}
	for _, handler := range handlers {
		s.byHandler[handler] = append(s.byHandler[handler], g)
	}
	return name
}

func isStartedByLibrary(g *history.Goroutine) bool {
	return g.Site.Library && g.Origin != history.Main && g.Origin != history.Test
}

// seesStart reports whether the go statement or the timer at a site gives the model's name to its goroutines.
func (s *scope) seesStart(at *trace.Site) bool {
	return s.inSight(at) || !s.ignoresLibraries && s.synchronisers[packageOf(at)]
}

// nameOf returns what the model calls g, or "". said has the names of goroutines that it uses.
func (s *scope) nameOf(g *history.Goroutine, said map[string]bool) string {
	function := model.FunctionOf(g)
	switch {
	case !isStartedByLibrary(g), s.ignoresLibraries && model.IsTask(g):
		return function
	case g.Origin != history.Adopted && s.seesStart(g.Site):
		return s.nameInLibrary(g)
	}
	switch first := s.firstSeen(g); {
	case first == nil:
		return ""
	case first.Library && s.inSight(first):
		return first.Actual().Function
	case !said[function] && first.Function != "main" && function == first.Function+".func":
		return first.Function // a literal is told from the function around it only for a model that does so
	}
	return function
}

// firstSeen returns the first site of g that the model sees, other than its go statement, or nil.
func (s *scope) firstSeen(g *history.Goroutine) *trace.Site {
	for _, n := range s.graph.Events(g.Index) {
		if label := s.label(n); s.sees(n) && !isLife(label) {
			return label.Site
		}
	}
	if g.Block != nil && s.inSight(g.Block.Site) {
		return g.Block.Site
	}
	return nil
}

func (s *scope) sees(n eventgraph.Node) bool { return s.seen[s.graph.LabelNumber(n)] }

// nameInLibrary returns what the library that started g calls it.
func (r *Result) nameInLibrary(g *history.Goroutine) string {
	if g.Origin == history.Fired {
		return cmp.Or(g.Site.Name, "AfterFunc")
	}
	if events := r.graph.Events(g.Index); g.Site.Name == "" && len(events) > 1 && !isLife(r.label(events[1])) {
		return r.label(events[1]).Site.Actual().Function
	}
	return cmp.Or(g.Site.Name, "func")
}

// shownName returns what a report calls g: the user's function, unless the model speaks of libraries as of the user's code.
func (s *scope) shownName(g *history.Goroutine) string {
	if len(s.opened) == 0 || g.HasHandlers() {
		return g.Function()
	}
	return cmp.Or(s.functionOf[g.Index], g.Function())
}

// requestOfSelector is [scope.requestOfAtom] for the name of goroutines.
func (s *scope) requestOfSelector(selector *model.Selector) request {
	s.spend(len(s.run.Goroutines) + len(s.labels))
	r, found := request{name: selector.Name, packages: map[string]bool{}}, false
	add := func(at *trace.Site) {
		if p := packageOf(at); s.synchronisers[p] {
			found, s.opened[p] = true, true
		} else {
			r.packages[p] = true
		}
	}
	for _, g := range s.run.Goroutines {
		if isStartedByLibrary(g) && g.Origin != history.Adopted && goesBy(s.nameInLibrary(g), r.name) {
			add(g.Site)
		}
		found = found || g.Function() == r.name.Text || !g.IsLibrary() && goesBy(model.FunctionOf(g), r.name)
	}
	for _, label := range s.labels {
		if !found && label.Site.Library && label.Site.Actual().Function == r.name.Text {
			add(label.Site)
		}
	}
	if found || len(r.packages) == 0 || s.isUsers(r.name) {
		return request{}
	}
	return r
}

// goroutinesNamed returns those that have that function or test, or else that id.
func (s *scope) goroutinesNamed(name model.Name) []*history.Goroutine {
	found, aliased := s.withFunction(s.functions, name), s.withFunction(s.aliases, name)
	if len(found) == 0 {
		found = aliased
	} else if len(aliased) > 0 {
		s.note("%s: %s leaves out %s on which a library ran that function; \"ignore %s\" in the model counts those too",
			name.At, name.Text, display.Count(len(aliased), "goroutine"), model.Libraries)
	}
	if len(found) == 0 {
		found = slices.Clone(s.byID(name.Text))
	}
	if len(found) == 0 && len(s.withFunction(s.byHandler, name)) == 0 {
		root, _, _ := strings.Cut(name.Text, "/")
		s.absent(name, "goroutine", root, slices.Collect(maps.Keys(s.functions)))
	}
	return found
}

func (s *scope) withFunction(functions map[string][]*history.Goroutine, name model.Name) (found []*history.Goroutine) {
	test, subtests := strings.CutSuffix(name.Text, model.Subtests)
	s.spend(len(functions))
	for function, alike := range functions {
		if subtests && (function == test || strings.HasPrefix(function, test+"/")) ||
			function == name.Text || alike[0].Origin != history.Test && goesBy(function, name) {
			found = append(found, alike...)
		}
	}
	return found
}

// nearGoroutines offers other names for a selector whose function the program has, but no goroutine began with.
func (s *scope) nearGoroutines(selector *model.Selector) string {
	if selector.Others || selector.Set != nil || len(s.goroutinesNamed(selector.Name)) > 0 {
		return ""
	}
	if len(s.withFunction(s.byHandler, selector.Name)) > 0 {
		return "; it shared its goroutines with another handler that the model names, so give the two one part"
	}
	return "; " + filter.Suggest(selector.Name.Text, slices.Sorted(maps.Keys(s.functions)))
}

// byID returns the goroutines that have an id. A library's own also answer to their whole name, such as http.persistConn.readLoop.
func (s *scope) byID(id string) []*history.Goroutine {
	if s.ids == nil {
		s.ids = map[string][]*history.Goroutine{}
		for _, g := range s.run.Goroutines {
			for _, id := range [...]string{g.ID(), g.Process.Local(g.ID())} {
				s.ids[id] = append(s.ids[id], g)
			}
			if g.IsLibrary() || g.HasHandlers() {
				s.ids[g.Function()] = append(s.ids[g.Function()], g)
			}
		}
		if s.run.HasLibraries() {
			s.addJointIDs()
		}
	}
	return s.ids[id]
}

// addJointIDs adds the ids that goroutines have if the go statements of the libraries in sight are counted with the user's,
// as they are in a build that takes those for the user's code. They never displace an id of this run.
func (s *scope) addJointIDs() {
	joint, counts := map[*history.Goroutine]string{}, map[*history.Goroutine]int{}
	started := map[eventgraph.Node]*history.Goroutine{} // by go statement
	for _, g := range s.run.Goroutines {
		if events := s.graph.Events(g.Index); g.Origin == history.Spawned && s.seesStart(g.Site) && len(events) > 0 && len(s.graph.After(events[0])) > 0 {
			started[s.graph.After(events[0])[0]] = g
		}
	}
	added := map[string][]*history.Goroutine{}
	for _, n := range slices.Sorted(maps.Keys(started)) {
		g := started[n]
		counts[g.Parent]++
		joint[g] = ids.Child(cmp.Or(joint[g.Parent], g.Process.Local(g.Parent.ID())), counts[g.Parent])
		added[joint[g]] = append(added[joint[g]], g)
	}
	maps.Copy(added, s.ids)
	s.ids = added
}
