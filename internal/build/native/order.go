package native

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/gotool"
)

// InitOrder returns the packages that main imports, directly or not, in the order in which Go initialises them, main last.
// packages is the build without ddgen. Each is spelled as the prefix of its symbols.
//
// Of the packages whose imports are done, the linker takes the first by the name of its task. So one more import,
// even the same one for all, can reorder them: those that were ready at different times become ready together.
func InitOrder(packages []*gotool.Package, main *gotool.Package) (order []Initialised) {
	byID := make(map[string]*gotool.Package, len(packages))
	for _, pkg := range packages {
		byID[pkg.ImportPath] = pkg
	}
	tasks := map[string]*task{}
	var ready []*task
	var visit func(pkg *gotool.Package) *task
	visit = func(pkg *gotool.Package) *task {
		if t, seen := tasks[pkg.ImportPath]; seen {
			return t
		}
		tasks[pkg.ImportPath] = nil
		t := &task{Initialised: Initialised{pkg, symbolPrefix(pkg.Path())}}
		if pkg == main {
			t.Prefix = "main"
		}
		t.name = t.Prefix + taskSuffix
		for _, id := range pkg.Imports {
			if imported := byID[id]; imported != nil && visit(imported) != nil {
				tasks[id].importers = append(tasks[id].importers, t)
				t.awaited++
			}
		}
		if t.awaited == 0 && !hasWork(pkg) {
			return nil
		} else if t.awaited == 0 {
			ready = append(ready, t)
		}
		tasks[pkg.ImportPath] = t
		return t
	}
	visit(main)
	for len(ready) > 0 {
		next := slices.MinFunc(ready, func(a, b *task) int { return strings.Compare(a.name, b.name) })
		ready = slices.DeleteFunc(ready, func(t *task) bool { return t == next })
		order = append(order, next.Initialised)
		for _, importer := range next.importers {
			importer.awaited--
			if importer.awaited == 0 {
				ready = append(ready, importer)
			}
		}
	}
	return order
}

// Initialised is a package in an [InitOrder].
type Initialised struct {
	*gotool.Package
	Prefix string // of its symbols
}

// A task is the initialisation of a package. One that has no work, and imports no package with a task, has none.
type task struct {
	Initialised
	name      string
	importers []*task
	awaited   int // its imports that are not done
}

const taskSuffix = "..inittask"

// hasWork reports whether a package that waits for no other has a task. One that was not compiled is taken to,
// which gives the order that the language's specification has.
func hasWork(pkg *gotool.Package) bool {
	if pkg.Path() == "unsafe" {
		return false
	}
	archive, err := os.ReadFile(pkg.Export)
	return err != nil || bytes.Contains(archive, []byte(symbolPrefix(pkg.Path())+taskSuffix))
}

// symbolPrefix escapes an import path as the compiler does.
func symbolPrefix(importPath string) string {
	var prefix []byte
	lastElement := strings.LastIndexByte(importPath, '/') + 1
	for i, b := range []byte(importPath) {
		if b <= ' ' || b >= 0x7F || b == '%' || b == '"' || b == '.' && i >= lastElement {
			prefix = fmt.Appendf(prefix, "%%%02x", b)
		} else {
			prefix = append(prefix, b)
		}
	}
	return string(prefix)
}
