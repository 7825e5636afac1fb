package linemap

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/gotext"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// TestAlign inserts two statements before each statement of a function, and requires every name to stay where it was.
func TestAlign(t *testing.T) {
	for name, text := range map[string]string{
		"plain":         "func f(a, b int) {\n\ta++\n\n\tb++\n}\n",
		"one line":      "func f(a, b int) { a++; b++ }\n",
		"own directive": "func f(a, b int) {\n\ta++\n//line parser.y:40\n\tb++\n}\n",
		"raw string":    "func f(a, b string) {\n\ta = `x\ny`; b = a\n}\n",
	} {
		const clause = "package p\n"
		pkg, err := typed.Check("p", clause+text, nil)
		if err != nil {
			t.Fatal(err)
		}
		file := pkg.Files[0]
		m := New(file, []byte(clause+text), Options{})
		want := linesOfNames(pkg.Fset, file.Syntax)

		originals := map[ast.Node]ast.Node{}
		for _, node := range Nodes(file.Syntax.Decls) {
			originals[node] = node
		}
		body := file.Syntax.Decls[0].(*ast.FuncDecl).Body
		added := func() ast.Stmt { return &ast.ExprStmt{X: &ast.CallExpr{Fun: ast.NewIdent("added")}} }
		body.List = []ast.Stmt{added(), added(), body.List[0], added(), added(), body.List[1]}
		file.Syntax.Comments = nil
		var printed bytes.Buffer
		if err := format.Node(&printed, token.NewFileSet(), file.Syntax); err != nil {
			t.Fatal(err)
		}
		aligned, err := m.Align(printed.Bytes(), len(clause), len(clause), file.Syntax, func(node ast.Node) (token.Pos, ast.Node) {
			return token.NoPos, originals[node]
		})
		if err != nil {
			t.Fatal(err)
		}
		fset := token.NewFileSet()
		output, err := parser.ParseFile(fset, "p.go", "package p\nimport _ \"rt\"\n"+string(aligned), 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := linesOfNames(fset, output); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v, in\n%s", name, got, want, aligned)
		}
	}
}

func linesOfNames(fset *token.FileSet, file *ast.File) (lines []string) {
	for _, node := range Nodes(file.Decls) {
		if name, ok := node.(*ast.Ident); ok && name.Name != "added" && name.Name != "_" {
			at := fset.Position(name.Pos())
			lines = append(lines, fmt.Sprint(name.Name, "@", at.Filename, ":", at.Line))
		}
	}
	return lines
}

func TestExcerpt(t *testing.T) {
	text := []byte(gotext.ByteOrderMark + "ab\r\ncd")
	edits := []gotext.Edit{{Text: "<"}, {Start: 4, End: 5, Text: "B"}, {Start: 8, End: 9, Text: "D"}}
	if head, tail := Excerpt(text, 0, 7, edits), Excerpt(text, 7, len(text), edits); string(head) != "<aB\n" || string(tail) != "cD" {
		t.Errorf("got %q and %q", head, tail)
	}
}
