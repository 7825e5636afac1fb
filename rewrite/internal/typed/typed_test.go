package typed

import (
	"go/ast"
	"strings"
	"testing"
)

func TestAlwaysBuilt(t *testing.T) {
	for header, want := range map[string]bool{
		"":                          true,
		"//go:build !ddgen\n\n":     true,
		"//go:build go1.21\n\n":     true,
		"//go:build !go1.21\n\n":    false,
		"//go:build ddgen\n\n":      false,
		"//go:build !windows\n\n":   false,
		"// +build linux\n\n":       false,
		"// +build linux\n// doc\n": true,
	} {
		pkg, err := Check("p", header+"package p", nil)
		if err != nil {
			t.Fatal(err)
		}
		if pkg.Files[0].AlwaysBuilt != want {
			t.Errorf("%q: want %v", header, want)
		}
	}
}

func TestWhatAStatementWrites(t *testing.T) {
	const declarations = "package p\ntype T struct{ n int; array [1]int; p *T }\nfunc (*T) Set() {}\nfunc (T) Get() {}\nfunc f(v T, p *T, list []int) {\n"
	for statement, want := range map[string]string{
		"v.n, p.n = 1, 2":             "v",
		"v.array[0]++":                "v",
		"list[0]++; v.p.n++":          "",
		"for _, v.n = range list {}":  "v",
		"_ = &v.n; _ = &p; _ = &p.n":  "&v &p",
		"_, _ = v.array[:], list[:]":  "&v",
		"v.Set(); v.Get(); p.Set()":   "&v",
		"_ = len([1]*T{&v}); v.n = 1": "v", // the operand of a constant is not evaluated
	} {
		pkg, err := Check("p", declarations+statement+"}", nil)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		pkg.Walk(pkg.Files[0].Syntax, nil, func(node ast.Node, _ []ast.Node) bool {
			for _, operand := range Assigned(node) {
				if v := pkg.Storage(operand); v != nil {
					got = append(got, v.Name())
				}
			}
			if v := pkg.Storage(pkg.Addressed(node)); v != nil {
				got = append(got, "&"+v.Name())
			}
			return true
		})
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", statement, got, want)
		}
	}
}
