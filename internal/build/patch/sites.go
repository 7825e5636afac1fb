package patch

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/gotext"
)

// sitePattern stands, in the code that a change adds, for the constant of a library's site at that place. It has the site's name.
var sitePattern = regexp.MustCompile(`\$\(([\w.]*)\)`)

// fillSites puts the constants in the edits of one function, which must be in the order of the source.
func fillSites(edits []gotext.Edit, importPath, function, path string, source []byte) {
	s := site.Site{Package: importPath, Function: strings.NewReplacer("(*", "", ")", "").Replace(function), File: filepath.Base(path), Library: true}
	for i, edit := range edits {
		lineStart := bytes.LastIndexByte(source[:edit.Start], '\n') + 1
		s.Line, s.Column = 1+bytes.Count(source[:lineStart], []byte("\n")), 1+edit.Start-lineStart
		s.Source = strings.TrimSpace(string(source[lineStart:gotext.NextLine(source, lineStart)]))
		edits[i].Text = sitePattern.ReplaceAllStringFunc(edit.Text, func(mark string) string {
			s.Name = sitePattern.FindStringSubmatch(mark)[1]
			constant := strconv.Quote(string(s.Encode()))
			s.Ordinal++
			return constant
		})
	}
}
