package ddgen_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"testing"
)

// The header of an if or a switch may declare names for its own use. Any other effect has a line of its own.
func TestHeadersHideNoEffect(t *testing.T) {
	positions := token.NewFileSet()
	check := func(header ast.Stmt) {
		if assignment, ok := header.(*ast.AssignStmt); header != nil && (!ok || assignment.Tok != token.DEFINE) {
			t.Errorf("%s: move this statement to a line of its own", positions.Position(header.Pos()))
		}
	}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata" || entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case filepath.Ext(path) != ".go":
			return nil
		}
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.IfStmt:
				check(node.Init)
			case *ast.SwitchStmt:
				check(node.Init)
			case *ast.TypeSwitchStmt:
				check(node.Init)
			}
		}
		return nil
	})
	if err != nil || positions.Base() == 1 {
		t.Fatalf("no source was read: %v", err)
	}
}
