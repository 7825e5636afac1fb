package liveness

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

var passings = [...]string{LeftOut: "left out", Copied: "copied", CopiedIfLive: "copied if live", AddressIfLive: "address if live"}

// TestQuestions answers each question in testdata, which has the expectations. A question is a call of
// live or passing whose argument is a string with a variable's name, so that asking is no use of the variable.
func TestQuestions(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), &analysis.Analyzer{Name: "liveness", Doc: "answer questions", Run: func(pass *analysis.Pass) (any, error) {
		pkg, err := typed.New(pass.Fset, pass.Pkg, pass.TypesInfo, pass.TypesSizes, pass.Files, nil)
		if err != nil {
			return nil, err
		}
		for _, declaration := range pkg.Files[0].Syntax.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				answerQuestions(pass, pkg, function)
			}
		}
		return nil, nil
	}}, "questions")
}

func answerQuestions(pass *analysis.Pass, pkg *typed.Package, function *ast.FuncDecl) {
	questions := map[ast.Node]Context{}
	variables := Analyze(pkg, pkg.Files[0], function.Body, function, func(node ast.Node, _ []ast.Node, around Context) {
		if call, ok := node.(*ast.CallExpr); ok && typed.Listed("live passing", types.ExprString(call.Fun)) {
			questions[call] = around
		}
	})
	for node, around := range questions {
		call := node.(*ast.CallExpr)
		_, found := around.Scope.LookupParent(strings.Trim(types.ExprString(call.Args[0]), `"`), call.Pos())
		v := found.(*types.Var)
		if types.ExprString(call.Fun) == "passing" {
			pass.Reportf(call.Pos(), "%s", passings[variables.Passing(v)])
			continue
		}
		var answers []string
		for _, bias := range []Bias{AssumeDead, AssumeLive} {
			flow := variables.Flow(around.Function, bias, func(n ast.Node) bool { return n == node })
			switch at := flow.Before(call); {
			case flow.LiveThroughout(v, at):
				answers = append(answers, "live")
			case flow.Live(v, at):
				answers = append(answers, "partly live")
			default:
				answers = append(answers, "dead")
			}
		}
		pass.Reportf(call.Pos(), "%s", strings.Join(slices.Compact(answers), " or "))
	}
}
