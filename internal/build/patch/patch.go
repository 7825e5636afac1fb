// Package patch edits the few packages of Go and of libraries that rewriting cannot reach. Each has a [Patch], in a file of its own.
// Every patch keeps each line in its place, and fails with the name of what it misses if it does not fit the source.
package patch

import "fmt"

// Sources holds the files of a package, by path.
type Sources map[string][]byte

// A Patch changes one package.
type Patch struct {
	Package string // its import path
	Without string // what the user loses if the patch is left out
	// Apply is given the files that are built for a system, and returns those that change or are new.
	Apply func(sources Sources, system string) (Sources, error)
}

// LeftOut returns the line that tells the user that the patch cannot be had with a version of Go.
func (p *Patch) LeftOut(version string, why error) string {
	return fmt.Sprintf("%s: the patch of package %s is left out under %s: %v", p.Without, p.Package, version, why)
}
