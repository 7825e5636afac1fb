package platform

import (
	"go/build/constraint"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/twin"
	"github.com/ddgen/ddgen/internal/gotext"
)

// terms returns all that a build needs to have the file: its constraint, and what its name and its use of cgo add to that.
func (f *File) terms() []constraint.Expr {
	terms := twin.Terms(twin.Condition(f.text))
	for _, tag := range nameTags(f.name) {
		terms = append(terms, &constraint.TagExpr{Tag: tag})
	}
	if f.cgo {
		terms = append(terms, &constraint.TagExpr{Tag: "cgo"})
	}
	return terms
}

// nameTags returns the system and the architecture that a file's name ends with. Only go/build knows all their names, so it is asked.
func nameTags(name string) []string {
	stem, _, _ := strings.Cut(name, ".")
	words := strings.Split(strings.TrimSuffix(stem, "_test"), "_")[1:]
	bare := Read(name, []byte("package p"))
	for count := range min(len(words), 2) + 1 {
		if tags := words[len(words)-count:]; bare.In(Build{GOOS: "none", GOARCH: "none", Tags: strings.Join(tags, ",")}) {
			return tags
		}
	}
	return nil
}

// AnyOf returns a condition that holds in the builds which have any of the twins.
func AnyOf(twins []*File) constraint.Expr {
	var either constraint.Expr
	var seen []string
	for _, f := range twins {
		condition := gotext.And(f.terms()...)
		switch {
		case condition.String() == twin.Tag: // all the others need that tag too
			return condition
		case slices.Contains(seen, condition.String()):
		case either == nil:
			either = condition
		default:
			either = &constraint.OrExpr{X: either, Y: condition}
		}
		seen = append(seen, condition.String())
	}
	return either
}
