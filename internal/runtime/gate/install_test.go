package gate_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

// Outside this package, one line of package process installs the hooks, and nothing writes them.
func TestOnlyProcessInstallsHooks(t *testing.T) {
	module, positions := os.DirFS("../../.."), token.NewFileSet()
	var installers []string
	check := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/gate/") {
			return err
		}
		source, err := fs.ReadFile(module, path)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.SelectorExpr:
				if name := types.ExprString(node); name == "gate.Install" || name == "gate.Installed.Add" {
					installers = append(installers, file.Name.Name)
				}
			case *ast.AssignStmt:
				if slices.ContainsFunc(node.Lhs, isHook) {
					t.Errorf("%s: return the hook from the mode's constructor instead", positions.Position(node.Pos()))
				}
			}
		}
		return nil
	}
	for _, root := range []string{"internal/runtime", "rt", "snapshot"} {
		if err := fs.WalkDir(module, root, check); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(installers, []string{"process"}) {
		t.Errorf("the hooks are installed by %q, want once by package process", installers)
	}
}

func isHook(variable ast.Expr) bool {
	return slices.ContainsFunc([]string{"gate.Installed", "goroutine.Observers", "goroutine.Policy"}, func(hook string) bool {
		return strings.HasPrefix(types.ExprString(variable), hook)
	})
}
