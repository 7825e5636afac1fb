package instrument

import (
	"go/scanner"
	"go/token"
	"iter"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/site"
)

// AdoptSites returns annotated with its sites spelled as in plain. Both are rewritings of one
// file, but annotated had coverage counters added first, which would show in every quoted line.
func AdoptSites(annotated, plain []byte) []byte {
	type identity struct {
		function string
		ordinal  int
	}
	spelling, present := map[identity]string{}, map[string]bool{}
	for literal := range siteLiterals(plain) {
		// The table ends the file, so it wins over a string of the user's that only looks like a site.
		spelling[identity{literal.Function, literal.Ordinal}], present[literal.text] = literal.text, true
	}
	var output []byte
	copied := 0
	for literal := range siteLiterals(annotated) {
		if text, ok := spelling[identity{literal.Function, literal.Ordinal}]; ok && !present[literal.text] {
			output = append(append(output, annotated[copied:literal.offset]...), text...)
			copied = literal.offset + len(literal.text)
		}
	}
	return append(output, annotated[copied:]...)
}

type siteLiteral struct {
	site.Site
	offset int
	text   string
}

func siteLiterals(source []byte) iter.Seq[siteLiteral] {
	return func(yield func(siteLiteral) bool) {
		file := token.NewFileSet().AddFile("", -1, len(source))
		var tokens scanner.Scanner
		tokens.Init(file, source, nil, 0)
		for pos, kind, text := tokens.Scan(); kind != token.EOF; pos, kind, text = tokens.Scan() {
			if kind != token.STRING {
				continue
			}
			value, _ := strconv.Unquote(text)
			if decoded, ok := site.Text(value).Decode(); ok && !yield(siteLiteral{decoded, file.Offset(pos), text}) {
				return
			}
		}
	}
}
