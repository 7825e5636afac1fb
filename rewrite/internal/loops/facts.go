package loops

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/gotext"
	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// facts are what the analysis must know of the whole package. Each comes with its file; see [finder.sees].
type facts struct {
	functions    map[*types.Func]declaredCode
	types        []declaredType
	values       []functionValue
	literals     map[*types.Var]*ast.FuncLit  // the local variables that are declared with one
	changers     map[*types.Var][]*typed.File // that may assign a variable of the package; see isChanged
	redirectors  []*typed.File                // that send the standard output or the log elsewhere
	importers    []*typed.File                // that import a package which is not standard
	exchangers   []*typed.File                // that may get a function or a value with methods from such a package
	poolMakers   []declaredCode               // the expressions that it gives to the field New of a sync.Pool
	initializing map[ast.Node]bool            // the code that the package's variables refer to, however indirectly
}

// A declaredType is one that is neither an interface nor an alias.
type declaredType struct {
	file *typed.File
	t    types.Type
}

type declaredCode struct {
	file *typed.File
	code ast.Node
}

// A functionValue is a literal or a declared function that is used other than by a call. It has either code or function.
type functionValue struct {
	declaredCode
	function  *types.Func
	signature *types.Signature
}

func (a *Analysis) gatherFacts() {
	known := &facts{
		functions: map[*types.Func]declaredCode{}, literals: map[*types.Var]*ast.FuncLit{},
		changers: map[*types.Var][]*typed.File{}, initializing: map[ast.Node]bool{},
	}
	a.facts = known
	for _, f := range a.Files {
		for _, declaration := range f.Syntax.Decls {
			a.gatherDeclaration(f, declaration)
		}
	}
	var initializers []ast.Node
	for _, initializer := range a.Info.InitOrder {
		initializers = append(initializers, initializer.Rhs)
	}
	for ; len(initializers) > 0; initializers = initializers[1:] {
		if code := initializers[0]; code != nil && !known.initializing[code] {
			known.initializing[code] = true
			for _, function := range a.summaryOf(code).functions {
				initializers = append(initializers, known.functions[function].code)
			}
		}
	}
}

func (a *Analysis) gatherDeclaration(f *typed.File, declaration ast.Decl) {
	known := a.facts
	function, _ := declaration.(*ast.FuncDecl)
	setsUp := function != nil && function.Recv == nil && (function.Name.Name == "init" || function.Name.Name == "main")
	ast.PreorderStack(declaration, []ast.Node{f.Syntax}, func(node ast.Node, stack []ast.Node) bool {
		for _, target := range a.changedBy(node) {
			if v := a.variableOf(target); v != nil && !typed.IsLocal(v) && (!setsUp || functionOfOutermost(stack) != declaration) {
				known.changers[v] = append(known.changers[v], f)
			}
			if _, assigns := node.(*ast.AssignStmt); assigns && a.isStandardStream(target) {
				known.redirectors = append(known.redirectors, f)
			}
		}
		switch node := node.(type) {
		case *ast.FuncDecl:
			if declared, ok := a.Info.Defs[node.Name].(*types.Func); ok && node.Body != nil {
				known.functions[declared] = declaredCode{f, node.Body}
			}
		case *ast.FuncLit:
			a.gatherLiteral(f, node, stack)
		case *ast.KeyValueExpr:
			a.gatherPoolMaker(f, node.Key, node.Value)
		case *ast.AssignStmt:
			for i, target := range node.Lhs {
				a.gatherPoolMaker(f, target, node.Rhs[min(i, len(node.Rhs)-1)])
			}
		case *ast.ImportSpec:
			name := a.Info.PkgNameOf(node)
			if !checkpoint.IsStandard(gotext.ImportPath(node)) && (name == nil || !typed.InRuntime(name.Imported())) {
				known.importers = append(known.importers, f)
			}
		case *ast.TypeSpec:
			if declared := a.Info.Defs[node.Name]; declared != nil && !node.Assign.IsValid() && !types.IsInterface(declared.Type()) {
				known.types = append(known.types, declaredType{f, declared.Type()})
			}
		case *ast.Ident:
			a.gatherName(f, node, stack)
		}
		return true
	})
}

func (a *Analysis) gatherPoolMaker(f *typed.File, target, value ast.Expr) {
	if field, ok := a.Info.Uses[typed.NameIn(target)].(*types.Var); ok && isPoolMaker(field) {
		a.facts.poolMakers = append(a.facts.poolMakers, declaredCode{f, value})
	}
}

func isPoolMaker(field *types.Var) bool {
	return field.IsField() && field.Name() == "New" && field.Pkg().Path() == "sync"
}

const redirecting = "log.SetOutput log.Logger.SetOutput log/slog.SetDefault"

func (a *Analysis) gatherName(f *typed.File, name *ast.Ident, stack []ast.Node) {
	known, used := a.facts, a.Info.Uses[name]
	if used == nil || used.Pkg() == nil || typed.InRuntime(used.Pkg()) {
		return
	}
	function, isFunction := used.(*types.Func)
	called := isFunction && isCalled(name, stack)
	if used.Pkg() != a.Types && !checkpoint.IsStandard(used.Pkg().Path()) && !isPlainData(used.Type(), called) {
		known.exchangers = append(known.exchangers, f)
	}
	if !isFunction {
		return
	}
	if typed.Listed(redirecting, qualified(function)) {
		known.redirectors = append(known.redirectors, f)
	}
	signature := function.Signature()
	if selector, ok := stack[len(stack)-1].(*ast.SelectorExpr); ok { // a method expression takes its receiver
		signature, _ = a.TypeOf(selector).(*types.Signature)
	}
	if !called && signature != nil {
		known.values = append(known.values, functionValue{declaredCode{file: f}, function.Origin(), signature})
	}
}

// isPlainData reports whether no code can come with a value of type t, or if that is called, with its arguments and results.
func isPlainData(t types.Type, called bool) bool {
	signature, ok := t.(*types.Signature)
	if !ok || !called {
		_, isBasic := t.(*types.Basic)
		return isBasic || t.String() == "error"
	}
	parts := slices.Concat(slices.Collect(signature.Params().Variables()), slices.Collect(signature.Results().Variables()))
	return !slices.ContainsFunc(parts, func(v *types.Var) bool { return !isPlainData(v.Type(), false) })
}

func (a *Analysis) gatherLiteral(f *typed.File, literal *ast.FuncLit, stack []ast.Node) {
	known := a.facts
	if signature, ok := a.TypeOf(literal).(*types.Signature); ok && !isCalled(literal, stack) && !a.GeneratedSelect(literal, stack[len(stack)-1]) {
		known.values = append(known.values, functionValue{declaredCode{f, literal}, nil, signature})
	}
	var name *ast.Ident
	switch parent := stack[len(stack)-1].(type) {
	case *ast.AssignStmt:
		if len(parent.Lhs) == 1 && parent.Rhs[0] == literal {
			name, _ = parent.Lhs[0].(*ast.Ident)
		}
	case *ast.ValueSpec:
		if len(parent.Names) == 1 {
			name = parent.Names[0]
		}
	}
	if v, ok := a.Info.Defs[name].(*types.Var); ok && typed.IsLocal(v) {
		known.literals[v] = literal
	}
}

// isCalled reports whether a literal or a name is the function of a call.
func isCalled(node ast.Node, stack []ast.Node) bool {
	for _, parent := range slices.Backward(stack) {
		switch parent := parent.(type) {
		case *ast.CallExpr:
			return parent.Fun == node
		case *ast.SelectorExpr, *ast.IndexExpr, *ast.IndexListExpr, *ast.ParenExpr:
			node = parent
		default:
			return false
		}
	}
	return false
}

// changedBy returns the operands that node itself assigns, or whose addresses it takes.
// A method of a lock or its like does not count, since what it does is in the trace.
func (a *Analysis) changedBy(node ast.Node) []ast.Expr {
	operand := a.Addressed(node)
	if _, isMethod := node.(*ast.SelectorExpr); operand == nil || isMethod && isInert(a.TypeOf(operand), false) {
		return typed.Assigned(node)
	}
	return []ast.Expr{operand}
}

// variableOf is [typed.Package.Storage] for the variables of other packages too.
func (a *Analysis) variableOf(expr ast.Expr) *types.Var {
	if selector, ok := ast.Unparen(expr).(*ast.SelectorExpr); ok && a.Info.Selections[selector] == nil {
		expr = selector.Sel
	}
	return a.Storage(expr)
}

func (a *Analysis) isStandardStream(expr ast.Expr) bool {
	v := a.variableOf(expr)
	return v != nil && v.Pkg() != nil && v.Pkg().Path() == "os" && strings.HasPrefix(v.Name(), "Std")
}
