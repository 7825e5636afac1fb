package rewrite

import (
	"fmt"
	"go/token"
	"path/filepath"
	"regexp"
	"sort"
	"strings"
)

var lineDirective = regexp.MustCompile(`^(?://line (.*?):\d+(:\d+)?|/\*line (.*?):\d+(:\d+)?\*/)$`)

// A lineMap says where the compiler takes each position of an original file to
// be. Unlike [token.File] it keeps file names as the directives spell them, so
// that writing them again has the same effect and adds no absolute path.
type lineMap struct {
	file    *file
	renamed bool
	pinned  bool     // added statements get directives too, which makes the output hard to read
	regions []region // in order
	// removals take the directives out of the source, since formatting would
	// move them. They also defuse comments that it could turn into directives.
	removals []splice
	// respellings apply Options.AbsoluteNames to source that keeps its directives.
	respellings []splice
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

func newLineMap(f *file, text []byte, options Options) *lineMap {
	m := &lineMap{file: f, renamed: options.Renamed, pinned: options.Final}
	var name fileName
	for _, group := range f.syntax.Comments {
		for _, comment := range group.List {
			match := lineDirective.FindStringSubmatch(comment.Text)
			if match == nil {
				continue
			}
			start := f.tokens.Offset(comment.Pos())
			switch {
			case strings.HasPrefix(comment.Text, "/*"):
				m.removals = append(m.removals, splice{start, start + len(comment.Text), " "})
			case f.tokens.PositionFor(comment.Pos(), false).Column == 1:
				m.removals = append(m.removals, splice{start, nextLine(text, start), ""})
			default:
				m.removals = append(m.removals, splice{start, start + len("//"), "// "})
				continue
			}
			given, column := match[1]+match[3], match[2]+match[4]
			if options.AbsoluteNames && given != "" && !filepath.IsAbs(given) {
				absolute := filepath.Join(filepath.Dir(f.name), given)
				start += len("//line ")
				m.respellings = append(m.respellings, splice{start, start + len(given), absolute})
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

func (m *lineMap) locate(pos token.Pos) location {
	position := m.file.tokens.Position(pos)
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
func (m *lineMap) directive(current fileName, wanted location) string {
	name := wanted.name.text
	switch {
	case wanted.name.given && name == "":
		return fmt.Sprintf("line :%d", wanted.line)
	case !wanted.name.given && (m.renamed || current.given):
		name = filepath.Base(m.file.name)
	case wanted.name == current:
		name = ""
	}
	return fmt.Sprintf("line %s:%d:%d", name, wanted.line, wanted.column)
}
