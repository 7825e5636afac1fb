package twincheck

import (
	"os"
	"path/filepath"
	"strings"
)

// This file serves the packages that cannot embed their sources, above all in a module whose go line is older than embedding.

// unwatched has the folders that were checked on disk, and of which the go command has yet to learn.
// Initialisation appends to it, and the first test empties it. The tests that may run beside others come after that one.
var unwatched []string

// CheckOnDisk is [Check] for the package's folder as it is now. file is the check file's path as the
// compiler had it, and module is its module's path. Where the sources are not to be found, nothing is checked.
func CheckOnDisk(file, module string, p Package) {
	dir := filepath.Dir(file)
	if !filepath.IsAbs(dir) { // it was built with -trimpath
		root := moduleAbove(module)
		if root == "" {
			return
		}
		dir = filepath.Join(root, strings.TrimPrefix(p.Path, module))
	}
	if _, err := os.Stat(filepath.Join(dir, filepath.Base(file))); err == nil {
		Check(os.DirFS(dir), p)
		unwatched = append(unwatched, dir)
	}
}

// moduleAbove returns the module's folder if the current one is within it, and else "".
func moduleAbove(module string) string {
	dir, err := os.Getwd()
	if err != nil {
		return ""
	}
	for ; ; dir = filepath.Dir(dir) {
		manifest, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // most folders have none
		for line := range strings.Lines(string(manifest)) {
			if words := strings.Fields(line); len(words) > 1 && words[0] == "module" && strings.Trim(words[1], `"`) == module {
				return dir
			}
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// Watch opens the folders that were checked on disk. The go command notes what is opened while tests
// run, though not before, and gives no result from its cache once a file in such a folder has changed.
//
//go:norace
func Watch() {
	if unwatched == nil {
		return
	}
	dirs := unwatched
	unwatched = nil
	for _, dir := range dirs {
		if folder, err := os.Open(dir); err == nil {
			folder.Close()
		}
	}
}
