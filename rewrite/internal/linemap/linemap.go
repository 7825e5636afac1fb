// Package linemap keeps rewritten code on the lines of its original, for stack traces, debuggers and runtime.Caller.
//
// The edited syntax is printed with no regard for lines. [Map.Align] then reads it back,
// and adds a line directive wherever a token has drifted:
//
//	for v := range c {     for channel := c; ; {
//	    sum += v           //line :7:1
//	}                          v, open := ddgen.RecvOK(site, channel)
//	                           if !open {
//	                               break
//	                           }
//	                       //line :8:1
//	                           sum += v
//	                       }
package linemap

import (
	"bytes"
	"fmt"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/ddgen/ddgen/internal/gotext"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

var lineDirective = regexp.MustCompile(`^(?://line (.*?):\d+(:\d+)?|/\*line (.*?):\d+(:\d+)?\*/)$`)

// A Map says where the compiler takes each position of an original file to
// be. Unlike [token.File] it keeps file names as the directives spell them, so
// that writing them again has the same effect and adds no absolute path.
type Map struct {
	file    *typed.File
	options Options
	regions []region // in order
	// Removals take the directives out of the source, since formatting would
	// move them. They also defuse comments that it could turn into directives.
	Removals []gotext.Edit
	// Respellings apply Options.AbsoluteNames to source that keeps its directives.
	Respellings []gotext.Edit
}

// A region is the part of a file that follows a line directive.
type region struct {
	start token.Pos
	name  fileName
}

// A fileName is the name that a directive gave. The zero value is the file's own.
type fileName struct {
	given bool
	text  string
}

// A location is a place as the compiler reports it.
type location struct {
	name         fileName
	line, column int
}

// Options are those of package rewrite that bear on directives.
type Options struct {
	Renamed, AbsoluteNames bool
	// Final says that nobody will read the output. Added statements then get directives too, and it is not formatted again.
	Final bool
}

// New returns the map of f, whose source is text.
func New(f *typed.File, text []byte, options Options) *Map {
	m := &Map{file: f, options: options}
	var name fileName
	for _, group := range f.Syntax.Comments {
		for _, comment := range group.List {
			match := lineDirective.FindStringSubmatch(comment.Text)
			if match == nil {
				continue
			}
			start := f.Tokens.Offset(comment.Pos())
			switch {
			case strings.HasPrefix(comment.Text, "/*"):
				m.Removals = append(m.Removals, gotext.Edit{Start: start, End: start + len(comment.Text), Text: " "})
			case f.Tokens.PositionFor(comment.Pos(), false).Column == 1:
				m.Removals = append(m.Removals, gotext.Edit{Start: start, End: gotext.NextLine(text, start), Text: ""})
			default:
				m.Removals = append(m.Removals, gotext.Edit{Start: start, End: start + len("//"), Text: "// "})
				continue
			}
			given, column := match[1]+match[3], match[2]+match[4]
			if options.AbsoluteNames && given != "" && !filepath.IsAbs(given) {
				absolute := filepath.Join(filepath.Dir(f.Name), given)
				start += len("//line ")
				m.Respellings = append(m.Respellings, gotext.Edit{Start: start, End: start + len(given), Text: absolute})
				given = absolute
			}
			if given != "" || column == "" { // with a column, an empty name means the one before
				name = fileName{true, given}
			}
			m.regions = append(m.regions, region{comment.Pos() + 1, name})
		}
	}
	return m
}

func (m *Map) locate(pos token.Pos) location {
	position := m.file.Tokens.Position(pos)
	result := location{line: position.Line, column: max(1, position.Column)}
	if i := sort.Search(len(m.regions), func(i int) bool { return m.regions[i].start > pos }); i > 0 {
		result.name = m.regions[i-1].name
	}
	return result
}

// directive returns the text, without comment markers, that leads from a region
// called current to wanted.
//
// It leaves the name out where it can. The compiler then keeps the full path of
// the file that it reads, or of the one that an overlay or cgo put it in place of.
func (m *Map) directive(current fileName, wanted location) string {
	name := wanted.name.text
	switch {
	case wanted.name.given && name == "":
		return fmt.Sprintf("line :%d", wanted.line)
	case !wanted.name.given && (m.options.Renamed || current.given):
		name = filepath.Base(m.file.Name)
	case wanted.name == current:
		name = ""
	}
	return fmt.Sprintf("line %s:%d:%d", name, wanted.line, wanted.column)
}

// Resume returns a directive, on a line of its own, that puts the next line at the offset of the original.
func (m *Map) Resume(offset int) string {
	at := m.lineStart(offset)
	return "\n//" + m.directive(at.name, at) + "\n"
}

func (m *Map) lineStart(offset int) location {
	at := m.locate(m.file.Tokens.Pos(offset))
	at.column = 1
	return at
}

// Excerpt returns text[start:end] with those of the edits that start in it.
// Like gofmt, it drops a byte order mark and ends lines with \n.
func Excerpt(text []byte, start, end int, edits []gotext.Edit) []byte {
	edits = slices.DeleteFunc(slices.Clone(edits), func(edit gotext.Edit) bool { return edit.Start < start || edit.Start >= end })
	if start == 0 && bytes.HasPrefix(text, []byte(gotext.ByteOrderMark)) {
		start = len(gotext.ByteOrderMark)
	}
	return bytes.ReplaceAll(gotext.Apply(text[:end], append(edits, gotext.Edit{End: start})...), []byte("\r\n"), []byte("\n"))
}
