package source

import (
	"go/token"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// Files reads the files of one process, each once, and only those that are plainly the ones that ran.
type Files struct {
	Positions *token.FileSet // of all that it has read

	process *history.Process
	byPath  map[string]*File
}

// FilesOf returns the files of a process. It reads none yet.
func FilesOf(p *history.Process) *Files { return &Files{token.NewFileSet(), p, map[string]*File{}} }

// At returns the file at path, or nil if it is unusable.
func (f *Files) At(path string) *File {
	if _, tried := f.byPath[path]; !tried {
		f.byPath[path] = nil
		if file := Read(f.Positions, path); file != nil && file.RanIn(f.process) {
			f.byPath[path] = file
		}
	}
	return f.byPath[path]
}

// Line returns the text of a site's line. The trace lacks that of a call into a library, so it comes from
// the file, or failing that is only what was called, as in "http.Get(…)". It is "" if nothing is known.
func (f *Files) Line(site *trace.Site) string {
	if site.Source != "" {
		return site.Source
	}
	if file := f.At(site.File); file != nil {
		return strings.TrimSpace(file.Line(site.Line))
	}
	if site.Callee != "" {
		return site.Callee + "(…)"
	}
	return ""
}
