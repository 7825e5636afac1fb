package ownership

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

func TestProofs(t *testing.T) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "testdata/cases.go", nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	p := Analyze(fset, []*ast.File{file})
	for _, group := range file.Comments[1:] {
		want, at := strings.TrimSpace(group.Text()), fset.Position(group.End()+1)
		var proof Proof
		if v := p.operations[place{at.Filename, at.Line, at.Column}]; v != nil {
			proof = p.Of(at.Filename, at.Line, at.Column, "s."+v.name)
		}
		got := "nothing"
		if proof.Balanced {
			got = "balanced"
		} else if proof.Local {
			got = "local"
			for _, lines := range proof.Starts {
				got += fmt.Sprintf(" %d-%d", lines.First, lines.Last)
			}
		}
		if got != want {
			t.Errorf("%s: proved %s, want %s", at, got, want)
		}
	}
}
