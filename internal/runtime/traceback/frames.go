package traceback

import (
	"runtime"
	"strings"
)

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

// The runtime's import paths and file names begin with these. Both vary, since a twin may carry a copy of the runtime.
var pathRoot, fileRoot = roots()

func roots() (path, file string) {
	const here = "internal/runtime/traceback"
	pc, file, _, _ := runtime.Caller(0)
	path = runtime.FuncForPC(pc).Name()
	return path[:strings.LastIndex(path, here)], file[:max(strings.LastIndex(file, here), 0)]
}

var (
	ownPackages     = []string{"rt.", "rt/", "internal/runtime/", "clock.", "logging.", "logging/", "replay.", "replay/", "snapshot.", "snapshot/"}
	standInPackages = []string{"rt.", "syncs.", "timing.", "tests.", "outside.", "network.", "keys.", "gate."}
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
	case hasPrefix(function, pathRoot) && hasAnyPrefix(function[len(pathRoot):], ownPackages):
		name := function[lastIndex(function, '/')+1:]
		if hasAnyPrefix(name, standInPackages) {
			return class{standIn, ruleFor(name)}
		}
		return class{machinery, ruleFor(name)}
	case isOwnFile(file): // Go 1.26 names a literal after the function that its own was inlined into
		return class{standIn, ruleFor(file[len(fileRoot):])}
	case hasAnyPrefix(function, libraryPackages):
		return class{kind: library}
	case findLiteral(function, file, line).generated:
		return class{kind: generated}
	}
	return class{kind: program}
}

//go:norace
func isOwnFile(file string) bool {
	if !hasPrefix(file, fileRoot) || index(file[len(fileRoot):], "/testdata/") >= 0 {
		return false
	}
	return hasPrefix(file[len(fileRoot):], "rt/") || hasPrefix(file[len(fileRoot):], "internal/runtime/")
}
