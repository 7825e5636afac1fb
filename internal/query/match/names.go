package match

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/logging/trace"
)

// A catalog is the names that a run has.
type catalog struct {
	labels        []*eventgraph.Label // by number
	synchronisers map[string]bool     // see findSynchronisers
	vocabulary    *vocabulary         // read on demand
	usersNames    map[string]bool     // the answers of isUsers
}

func (r *Result) label(n eventgraph.Node) *eventgraph.Label { return r.labels[r.graph.LabelNumber(n)] }

func (r *Result) listNames() {
	for n := eventgraph.Node(1); int(n) <= r.graph.Len(); n++ {
		if int(r.graph.LabelNumber(n)) == len(r.labels) {
			r.labels = append(r.labels, r.graph.Label(n))
		}
	}
	r.usersNames, r.ordered = map[string]bool{}, make([]bool, len(r.labels))
	r.findSynchronisers()
}

// goesBy reports whether something that the source calls actual goes by name.
// Unless it is quoted, jobs also finds s.jobs and jobs[i].
func goesBy(actual string, name model.Name) bool {
	for !name.Quoted && actual != name.Text {
		if before, ok := strings.CutSuffix(actual, name.Text); ok && strings.HasSuffix(before, ".") {
			return true
		}
		open := strings.LastIndexByte(actual, '[')
		if open < 0 || !strings.HasSuffix(actual, "]") {
			break
		}
		actual = actual[:open]
	}
	return actual == name.Text
}

// isAt reports whether place is that of site. One in a library has its own and that of the user's call.
func isAt(site *trace.Site, place model.Place) bool {
	return standsAt(site, place) || standsAt(site.Actual(), place)
}

func standsAt(site *trace.Site, place model.Place) bool {
	file := strings.TrimPrefix(place.File.Text, "./")
	return file == "" || site.Line == place.Line && (site.File == file || strings.HasSuffix(site.File, "/"+file))
}

func (b *binder) set(s *model.Set) (set []*history.Goroutine) {
	decided := map[*history.Goroutine]bool{}
	for i, selector := range slices.Concat(s.Exclude, s.Include) {
		for _, g := range b.selector(selector) {
			b.spend(10)
			if !decided[g] && i >= len(s.Exclude) {
				set = append(set, g)
			}
			decided[g] = true
		}
	}
	return set
}

func (b *binder) selector(s *model.Selector) []*history.Goroutine {
	chosen, known := b.chosen[s]
	if known {
		return chosen
	}
	switch {
	case s.Others:
		chosen = slices.DeleteFunc(slices.Clone(b.run.Goroutines), func(g *history.Goroutine) bool { return b.claimed[g] || b.functionOf[g.Index] == "" })
	case s.Set != nil:
		chosen = b.set(s.Set)
	default:
		chosen = b.goroutinesNamed(s.Name)
	}
	b.spend(len(chosen))
	b.checkPlace(s.Place)
	process := s.Process
	if process.Text == "" && s.Set == nil {
		process = b.model.Process
	}
	processes := b.processes(process)
	b.chosen[s] = slices.DeleteFunc(chosen, func(g *history.Goroutine) bool { return !processes[g.Process] || !b.beginsAt(g, s.Place) })
	return b.chosen[s]
}

// beginsAt reports whether place is g's go statement, or if the model does not see that, g's first event.
func (s *scope) beginsAt(g *history.Goroutine, place model.Place) bool {
	if isAt(g.Site, place) {
		return true
	}
	first := s.firstSeen(g)
	return !s.seesStart(g.Site) && first != nil && isAt(first, place)
}

func (r *Result) processes(name model.Name) map[*history.Process]bool {
	var known []string
	found := map[*history.Process]bool{}
	for _, p := range r.run.Processes {
		known = append(known, p.ID)
		if name.Text == "" || name.Text == p.ID || name.Text == p.Program() {
			found[p] = true
		}
	}
	if len(found) == 0 {
		check(name.At.Errorf("unknown process %q; %s", name.Text, filter.Suggest(name.Text, known)))
	}
	return found
}

func (s *scope) checkPlace(place model.Place) {
	if place.File.Text == "" {
		return
	}
	var known []string
	for _, p := range s.run.Processes {
		for _, site := range p.Sites() {
			if isAt(site, place) {
				return
			}
			if site.HasUserFrame() {
				known = append(known, path.Base(site.File)+":"+strconv.Itoa(site.Line))
			}
		}
	}
	name, line := place.File, strconv.Itoa(place.Line)
	name.Text += ":" + line
	s.absent(name, "position", path.Base(place.File.Text)+":"+line, known)
}
