package rewrite

import (
	"go/ast"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// enter turns
//
//	func main() { body }
//	func TestPool(*testing.T) { body }
//
// into
//
//	func main() { defer ddgen.Main(site)(); body }
//	func TestPool(t *testing.T) { ddgen.Test(site, t); body }
func (e *editor) enter(site *Site) dst.Node {
	original := site.Node.(*ast.FuncDecl)
	function := e.current[original].(*dst.FuncDecl)
	var first dst.Stmt
	if site.Kind == Main {
		first = &dst.DeferStmt{Call: call(e.record("Main", site, original.Body.Lbrace))}
	} else {
		parameter := function.Type.Params.List[0]
		if len(parameter.Names) == 0 {
			parameter.Names = []*dst.Ident{dst.NewIdent("_")}
		}
		name := parameter.Names[0]
		if name.Name == "_" {
			name.Name = e.temporary("t")
		}
		first = &dst.ExprStmt{X: e.record("Test", site, original.Body.Lbrace, dst.NewIdent(name.Name))}
	}
	function.Body.List = lines(slices.Insert(function.Body.List, 0, first)...)
	return nil
}

func (f *finder) findEntry(function *ast.FuncDecl) {
	site := &Site{Node: function, Name: function.Name.Name}
	switch {
	case function.Recv != nil || slices.ContainsFunc(function.Body.List, f.entersRuntime):
		return
	case site.Name == "main" && f.Types.Name() == "main":
		site.Kind, site.pos = Main, function.Body.Rbrace
	case f.isTest(function):
		site.Kind = Test
	default:
		return
	}
	f.add(site)
}

// isTest reports whether go test runs function as a test.
func (f *finder) isTest(function *ast.FuncDecl) bool {
	rest, ok := strings.CutPrefix(function.Name.Name, "Test")
	next, _ := utf8.DecodeRuneInString(rest)
	if !ok || unicode.IsLower(next) || !f.file.IsTest() || function.Type.Params.NumFields() != 1 {
		return false
	}
	t, isPointer := typed.Dereference(f.TypeOf(function.Type.Params.List[0].Type))
	return isPointer && typed.TypeName(t) == typed.Name{Path: "testing", Name: "T"}
}

// entersRuntime reports whether statement is one that enter added.
func (s *source) entersRuntime(statement ast.Stmt) bool {
	deferred, ok := statement.(*ast.DeferStmt)
	return ok && s.RuntimeCall(deferred.Call.Fun) == "Main" || s.CallStatement(statement) == "Test"
}
