package history

import "path"

// Number returns the number that g has in its process's trace, and so in a replay of it.
func (g *Goroutine) Number() uint64 { return g.number }

// Locate returns the path of a package's file as the trace spells it, or name if no site in that file was reached.
func (p *Process) Locate(importPath, name string) string {
	for _, site := range p.Sites() {
		if site.Package == importPath && path.Base(site.File) == name {
			return site.File
		}
	}
	return name
}
