package instrument

import (
	"iter"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/gotext"
)

// AdoptSites returns annotated with its sites spelled as in plain. Both are rewritings of one
// file, but annotated had coverage counters added first, which would show in every quoted line.
func AdoptSites(annotated, plain []byte) []byte {
	type identity struct {
		function string
		ordinal  int
	}
	spelling, present := map[identity]string{}, map[string]bool{}
	for literal, s := range sitesIn(plain) {
		// The table ends the file, so it wins over a string of the user's that only looks like a site.
		spelling[identity{s.Function, s.Ordinal}], present[literal.Text] = literal.Text, true
	}
	var edits []gotext.Edit
	for literal, s := range sitesIn(annotated) {
		if text, ok := spelling[identity{s.Function, s.Ordinal}]; ok && !present[literal.Text] {
			edits = append(edits, literal.Replace(text))
		}
	}
	return gotext.Apply(annotated, edits...)
}

// sitesIn yields the string literals that are sites.
func sitesIn(source []byte) iter.Seq2[gotext.Token, site.Site] {
	return func(yield func(gotext.Token, site.Site) bool) {
		for literal := range gotext.Tokens(source) {
			value, _ := strconv.Unquote(literal.Text) // "" for most other tokens
			if decoded, ok := site.Text(value).Decode(); ok && !yield(literal, decoded) {
				return
			}
		}
	}
}
