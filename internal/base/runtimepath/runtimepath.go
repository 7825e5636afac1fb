// Package runtimepath tells the runtime's packages from a program's, by their import paths.
//
// The runtime is imported from ddgen's module, or from a copy that lies in the user's. So its paths have
// a root that varies, and below that root they are the same.
package runtimepath

import (
	"runtime"
	"slices"
	"strings"
)

const (
	// Module is the path of ddgen's module.
	Module = "github.com/ddgen/ddgen"
	// CopyFolder is the name of the folder that holds a copy of the runtime in a user's
	// module. The underscore keeps it out of ./..., and so out of their tests and vet.
	CopyFolder = "_ddgen"
)

// Folders are those of ddgen's module that programs link.
var Folders = []string{"rt", "clock", "logging", "replay", "snapshot", "internal/base", "internal/runtime"}

// Root begins the import paths of the running copy, and FileRoot the names of its files. Each ends in a slash.
var Root, FileRoot = roots()

func roots() (path, file string) {
	const here = "internal/base/runtimepath"
	pc, file, _, _ := runtime.Caller(0)
	path = runtime.FuncForPC(pc).Name()
	return path[:strings.LastIndex(path, here)], file[:max(strings.LastIndex(file, here), 0)]
}

// IsMachinery reports whether an import path or a function's name belongs to the workings of the running copy.
// The libraries that a program may use for itself, such as package clock, do not count, and nor do external tests.
func IsMachinery(name string) bool {
	rest, within := strings.CutPrefix(name, Root)
	return within && machinery(rest) != ""
}

// Machinery is [IsMachinery] for a name that any program of any release has printed.
// It returns the name of the package, which stays when a package moves, or "".
func Machinery(name string) string {
	rest, within := strings.CutPrefix(name, Module+"/")
	if !within {
		_, rest, _ = strings.Cut(name, "/"+CopyFolder+"/")
	}
	return machinery(rest)
}

func machinery(name string) string {
	path, _, _ := strings.Cut(name, ".")
	inside := slices.ContainsFunc([]string{"replay/", "internal/base/", "internal/runtime/"}, func(folder string) bool {
		return strings.HasPrefix(path, folder)
	})
	if !inside && path != "rt" && path != "replay" || strings.HasSuffix(path, "_test") {
		return ""
	}
	return path[strings.LastIndexByte(path, '/')+1:]
}
