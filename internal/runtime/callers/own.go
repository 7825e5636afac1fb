package callers

import (
	"path"
	"strings"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/site"
)

// own has the [site.OwnMark] of the import path and of the folder of each of the user's packages. The tool has the linker set it.
//
//go:linkname own ddgen.own
var own string

// isOwn reports whether a function is the user's. Its file's folder decides, since a literal in an inlined
// function is named after the caller. A line directive may name any folder, so a declared function's package counts too.
func isOwn(importPath, file string, literal bool) bool {
	if path.Base(file) == "_testmain.go" {
		return false
	}
	listed := func(name string) bool { return strings.Contains(own, site.OwnMark(name)) }
	return listed(path.Dir(file)) || !literal && (importPath == "main" || listed(importPath))
}

// IsOwnFile reports whether a file, as a stack trace spells it, is in one of the user's packages.
func IsOwnFile(file string) bool { return isOwn("", file, true) }
