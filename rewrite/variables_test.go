package rewrite

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"
)

// hugeFunction returns a function that declares n pointers, each in a block of
// the graph of its own and before a send, and uses them all at its end.
func hugeFunction(tb testing.TB, n int) *source {
	var text strings.Builder
	text.WriteString("package p\nfunc f(c chan *int, flat int) {\n")
	for i := range n {
		fmt.Fprintf(&text, "p%d := new(int)\nif flat > 0 { c <- nil }\n", i)
	}
	for i := range n {
		fmt.Fprintf(&text, "*p%d = 1\n", i)
	}
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, "p.go", text.String()+"}", parser.SkipObjectResolution)
	if err != nil {
		tb.Fatal(err)
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Scopes: map[ast.Node]*types.Scope{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
	}
	pkg, err := new(types.Config).Check("p", fset, []*ast.File{syntax}, info)
	if err != nil {
		tb.Fatal(err)
	}
	s, err := newSource(fset, pkg, info, nil, []*ast.File{syntax}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func TestNearestVariablesOfHugeFunction(t *testing.T) {
	s := hugeFunction(t, 2000)
	s.findSites(func(_ token.Pos, reason string) { t.Error(reason) })
	for _, at := range []int{20, 60} {
		var want []string
		for i := at - maxShown + 1; i <= at; i++ {
			want = append(want, fmt.Sprint("p", i))
		}
		if got := s.files[0].sites[at].variables; !slices.Equal(got, want) {
			t.Errorf("site %d shows %v, want %v", at, got, want)
		}
	}
	if got := s.files[0].sites[1000].variables; len(got) > 0 {
		t.Errorf("site 1000 shows %v, although finding that many long live ranges takes quadratic time", got)
	}
}

func BenchmarkHugeFunction(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := hugeFunction(b, n)
			for b.Loop() {
				s.files[0].sites = nil
				s.findSites(func(token.Pos, string) {})
			}
		})
	}
}
