package match

import (
	"bytes"
	"maps"
	"os"
	"path"
	"path/filepath"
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
	labels    []*eventgraph.Label // by number
	functions map[string][]*history.Goroutine
	ids       map[string][]*history.Goroutine
	present   map[string]bool // see isInPrograms
}

func (r *Result) label(n eventgraph.Node) *eventgraph.Label { return r.labels[r.graph.LabelNumber(n)] }

func (r *Result) listNames() {
	r.functions, r.present = map[string][]*history.Goroutine{}, map[string]bool{}
	for _, g := range r.run.Goroutines {
		r.functions[g.Function()] = append(r.functions[g.Function()], g)
	}
	for n := eventgraph.Node(1); int(n) <= r.graph.Len(); n++ {
		if int(r.graph.LabelNumber(n)) == len(r.labels) {
			r.labels = append(r.labels, r.graph.Label(n))
		}
	}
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

func isAt(site *trace.Site, place model.Place) bool {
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
		chosen = slices.DeleteFunc(slices.Clone(b.run.Goroutines), func(g *history.Goroutine) bool { return b.claimed[g] })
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
	b.chosen[s] = slices.DeleteFunc(chosen, func(g *history.Goroutine) bool { return !processes[g.Process] || !isAt(g.Site, s.Place) })
	return b.chosen[s]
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

// goroutinesNamed returns those that have that function or test, or else that id.
func (r *Result) goroutinesNamed(name model.Name) (found []*history.Goroutine) {
	test, subtests := strings.CutSuffix(name.Text, model.Subtests)
	r.spend(len(r.functions))
	for function, alike := range r.functions {
		if subtests && (function == test || strings.HasPrefix(function, test+"/")) ||
			function == name.Text || alike[0].Origin != history.Test && goesBy(function, name) {
			found = append(found, alike...)
		}
	}
	if len(found) == 0 {
		found = slices.Clone(r.byID(name.Text))
	}
	if len(found) == 0 {
		root, _, _ := strings.Cut(name.Text, "/")
		r.absent(name, "goroutine", root, slices.Collect(maps.Keys(r.functions)))
	}
	return found
}

// nearGoroutines offers other names for a selector whose function the program has, but no goroutine began with.
func (r *Result) nearGoroutines(s *model.Selector) string {
	if s.Others || s.Set != nil || len(r.goroutinesNamed(s.Name)) > 0 {
		return ""
	}
	return "; " + filter.Suggest(s.Name.Text, slices.Sorted(maps.Keys(r.functions)))
}

func (r *Result) byID(id string) []*history.Goroutine {
	if r.ids == nil {
		r.ids = map[string][]*history.Goroutine{}
		for _, g := range r.run.Goroutines {
			for _, id := range [...]string{g.ID(), g.Process.Local(g.ID())} {
				r.ids[id] = append(r.ids[id], g)
			}
		}
	}
	return r.ids[id]
}

func (r *Result) checkPlace(place model.Place) {
	if place.File.Text == "" {
		return
	}
	var known []string
	for _, p := range r.run.Processes {
		for _, site := range p.Sites() {
			if isAt(site, place) {
				return
			}
			known = append(known, path.Base(site.File)+":"+strconv.Itoa(site.Line))
		}
	}
	name, line := place.File, strconv.Itoa(place.Line)
	name.Text += ":" + line
	r.absent(name, "position", path.Base(place.File.Text)+"|"+line, known)
}

// absent deals with a name that the run lacks. If the program has it, the run merely did not
// come to it, which is for the match to judge. Otherwise it is a slip in the model.
func (r *Result) absent(name model.Name, noun, inProgram string, known []string) {
	hint := filter.Suggest(name.Text, known)
	if present, sure := r.isInPrograms(inProgram); !present && (sure || strings.HasPrefix(hint, "did you")) {
		check(name.At.Errorf("unknown %s %q; %s", noun, name.Text, hint))
	} else if !present {
		r.note("%s: this run has no %s %q, and no copy of its program to look for it in", name.At, noun, name.Text)
	}
}

// isInPrograms looks for a field of a site, or its last selector, among the constants of the run's programs.
func (r *Result) isInPrograms(field string) (present, sure bool) {
	if r.present[field] || slices.Contains([]string{"func", "main.func", "AfterFunc"}, field) { // names that history makes up
		return true, true
	}
	sure = true
	for _, p := range r.run.Processes {
		program := r.program(p)
		sure = sure && program != nil
		for _, form := range []string{"|" + field + "|", "." + field + "|", "|" + field + "[", "." + field + "["} {
			if bytes.Contains(program, []byte(form)) {
				r.present[field] = true
				return true, true
			}
		}
	}
	return false, sure
}

// program returns the executable of p, or nil.
func (r *Result) program(p *history.Process) []byte {
	const largest = 1 << 30
	file := filepath.Join(filepath.Dir(p.Trace.Path), filepath.Base(p.Trace.Header.Program))
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return nil
	}
	contents, _ := os.ReadFile(file) // then it is as good as missing
	return contents
}
