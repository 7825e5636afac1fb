// Package source reads the Go files that a run's sites name, for what the trace does not say of them.
//
// A file may have been edited since the run. [File.Holds] and [File.RanIn] tell how far it can be trusted.
package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// maxSize is the size of the largest file that is read. A trace may name any.
const maxSize = 16 << 20

// A File is a Go file as it is on disk now.
type File struct {
	Syntax   *ast.File
	Tokens   *token.File
	path     string
	lines    []string
	modified time.Time
}

// Read adds the file at path to positions. It returns nil unless that is a Go file that parses.
func Read(positions *token.FileSet, path string) *File {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || !strings.HasSuffix(path, ".go") || info.Size() > maxSize {
		return nil
	}
	text, _ := os.ReadFile(path) // then it does not parse
	syntax, err := parser.ParseFile(positions, path, text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	return &File{syntax, positions.File(syntax.Package), path, strings.Split(string(text), "\n"), info.ModTime()}
}

// Line returns the text of a line, counted from 1, or "" if there is no such line.
func (f *File) Line(number int) string {
	if number < 1 || number > len(f.lines) {
		return ""
	}
	return f.lines[number-1]
}

// LineOf returns the line on which a node begins, whatever line directives say.
func (f *File) LineOf(node ast.Node) int { return f.Tokens.PositionFor(node.Pos(), false).Line }

// Holds reports whether a site's line is still as it was recorded.
func (f *File) Holds(site *trace.Site) bool {
	return 1 <= site.Line && site.Line <= f.Tokens.LineCount() &&
		strings.HasPrefix(strings.TrimSpace(f.Line(site.Line)), strings.TrimSuffix(site.Source, "…"))
}

// RanIn reports whether the file is plainly the one that a process ran: older than it, with every recorded line in its place.
func (f *File) RanIn(p *history.Process) bool {
	return !f.modified.After(p.Trace.Header.Started) &&
		!slices.ContainsFunc(p.Sites(), func(site *trace.Site) bool { return site.File == f.path && !f.Holds(site) })
}
