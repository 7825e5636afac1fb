package loops

import (
	"go/ast"
	"go/token"
	"iter"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// allLoops yields the loops of the package's one file, with the names of their functions.
func allLoops(pkg *typed.Package, report func(token.Pos, string)) iter.Seq2[string, *Loop] {
	return func(yield func(string, *Loop) bool) {
		a := New(pkg)
		for _, declaration := range pkg.Files[0].Syntax.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				for _, loop := range a.Find(pkg.Files[0], function.Body, function, report) {
					if !yield(function.Name.Name, loop) {
						return
					}
				}
			}
		}
	}
}

// TestState reports the state or the refusal of each loop in testdata, which has the expectations.
func TestState(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), &analysis.Analyzer{Name: "loops", Doc: "report loops", Run: func(pass *analysis.Pass) (any, error) {
		pkg, err := typed.New(pass.Fset, pass.Pkg, pass.TypesInfo, pass.TypesSizes, pass.Files, nil)
		if err != nil {
			return nil, err
		}
		for _, loop := range allLoops(pkg, func(pos token.Pos, reason string) { pass.Reportf(pos, "%s", reason) }) {
			if loop.Refusal == "" {
				pass.Reportf(loop.Node.Pos(), "loop %d assigns %v and reads %v", loop.Index, loop.Assigned, loop.Roots)
			}
		}
		return nil, nil
	}}, "state")
}
