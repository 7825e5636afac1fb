package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/replay/checkpoint"
)

// An overview is what the analysis of loops must know of the whole package.
type overview struct {
	alwaysBuilt  map[*file]bool
	functions    map[*types.Func]declaredCode
	types        []declaredType
	values       []functionValue
	literals     map[*types.Var]*ast.FuncLit // the local variables that are declared with one
	changers     map[*types.Var][]*file      // see isChanged
	redirectors  []*file                     // that send the standard output or the log elsewhere
	importers    []*file                     // that import a package which is not standard
	exchangers   []*file                     // that may get a function or a value with methods from such a package
	poolMakers   []declaredCode              // the expressions that it gives to the field New of a sync.Pool
	initializing map[ast.Node]bool           // the code that the package's variables refer to, however indirectly
	deeds        map[ast.Node]*deeds
}

// A declaredType is one that is neither an interface nor an alias.
type declaredType struct {
	file *file
	t    types.Type
}

type declaredCode struct {
	file *file
	code ast.Node
}

// A functionValue is a literal's code, or else a function, that is used other than by a call.
type functionValue struct {
	declaredCode
	function  *types.Func
	signature *types.Signature
}

func (s *source) overview() *overview {
	if s.overviewed != nil {
		return s.overviewed
	}
	o := &overview{
		alwaysBuilt: map[*file]bool{}, functions: map[*types.Func]declaredCode{},
		literals: map[*types.Var]*ast.FuncLit{}, changers: map[*types.Var][]*file{}, initializing: map[ast.Node]bool{}, deeds: map[ast.Node]*deeds{},
	}
	s.overviewed = o
	var initializers []ast.Node
	for _, f := range s.files {
		o.alwaysBuilt[f] = alwaysBuilt(f)
		for _, declaration := range f.syntax.Decls {
			s.overviewCode(f, declaration)
			switch declaration := declaration.(type) {
			case *ast.FuncDecl:
				if function, ok := s.info.Defs[declaration.Name].(*types.Func); ok && declaration.Body != nil {
					o.functions[function] = declaredCode{f, declaration.Body}
				}
			case *ast.GenDecl:
				for _, spec := range declaration.Specs {
					if spec, ok := spec.(*ast.ValueSpec); ok && declaration.Tok == token.VAR {
						for _, value := range spec.Values {
							initializers = append(initializers, value)
						}
					}
				}
			}
		}
	}
	for ; len(initializers) > 0; initializers = initializers[1:] {
		if code := initializers[0]; code != nil && !o.initializing[code] {
			o.initializing[code] = true
			for _, function := range s.deedsOf(code).functions {
				initializers = append(initializers, o.functions[function].code)
			}
		}
	}
	return o
}

func (s *source) overviewCode(f *file, declaration ast.Decl) {
	o := s.overviewed
	function, _ := declaration.(*ast.FuncDecl)
	setsUp := function != nil && function.Recv == nil && (function.Name.Name == "init" || function.Name.Name == "main")
	ast.PreorderStack(declaration, []ast.Node{f.syntax}, func(node ast.Node, stack []ast.Node) bool {
		for _, target := range s.changedBy(node) {
			if v := s.variableOf(target); v != nil && !isLocal(v) && (!setsUp || functionOfOutermost(stack) != declaration) {
				o.changers[v] = append(o.changers[v], f)
			}
			if _, assigns := node.(*ast.AssignStmt); assigns && s.isStandardStream(target) {
				o.redirectors = append(o.redirectors, f)
			}
		}
		switch node := node.(type) {
		case *ast.FuncLit:
			s.overviewLiteral(f, node, stack)
		case *ast.KeyValueExpr:
			s.overviewPoolMaker(f, node.Key, node.Value)
		case *ast.AssignStmt:
			for i, target := range node.Lhs {
				s.overviewPoolMaker(f, target, node.Rhs[min(i, len(node.Rhs)-1)])
			}
		case *ast.ImportSpec:
			name := s.info.PkgNameOf(node)
			if !checkpoint.IsStandard(importPath(node)) && (name == nil || !isOfRuntime(name.Imported())) {
				o.importers = append(o.importers, f)
			}
		case *ast.TypeSpec:
			if declared := s.info.Defs[node.Name]; declared != nil && !node.Assign.IsValid() && !types.IsInterface(declared.Type()) {
				o.types = append(o.types, declaredType{f, declared.Type()})
			}
		case *ast.Ident:
			s.overviewName(f, node, stack)
		}
		return true
	})
}

func (s *source) overviewPoolMaker(f *file, target, value ast.Expr) {
	if field, ok := s.info.Uses[nameIn(target)].(*types.Var); ok && isPoolMaker(field) {
		s.overviewed.poolMakers = append(s.overviewed.poolMakers, declaredCode{f, value})
	}
}

func isPoolMaker(field *types.Var) bool {
	return field.IsField() && field.Name() == "New" && field.Pkg().Path() == "sync"
}

func isOfRuntime(pkg *types.Package) bool {
	return isRuntime(pkg) || partOfRuntime(pkg.Path(), defaultRuntime)
}

const redirecting = "log.SetOutput log.Logger.SetOutput log/slog.SetDefault"

func (s *source) overviewName(f *file, name *ast.Ident, stack []ast.Node) {
	o, used := s.overviewed, s.info.Uses[name]
	if used == nil || used.Pkg() == nil || isOfRuntime(used.Pkg()) {
		return
	}
	function, isFunction := used.(*types.Func)
	called := isFunction && isCalled(name, stack)
	if used.Pkg() != s.pkg && !checkpoint.IsStandard(used.Pkg().Path()) && !isPlainData(used.Type(), called) {
		o.exchangers = append(o.exchangers, f)
	}
	if !isFunction {
		return
	}
	if listed(redirecting, qualified(function)) {
		o.redirectors = append(o.redirectors, f)
	}
	signature := function.Signature()
	if selector, ok := stack[len(stack)-1].(*ast.SelectorExpr); ok { // a method expression takes its receiver
		signature, _ = s.typeOf(selector).(*types.Signature)
	}
	if !called && signature != nil {
		o.values = append(o.values, functionValue{declaredCode{file: f}, function.Origin(), signature})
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

func (s *source) overviewLiteral(f *file, literal *ast.FuncLit, stack []ast.Node) {
	o := s.overviewed
	if signature, ok := s.typeOf(literal).(*types.Signature); ok && !isCalled(literal, stack) && !s.generatedSelect(literal, stack[len(stack)-1]) {
		o.values = append(o.values, functionValue{declaredCode{f, literal}, nil, signature})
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
	if v, ok := s.info.Defs[name].(*types.Var); ok && isLocal(v) {
		o.literals[v] = literal
	}
}

// isCalled reports whether a literal or a name is the function of a call.
func isCalled(node ast.Node, stack []ast.Node) bool {
	for i := len(stack) - 1; i >= 0; i-- {
		switch parent := stack[i].(type) {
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
func (s *source) changedBy(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return node.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{node.X}
	case *ast.RangeStmt:
		return []ast.Expr{node.Key, node.Value}
	case *ast.UnaryExpr:
		if node.Op == token.AND {
			return []ast.Expr{node.X}
		}
	case *ast.SliceExpr:
		if s.mayBeArray(node.X) {
			return []ast.Expr{node.X}
		}
	case *ast.SelectorExpr:
		if method := s.methodValue(node); method != nil && takesAddress(method) && !isInert(s.typeOf(node.X), false) {
			return []ast.Expr{node.X}
		}
	}
	return nil
}

// variableOf is [source.storage] for the variables of other packages too.
func (s *source) variableOf(expr ast.Expr) *types.Var {
	if selector, ok := ast.Unparen(expr).(*ast.SelectorExpr); ok && s.info.Selections[selector] == nil {
		expr = selector.Sel
	}
	return s.storage(expr)
}

func (s *source) isStandardStream(expr ast.Expr) bool {
	v := s.variableOf(expr)
	return v != nil && v.Pkg() != nil && v.Pkg().Path() == "os" && strings.HasPrefix(v.Name(), "Std")
}
