package filter

import (
	"go/token"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A catalog yields the entities of one sort, each with all the names that it answers to. The
// first name is the one that people know it by. The names are valid until the next is yielded.
type catalog[T any] = iter.Seq2[T, []string]

func catalogOf[T any](entities []T, names func(T) []string) catalog[T] {
	return func(yield func(T, []string) bool) {
		for _, entity := range entities {
			if !yield(entity, names(entity)) {
				return
			}
		}
	}
}

func processNames(run *history.Run) catalog[*history.Process] {
	return catalogOf(run.Processes, func(p *history.Process) []string { return []string{p.ID, p.Program()} })
}

// A goroutinePart is a goroutine, or only its events in one of several handlers.
type goroutinePart struct {
	goroutine    *history.Goroutine
	handler, pkg string // or ""
}

// goroutineNames has either the goroutines that go by a library's function or the rest. Only the rest answer to a part of their name.
func goroutineNames(run *history.Run, library bool) catalog[goroutinePart] {
	return func(yield func(goroutinePart, []string) bool) {
		var names []string
		for _, g := range run.Goroutines {
			if (g.IsLibrary() || g.HasHandlers()) == library {
				names = append(appendNames(names[:0], g.Function(), g.Package(), library), g.ID(), g.Process.Local(g.ID()))
				if !yield(goroutinePart{goroutine: g}, names) {
					return
				}
			} else if !library {
				for _, h := range g.Handlers() {
					if !yield(goroutinePart{g, h.Function, h.Package}, appendNames(names[:0], h.Function, h.Package, false)) {
						return
					}
				}
			}
		}
	}
}

// objectNames is as goroutineNames.
func objectNames(run *history.Run, library bool) catalog[history.Object] {
	type likeness struct {
		site      *trace.Site
		name, pkg string
	}
	return func(yield func(history.Object, []string) bool) {
		var names []string
		shared := map[likeness][]string{}
		for _, p := range run.Processes {
			for o := range p.Objects() {
				// Connections have the name of their peer, whoever made them.
				if (o.IsLibrary() && o.Socket() == nil) != library {
					continue
				}
				id, key := o.ID(), likeness{o.Site(), o.Name(), o.Package()}
				if library {
					key.site = key.site.Actual()
				}
				if shared[key] == nil {
					shared[key] = appendPositions(appendNames(nil, key.name, key.pkg, library), key.site)
				}
				names = append(append(names[:0], shared[key]...), id, p.Local(id))
				if !yield(o, names) {
					return
				}
			}
		}
	}
}

// An action is a kind of event with the word that a listing has for it. It answers to both.
type action struct {
	kind trace.Kind
	word string
}

func actionNames(run *history.Run) catalog[action] {
	return func(yield func(action, []string) bool) {
		for kind := trace.Start; kind.IsEvent(); kind++ {
			if name := kind.String(); !strings.HasPrefix(name, "kind-") && !yield(action{kind, name}, []string{name}) {
				return
			}
		}
		for _, site := range sitesOf(run) {
			for _, kind := range [...]trace.Kind{trace.Load, trace.Store} {
				if word := kind.Action(site.Operation); word != kind.String() && !yield(action{kind, word}, []string{word, kind.String()}) {
					return
				}
			}
		}
	}
}

func sitesOf(run *history.Run) (sites []*trace.Site) {
	for _, p := range run.Processes {
		sites = append(sites, p.Sites()...)
	}
	return sites
}

// A position is a site by its place in the user's code, or by its inner one in a library.
type position struct {
	site  *trace.Site
	inner bool
}

func positionNames(run *history.Run, inner bool) catalog[position] {
	return func(yield func(position, []string) bool) {
		ends := map[string][]string{}
		for _, site := range sitesOf(run) {
			place := site
			if inner {
				place = site.Actual()
			}
			if inLibrary := place.Library && place.Inner == nil; inLibrary != inner {
				continue
			}
			if ends[place.File] == nil {
				ends[place.File] = pathEnds(place.File)
			}
			if !yield(position{site, inner}, append(appendPositions(nil, place), ends[place.File]...)) {
				return
			}
		}
	}
}

// appendNames appends a name. One of the user's also goes by its field, if it is a selector such as s.jobs, and with its package before either.
func appendNames(names []string, name, importPath string, library bool) []string {
	if library {
		return append(names, name)
	}
	plain := []string{name}
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && token.IsIdentifier(name[dot+1:]) {
		plain = append(plain, name[dot+1:])
	}
	names = append(names, plain...)
	if importPath != "" {
		for _, name := range plain {
			names = append(names, site.Qualify(importPath, name), importPath+"."+name)
		}
	}
	return names
}

func appendPositions(names []string, site *trace.Site) []string {
	for _, end := range pathEnds(site.File) {
		names = append(names, end+":"+strconv.Itoa(site.Line))
	}
	return names
}

// pathEnds returns the ways to spell a file: its base name, each longer end of
// its path, and its path from the working directory.
func pathEnds(path string) []string {
	if path == "" {
		return nil
	}
	var ends []string
	for i := len(path) - 1; i >= 0; i-- {
		if path[i] == '/' {
			ends = append(ends, path[i+1:])
		}
	}
	ends = append(ends, path)
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil {
			ends = append(ends, relative, "."+string(filepath.Separator)+relative)
		}
	}
	return ends
}
