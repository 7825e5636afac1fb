package confine

import (
	"go/ast"
	"go/importer"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// prelude declares what the cases use. away stands for code that is not instrumented.
const prelude = `
var away func(any)
type C = chan int
type named chan int
func (named) method() {}
type hook interface{ take(C) }
`

// confinedIn reports, for each make in text, whether its channel is confined.
func confinedIn(t *testing.T, name, text string) (verdicts string) {
	pkg, err := typed.Check(name, "package "+name+"\n"+text+prelude, importer.Default())
	if err != nil {
		t.Fatal(err)
	}
	recorded := map[ast.Node]bool{}
	var makes []*ast.CallExpr
	for node := range ast.Preorder(pkg.Files[0].Syntax) {
		recorded[node] = true
		if call, ok := node.(*ast.CallExpr); ok && pkg.Builtin(call) == "make" {
			makes = append(makes, call)
		}
	}
	proof := Prove(pkg, recorded)
	for _, call := range makes {
		verdicts += map[bool]string{true: "y", false: "n"}[proof.Confined(call)]
	}
	return verdicts
}

func TestConfinedChannels(t *testing.T) {
	for _, text := range []string{
		`func f() { c := make(C); c <- 1; <-c; for range c {}; _ = len(c) + cap(c); _ = c == nil; close(c) }`,
		`func f() { var c = make(C); select { case v, ok := <-(c): _, _ = v, ok; case c <- 1: case <-c: c = nil } }`,
		`func f() { c := make(C); go func() { <-c }(); go func(d <-chan int) { <-d }(c); defer close(c) }`,
		`func f() { G(1, (chan<- int)(make(C))) }; func G(_ int, c chan<- int) { c <- 1 }`,
		`func f() { g(make(C)) }; func g[T any](c chan T) { <-c }`,
		`type s struct{}; func f() { s{}.m(make(C)) }; func (s) m(c C) { <-c }`,
		`func f() { a := [2][1]C{1: {make(C)}}; for _, b := range a { <-b[0] } }`,
		`func f(c C) { d := make(C); d = c; <-d }`,
	} {
		if verdicts := confinedIn(t, "p", text); verdicts != "y" {
			t.Errorf("%s: confined: %s", text, verdicts)
		}
	}
	if verdicts := confinedIn(t, "p", `func f() { c, d := make(C), make(C); <-c; away(d) }`); verdicts != "yn" {
		t.Errorf("of two channels, confined: %s", verdicts)
	}
}

func TestChannelsThatAreConfinedOnlyInMain(t *testing.T) {
	for _, text := range []string{
		`var c = make(C); func f() { <-c }`,
		`type s struct{ c C }; func f() { v := &s{c: make(C)}; away(v); <-v.c }`,
		`type s struct{ n int; c [1]C }; var _ = []*s{{1, [1]C{make(C)}}}`,
		`func g() <-chan int { return make(C) }; func f() { <-g() }`,
	} {
		if verdicts := confinedIn(t, "main", text) + confinedIn(t, "p", text); verdicts != "yn" {
			t.Errorf("%s: confined in main and elsewhere: %s", text, verdicts)
		}
	}
}

func TestExposedChannels(t *testing.T) {
	var texts []string
	for _, use := range []string{
		`away(c)`, `away(&c)`, `d := c; away(d)`, `var d C; d, _ = c, 1; away(d)`, `var i any = c; _ = i`, `_ = any(c)`, `panic(c)`,
		`_ = []C{c}`, `_ = append([]C(nil), c)`, `_ = map[C]int{c: 1}`, `_ = map[int]C{1: c}`, `var m map[C]int; m[c] = 1`, `var m map[int]C; m[0] = c`,
		`var s []C; s[0] = c`, `var p *C; *p = c`, `var p *[1]C; p[0] = c`, `var cc chan C; cc <- c`, `var cc chan C; select { case cc <- c: }`,
		`a := [1]C{c}; _ = a[:]`, `a := [1]C{c}; away(a)`, `away(&[1]C{c})`, `_ = []*[1]C{{c}}`, `_ = [1]any{c}`,
		`for _, d := range [1]C{c} { away(d) }`, `var i any; for _, i = range [1]C{c} {}; _ = i`,
		`_ = struct{ Exported C }{c}`, `_ = struct{ c any }{c: c}`, `_ = struct{ named }{c}`, `named(c).method()`, `_ = named(c).method`,
		`var h hook; h.take(c)`, `g := func(d C) {}; g(c)`, `func(...C) {}(c)`, `func(d C) { away(d) }(c)`,
		`away(func() C { return c })`, `away(func() (d C) { d = c; return })`, `go away(c)`, `_ = new(c)`,
	} {
		texts = append(texts, "func f() { c := make(C); "+use+" }")
	}
	texts = append(texts,
		`var Exported = make(C)`,
		`func G() C { return make(C) }`,
		`func G() (c C) { c = make(C); return }`,
		`func g() C { return make(C) }; var _ = g`,
		`func g() C { return make(C) }; func f() { away(g()) }`,
		`func g() (c C, n int) { c = make(C); return }`,
		`func g() any { return make(C) }`,
		`type s int; func (s) m() C { return make(C) }`,
		`type s int; func (s) m(c, _ C) { away(c) }; func f() { s.m(0, make(C), nil) }`,
		`func g[T any](v T) { away(v) }; func f() { g(make(C)) }`,
		`func g[T ~chan int]() { c := make(T); away(c) }`,
		`type s struct{ c C }; type u struct{ c C }; func f() { away(u(s{make(C)}).c) }`,
		`type s struct{ c C }; func f() { v := s{make(C)}; away(&v.c) }`,
		`type box[T any] struct{ c T }; func (b box[T]) m() { away(b.c) }; func f() { box[C](struct{ c C }{make(C)}).m() }`,
		`type box[T any] struct{ c T }; func f() { var b box[C] = struct{ c C }{make(C)}; away(b.c) }`,
		`import _ "reflect"; type s struct{ c C }; func f() { away(&s{make(C)}) }`,
		`func f() { g(make(C)) }; func g(C)`,
		`import _ "unsafe"; func f() { <-make(C) }`,
	)
	for _, text := range texts {
		if verdicts := confinedIn(t, "main", text); strings.Trim(verdicts, "n") != "" || verdicts == "" {
			t.Errorf("%s: confined: %q", text, verdicts)
		}
	}
}
