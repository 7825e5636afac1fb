package filter

import (
	"go/token"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"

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

func goroutineNames(run *history.Run) catalog[*history.Goroutine] {
	var names []string
	return catalogOf(run.Goroutines, func(g *history.Goroutine) []string {
		names = append(appendName(names[:0], g.Function()), g.ID(), g.Process.Local(g.ID()))
		return names
	})
}

func objectNames(run *history.Run) catalog[history.Object] {
	return func(yield func(history.Object, []string) bool) {
		var names []string
		positions := map[*trace.Site][]string{}
		for _, p := range run.Processes {
			for o := range p.Objects() {
				id, site := o.ID(), o.Site()
				if _, known := positions[site]; !known {
					positions[site] = appendPositions(nil, site)
				}
				names = append(append(appendName(names[:0], o.Name()), id, p.Local(id)), positions[site]...)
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
		for site := range siteNames(run) {
			for _, kind := range [...]trace.Kind{trace.Load, trace.Store} {
				if word := kind.Action(site.Operation); word != kind.String() && !yield(action{kind, word}, []string{word, kind.String()}) {
					return
				}
			}
		}
	}
}

func siteNames(run *history.Run) catalog[*trace.Site] {
	var sites []*trace.Site
	for _, p := range run.Processes {
		sites = append(sites, p.Sites()...)
	}
	return catalogOf(sites, func(site *trace.Site) []string { return append(appendPositions(nil, site), pathEnds(site.File)...) })
}

// appendName appends a name, and if it is a selector such as s.jobs, also its field.
func appendName(names []string, name string) []string {
	names = append(names, name)
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && token.IsIdentifier(name[dot+1:]) {
		names = append(names, name[dot+1:])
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
