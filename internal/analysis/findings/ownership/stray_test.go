package ownership

import (
	"go/ast"
	"go/parser"
	"go/token"
	"testing"
)

func TestStrayUnlocks(t *testing.T) {
	for body, want := range map[string]bool{
		"s.mu.Unlock()":                                            true,
		"s.other.Unlock()":                                         false,
		"s.mu.Lock(); s.mu.Unlock()":                               false,
		"s.mu.Unlock(); s.mu.Lock()":                               false,
		"s.mu.Lock(); defer func() { s.mu.Unlock() }()":            false,
		"handle(func() { s.mu.Lock() }, func() { s.mu.Unlock() })": true,
	} {
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, "p.go", "package p; func f() {"+body+"}", 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := Analyze(fset, []*ast.File{file}).HasStrayUnlock("app.mu"); got != want {
			t.Errorf("%s: got %v", body, got)
		}
	}
}
