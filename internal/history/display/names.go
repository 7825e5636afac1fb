package display

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// maxName bounds a name from the source, which may be any expression.
const maxName = 48

// Names says what people see for the parts of one run. All that it returns is clean.
type Names struct {
	run       *history.Run
	dirs      []string // spellings of the working directory
	positions map[*trace.Site]string
	packages  map[*history.Process]map[string][]string // see packagesWith
	endings   map[string]int                           // how many files' paths end so; made on demand
}

// NewNames returns the names of run for a reader in the working directory.
func NewNames(run *history.Run) *Names {
	n := &Names{run: run, positions: map[*trace.Site]string{}, packages: map[*history.Process]map[string][]string{}}
	if dir, err := os.Getwd(); err == nil {
		n.dirs = append(n.dirs, dir)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved != dir {
			n.dirs = append(n.dirs, resolved)
		}
	}
	return n
}

// Path returns path relative to the working directory, if it lies within or just beside it.
func (n *Names) Path(path string) string {
	shortest := path
	for _, dir := range n.dirs {
		relative, err := filepath.Rel(dir, path)
		if err == nil && len(relative) < len(shortest) && !strings.HasPrefix(filepath.ToSlash(relative), "../../../") {
			shortest = relative
		}
	}
	return Clean(shortest)
}

// Position returns a short file:line, or "" if site is none.
func (n *Names) Position(site *trace.Site) string {
	position, known := n.positions[site]
	if !known && site.File != "" {
		position = n.Path(site.File) + ":" + strconv.Itoa(site.Line)
		if site.Library && site.Inner == nil {
			position = n.Inner(site)
		}
		n.positions[site] = position
	}
	return position
}

// ID returns an id of p, without the process if the run has only one.
func (n *Names) ID(p *history.Process, id string) string {
	if len(n.run.Processes) == 1 {
		return p.Local(id)
	}
	return id
}

// Function returns the name of g's function or test.
func (n *Names) Function(g *history.Goroutine) string { return Clip(g.Function(), maxName) }

// Goroutine returns g's function, and its id if that says more, as in "worker (main.2)".
func (n *Names) Goroutine(g *history.Goroutine) string { return n.withID(n.Function(g), g) }

// FunctionAt is [Names.Function] at one event of g, which names the handler if g ran several.
func (n *Names) FunctionAt(g *history.Goroutine, seq uint64) string {
	return Clip(g.FunctionAt(seq), maxName)
}

// GoroutineAt is [Names.Goroutine] with [Names.FunctionAt].
func (n *Names) GoroutineAt(g *history.Goroutine, seq uint64) string {
	return n.withID(n.FunctionAt(g, seq), g)
}

func (n *Names) withID(function string, g *history.Goroutine) string {
	id := n.ID(g.Process, g.ID())
	if id == function {
		return id
	}
	return function + " (" + id + ")"
}

// Object returns the source's name for o, with the package if the user has objects of that name in several, as in "store.s.mu".
func (n *Names) Object(o history.Object) string {
	name := o.Name()
	if o.Socket() != nil || o.IsLibrary() {
		return Clip(name, maxName)
	}
	packages := n.packagesWith(o.Process())[name]
	if len(packages) < 2 || o.Package() == "" {
		return Clip(name, maxName)
	}
	qualified := site.Qualify(o.Package(), name)
	if slices.ContainsFunc(packages, func(other string) bool { return other != o.Package() && site.Qualify(other, name) == qualified }) {
		return Clean(o.Package()) + "." + Clip(name, maxName)
	}
	return Clip(qualified, maxName)
}

// packagesWith returns the user's packages in which p has an object of each name.
func (n *Names) packagesWith(p *history.Process) map[string][]string {
	if n.packages[p] == nil {
		packages := map[string][]string{}
		for o := range p.Objects() {
			if o.IsLibrary() || o.Socket() != nil {
				continue
			}
			if name, pkg := o.Name(), o.Package(); pkg != "" && name != o.Class().String() && !slices.Contains(packages[name], pkg) {
				packages[name] = append(packages[name], pkg)
			}
		}
		n.packages[p] = packages
	}
	return n.packages[p]
}

// Callee returns what the user's code called to come to a site in a library, such as "http.Get", or else the library's function.
func (n *Names) Callee(at *trace.Site) string {
	return Clip(cmp.Or(at.Callee, site.Qualify(at.Actual().Package, at.Actual().Function)), maxName)
}

// Inner returns where in a library a site's operation stands, as in "net/http/server.go:90".
func (n *Names) Inner(at *trace.Site) string {
	at = at.Actual()
	file := Clean(path.Join(at.Package, path.Base(filepath.ToSlash(at.File))))
	if at.Line == 0 { // the runtime does that file's work
		return file
	}
	return file + ":" + strconv.Itoa(at.Line)
}

// Describe returns o's name with what and where it is, as in "jobs (buffer of 4, made at main.go:12)".
func (n *Names) Describe(o history.Object) string {
	var facts []string
	switch {
	case o.Class() == trace.ClassChannel && o.Capacity() == 0:
		facts = append(facts, "unbuffered")
	case o.Class() == trace.ClassChannel:
		facts = append(facts, "buffer of "+Number(o.Capacity()))
	case o.Class() == trace.ClassPipe, o.Class() == trace.ClassChild: // the words around it say so
	case o.Class() != 0 && o.Name() != o.Class().String():
		facts = append(facts, o.Class().String())
	}
	if position := n.Position(o.Site()); position != "" && o.Made() {
		facts = append(facts, "made at "+position)
	} else if o.Class() == trace.ClassChannel && !o.Made() {
		facts = append(facts, "made by uninstrumented code")
	}
	if len(facts) == 0 {
		return n.Object(o)
	}
	return n.Object(o) + " (" + strings.Join(facts, ", ") + ")"
}

// wantWords has what comes before the object of a wait, where that is not "for".
var wantWords = map[trace.Kind]string{
	trace.Send: "to send on", trace.Recv: "to receive from",
	trace.Lock: "to lock", trace.RLock: "to read-lock",
	trace.CondWait: "for a signal on", trace.CondWake: "for a signal on",
	trace.NetWrite: "to write to", trace.NetWritten: "to write to",
	trace.NetRead: "to read from", trace.NetAccept: "to accept on",
	trace.PipeRead: "to read from", trace.PipeWrite: "to write to", trace.AwaitExit: "for the child process",
}

// Want returns what a goroutine waits for, to follow the word "waits".
func (n *Names) Want(want history.Want) string {
	switch words := wantWords[want.Kind]; {
	case want.Kind == trace.Sleep:
		return "for its sleep to end"
	case want.Kind == trace.OSSignal:
		return "for a signal from the system"
	case want.Kind == trace.Join:
		return "for a subtest"
	case want.Kind == trace.Resume:
		return "for its turn as a parallel test"
	case want.Object.Exists():
		return cmp.Or(words, "for") + " " + n.Describe(want.Object)
	case words != "":
		return words + " a nil channel"
	}
	return "for " + want.Kind.String()
}

// Brief is [Names.Position] for a line that has several. Of a file far from the working directory
// it has only so much of the path's end as tells it from the run's other files.
func (n *Names) Brief(site *trace.Site) string {
	position := n.Position(site)
	if !filepath.IsAbs(position) {
		return position
	}
	if n.endings == nil {
		n.endings = map[string]int{}
		seen := map[string]bool{}
		for _, p := range n.run.Processes {
			for _, s := range p.Sites() {
				if !seen[s.File] {
					for _, ending := range endings(s.File) {
						n.endings[ending]++
					}
				}
				seen[s.File] = true
			}
		}
	}
	for _, ending := range endings(site.File) {
		if n.endings[ending] == 1 {
			return Clean(ending) + ":" + strconv.Itoa(site.Line)
		}
	}
	return position
}

// endings returns the first few of c.go, b/c.go and a/b/c.go for /a/b/c.go.
func endings(file string) (all []string) {
	const few = 4
	parts := strings.Split(filepath.ToSlash(file), "/")
	for i := len(parts) - 1; i > 0 && len(all) < few; i-- {
		all = append(all, path.Join(parts[i:]...))
	}
	return all
}
