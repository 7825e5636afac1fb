package traceback

import "github.com/ddgen/ddgen/internal/base/runtimepath"

// A kind says whose a frame is.
type kind uint8

const (
	program   kind = iota
	scheduler      // of Go's package runtime, which most dumps leave out
	library        // of a standard package that ddgen's runtime calls, for itself or for the program
	standIn        // ddgen's, in a package that calls the standard library only to do the program's operation
	machinery      // ddgen's, in any other package
	generated      // a function literal that the rewriter added
)

//go:norace
func (k kind) isOwn() bool { return k >= standIn }

// A class is all that [newView] needs to know of a frame.
type class struct {
	kind kind
	rule uint8 // an index in rules
}

var (
	standInPackages = []string{"rt.", "syncs.", "timing.", "tests.", "outside.", "network.", "system.", "collector.", "maporder.", "gate."}
	libraryPackages = []string{
		"sync.", "sync/", "internal/", "time.", "syscall.", "os.", "reflect.", "runtime/",
		"bytes.", "cmp.", "encoding/binary.", "maps.", "math/", "slices.", "strconv.", "strings.", "weak.",
	}
)

//go:norace
func classify(function, file string, line int) class {
	switch {
	case function == "panic" || hasPrefix(function, "runtime."):
		return class{kind: scheduler}
	case hasPrefix(function, runtimepath.Root) && inRuntime(function[len(runtimepath.Root):]):
		name := function[lastIndex(function, '/')+1:]
		if hasAnyPrefix(name, standInPackages) {
			return class{standIn, ruleFor(name)}
		}
		return class{machinery, ruleFor(name)}
	case isOwnFile(file): // Go 1.26 names a literal after the function that its own was inlined into
		return class{standIn, ruleFor(file[len(runtimepath.FileRoot):])}
	case hasAnyPrefix(function, libraryPackages):
		return class{kind: library}
	case findLiteral(function, file, line).generated:
		return class{kind: generated}
	}
	return class{kind: program}
}

// inRuntime reports whether a name, without its root, begins with one of the runtime's folders.
//
//go:norace
func inRuntime(name string) bool {
	for _, folder := range runtimepath.Folders {
		if hasPrefix(name, folder) && len(name) > len(folder) && (name[len(folder)] == '.' || name[len(folder)] == '/') {
			return true
		}
	}
	return false
}

//go:norace
func isOwnFile(file string) bool {
	if !hasPrefix(file, runtimepath.FileRoot) {
		return false
	}
	file = file[len(runtimepath.FileRoot):]
	return index(file, "/testdata/") < 0 && (hasPrefix(file, "rt/") || hasPrefix(file, "internal/") && inRuntime(file))
}
