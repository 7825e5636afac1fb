package historytest

import (
	"path"

	"github.com/ddgen/ddgen/internal/base/site"
)

// SiteOf returns the number of a new site in the user's code.
func (p *Process) SiteOf(s site.Site) uint32 { return p.sites.Number(p.file, s.Encode()) }

// Call returns the number of the user's call of a library's function, such as "http.Get", on that line of app/main.go.
func (p *Process) Call(line int, function, callee string) uint32 {
	return p.SiteOf(site.Site{Package: "app", Function: function, File: "main.go", Line: line, Name: callee})
}

// Library returns the number of a new site in a library, with a [Process.Call] on the stack, or with none for 0.
// The site is in the function "work", on line 100 of a file that is named after the package.
func (p *Process) Library(call uint32, importPath, name string) uint32 {
	return p.librarySite(call, false, importPath, name)
}

// Background is [Process.Library] for a goroutine that the call has started, and whose stack has none of the user's code.
func (p *Process) Background(call uint32, importPath, name string) uint32 {
	return p.librarySite(call, true, importPath, name)
}

func (p *Process) librarySite(call uint32, background bool, importPath, name string) uint32 {
	p.sites.Caller = func() (uint32, bool) { return call, background }
	return p.SiteOf(site.Site{Package: importPath, Function: "work", File: path.Base(importPath) + ".go", Line: 100, Name: name, Library: true})
}
