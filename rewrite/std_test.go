package rewrite

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/gotext"
	"github.com/ddgen/ddgen/internal/testenv/longtest"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// TestStandardLibrary rewrites the packages that have most to record, or as a long test all that could import rt.
func TestStandardLibrary(t *testing.T) {
	patterns, least := []string{"net/http", "net/rpc", "database/sql", "os/...", "testing/...", "log/...", "math/rand/..."}, 800
	patterns = append(patterns, "archive/tar", "compress/...", "crypto/rand", "encoding/...", "image/...", "mime/multipart", "net/mail", "text/scanner")
	if longtest.Enabled() {
		patterns, least = []string{"std"}, 3000
	}
	// With NeedDeps everything is checked from source, which is quicker than compiling it.
	pkgs, err := packages.Load(&packages.Config{Mode: LoadMode | packages.NeedDeps}, append(patterns, typed.DefaultRuntime)...)
	if err != nil {
		t.Fatal(err)
	}
	runtime := pkgs[slices.IndexFunc(pkgs, func(pkg *packages.Package) bool { return pkg.PkgPath == typed.DefaultRuntime })]
	below := map[*packages.Package]bool{}
	for pkg := range packages.Postorder([]*packages.Package{runtime}) {
		below[pkg] = true
	}

	count, sites := 0, 0
	for _, pkg := range pkgs {
		if below[pkg] || len(pkg.GoFiles) == 0 {
			continue
		}
		result, err := Package(pkg, Options{})
		if err != nil {
			t.Error(err)
			continue
		}
		for _, skipped := range result.Skipped {
			t.Errorf("%s: %s", skipped.Position, skipped.Reason)
		}
		if len(result.Files) == 0 {
			t.Errorf("%s does not import rt", pkg.PkgPath)
		}
		for _, file := range result.Files {
			sites += file.Sites
			checkText(t, file)
			checkFormatted(t, file)
		}
		if strings.HasPrefix(pkg.PkgPath, "net/") || longtest.Enabled() && pkg.PkgPath != "testing" {
			checkFinal(t, pkg, runtime.Types)
		}
		if pkg.PkgPath != "testing" {
			checkPackage(t, pkg, result, runtime.Types)
		} else if slices.ContainsFunc(result.Files, func(f File) bool { return f.Sites > 0 }) {
			t.Error("package testing has sites, although rt stands in for it")
		}
		count++
	}
	t.Logf("%d sites in %d packages", sites, count)
	if sites < least {
		t.Errorf("only %d sites", sites)
	}
}

// checkFinal checks the form that builds compile, which is printed in another way.
func checkFinal(t *testing.T, pkg *packages.Package, runtime *types.Package) {
	result, err := Package(pkg, Options{Final: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range result.Files {
		checkText(t, file)
	}
	checkPackage(t, pkg, result, runtime)
}

// mustBeRecorded matches functions that rewritten code never names. It restates part of the rewriter's tables on purpose.
var mustBeRecorded = regexp.MustCompile(`^(\(\*sync\.(Mutex|WaitGroup|Cond|Once|Map|Pool)\)|\(sync\.Locker\)|\(\*sync/atomic\.|` +
	`\(\*time\.(Timer|Ticker)\)|sync\.Once|time\.(Now|Since|Sleep|After|NewTi)|maps\.(All|Keys|Values)$)`)

// checkPackage type-checks a rewritten package, and looks for operations that were missed.
func checkPackage(t *testing.T, pkg *packages.Package, result *Result, runtime *types.Package) {
	imports := typed.Importer{typed.DefaultRuntime: runtime}
	for path, imported := range pkg.Imports {
		imports[path] = imported.Types
	}
	fset, usesCgo := token.NewFileSet(), false
	var files []*ast.File
	for _, name := range pkg.GoFiles {
		var source any
		if i := slices.IndexFunc(result.Files, func(f File) bool { return f.Name == name }); i >= 0 {
			source = result.Files[i].Source
		}
		file := parse(t, fset, name, source)
		files = append(files, file)
		usesCgo = usesCgo || gotext.Imports(file, "C")
	}
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: imports, Sizes: pkg.TypesSizes, FakeImportC: usesCgo}
	config.Error = func(err error) {
		// Values that come from a fake package C have no type.
		if !usesCgo || !strings.Contains(err.Error(), "invalid type") {
			t.Error(err)
		}
	}
	_, _ = config.Check(pkg.PkgPath, fset, files, info)

	isChannel := func(expr ast.Expr) bool { return info.TypeOf(expr) != nil && typed.Element(info.TypeOf(expr)) != nil }
	callee := func(node ast.Node) string {
		if call, ok := node.(*ast.CallExpr); ok {
			return types.ExprString(call.Fun)
		}
		return ""
	}
	for _, file := range files {
		ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
			missed := false
			switch node := node.(type) {
			case *ast.FuncLit:
				return callee(stack[len(stack)-1]) != "ddgen.Select"
			case *ast.SendStmt, *ast.SelectStmt:
				missed = true
			case *ast.UnaryExpr:
				missed = node.Op == token.ARROW
			case *ast.RangeStmt:
				ordered := node.Key != nil && !typed.IsBlank(node.Key) || node.Value != nil && !typed.IsBlank(node.Value)
				missed = isChannel(node.X) || ordered && info.TypeOf(node.X) != nil && typed.MapOf(info.TypeOf(node.X)) != nil
			case *ast.SelectorExpr:
				if function, ok := info.Uses[node.Sel].(*types.Func); ok {
					missed = mustBeRecorded.MatchString(function.FullName())
				}
			case *ast.GoStmt:
				missed = callee(node.Call.Fun) != "ddgen.Go"
			case *ast.CallExpr:
				missed = info.Types[node.Fun].IsBuiltin() &&
					(callee(node) == "close" || callee(node) == "len" && isChannel(node.Args[0]) ||
						callee(node) == "make" && isChannel(node) && !strings.HasPrefix(callee(stack[len(stack)-1]), "ddgen.Made"))
			}
			if missed {
				t.Errorf("%s: this %T was not rewritten", fset.Position(node.Pos()), node)
			}
			return true
		})
	}
}

// checkText checks that a file keeps its comments and the lines of its calls.
func checkText(t *testing.T, file File) {
	original, err := os.ReadFile(file.Name)
	if err != nil {
		t.Fatal(err)
	}
	kept := landmarks(t, file.Name, file.Source)
	for landmark, count := range landmarks(t, file.Name, original) {
		if kept[landmark] < count {
			t.Errorf("%s: lost %s", file.Name, landmark)
		}
	}
}

func checkFormatted(t *testing.T, file File) {
	if file.Sites > 0 {
		if formatted, _ := format.Source(file.Source); string(formatted) != string(file.Source) {
			t.Errorf("%s is not formatted:\n%s", file.Name, udiff.Unified("output", "gofmt", string(file.Source), string(formatted)))
		}
	}
}

// landmarks counts the comments of a file, and its calls by line.
func landmarks(t *testing.T, name string, source []byte) map[string]int {
	fset := token.NewFileSet()
	file := parse(t, fset, name, source)
	counts := map[string]int{}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			counts[strings.Join(strings.Fields(comment.Text), " ")]++
		}
	}
	ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && calledName(call) != "" {
			if _, started := stack[len(stack)-1].(*ast.GoStmt); !started {
				at := fset.Position(call.Lparen)
				counts[fmt.Sprintf("the call of %s at %s:%d", calledName(call), filepath.Base(at.Filename), at.Line)]++
			}
		}
		return true
	})
	return counts
}

// calledName returns a name for the function of call that rewriting does not change, or "".
func calledName(call *ast.CallExpr) string {
	function := call.Fun
	if wrapper, ok := function.(*ast.CallExpr); ok && len(wrapper.Args) == 2 && strings.HasPrefix(types.ExprString(wrapper.Fun), "ddgen.") {
		function = wrapper.Args[1]
	}
	if typed.NameIn(function) == nil {
		return ""
	}
	name := strings.TrimSuffix(typed.NameIn(function).Name, "Func")
	for _, pkg := range []string{"Map", "Rand", "Weak"} {
		name = strings.TrimPrefix(name, pkg)
	}
	return strings.ToLower(name)
}

func parse(t *testing.T, fset *token.FileSet, name string, source any) *ast.File {
	file, err := parser.ParseFile(fset, name, source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file
}
