package rewrite

import (
	"bytes"
	"go/ast"

	"github.com/ddgen/ddgen/internal/gotext"
)

// A stretch is a run of whole lines of a file. Printing takes most of the rewriter's
// time, so a stretch that has no sites is copied as it is.
type stretch struct {
	declarations []ast.Decl
	sites        []*Site
	start, end   int // offsets
}

// split cuts whole, which has all the file's sites, into stretches with sites and without.
func (f *file) split(whole stretch, text []byte) (stretches []stretch) {
	sites, next := whole.sites, stretch{start: whole.start}
	for i, declaration := range whole.declarations {
		next.declarations = append(next.declarations, declaration)
		// Sites are found declaration by declaration.
		for len(sites) > 0 && sites[0].pos < declaration.End() {
			next.sites, sites = append(next.sites, sites[0]), sites[1:]
		}
		end := f.Tokens.Offset(declaration.End())
		next.end = gotext.NextLine(text, end)
		if i == len(whole.declarations)-1 {
			next.end = whole.end
		} else if len(bytes.TrimSpace(text[end:next.end])) > 0 {
			continue // a comment or another declaration may go on beyond this line
		}
		if n := len(stretches) - 1; n >= 0 && (len(stretches[n].sites) > 0) == (len(next.sites) > 0) {
			last := &stretches[n]
			last.declarations, last.sites, last.end = append(last.declarations, next.declarations...), append(last.sites, next.sites...), next.end
		} else {
			stretches = append(stretches, next)
		}
		next = stretch{start: next.end}
	}
	return stretches
}
