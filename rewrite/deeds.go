package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/replay/checkpoint"
)

// deeds are what a stretch of code does itself, with the function literals in it.
type deeds struct {
	variables         map[*types.Var]bool // that it uses, and whether it may assign them
	fields            map[string]bool
	functions         []*types.Func  // of the package, that it refers to
	functionVariables []*types.Var   // local ones that it uses
	methods           []*types.Func  // of interfaces, that it may call
	signatures        []types.Type   // of other function values that it may call
	calls             []types.Object // the functions and local variables that it calls outside literals
	handed            []handing      // to libraries
	otherTypes        []types.Type   // with methods, that it has values of and that the package does not declare
	literals          []ast.Node     // from elsewhere, that it may call
	doubts            map[string]bool
	refusal           string
	logs              string // see extent
	reads             []string

	usesChannel, starts  bool // outside literals
	deepMessages, prints bool
	shares               bool // see extent
	callsTypeArgument    bool
}

func newDeeds() *deeds {
	return &deeds{variables: map[*types.Var]bool{}, fields: map[string]bool{}, doubts: map[string]bool{}}
}

// isEmpty reports whether d has none of what a [dispatcher] can find.
func (d *deeds) isEmpty() bool {
	return len(d.fields)+len(d.functions)+len(d.methods)+len(d.handed)+len(d.literals)+len(d.doubts)+len(d.reads) == 0 &&
		d.refusal == "" && !d.deepMessages && !d.prints && !d.shares
}

// deedsOf takes a function's body, a literal, or a loop. Of a loop it leaves out what precedes the first round.
func (s *source) deedsOf(code ast.Node) *deeds {
	d := s.overview().deeds[code]
	if d != nil {
		return d
	}
	d = newDeeds()
	s.overviewed.deeds[code] = d
	var once ast.Node
	switch loop := code.(type) {
	case *ast.ForStmt:
		once = loop.Init
	case *ast.RangeStmt:
		if !s.yieldsReferences(loop) {
			once = loop.X
		} else if s.variableAtRoot(loop.X) == nil {
			d.refuse("it ranges over references that no variable holds")
		}
	}
	ast.PreorderStack(code, []ast.Node{nil}, func(node ast.Node, stack []ast.Node) bool {
		if expr, ok := node.(ast.Expr); node == once || ok && s.unevaluated(expr, stack[len(stack)-1]) {
			return false
		}
		direct := !slices.ContainsFunc(stack[min(2, len(stack)):], func(above ast.Node) bool { _, ok := above.(*ast.FuncLit); return ok })
		s.noteDeed(d, node, stack, direct)
		return true
	})
	return d
}

// yieldsReferences reports whether the rounds of a loop reach memory through the slice or array that it ranges over.
func (s *source) yieldsReferences(loop *ast.RangeStmt) bool {
	return loop.Value != nil && !isBlank(loop.Value) && !s.isFlat(s.typeOf(loop.Value))
}

// variableAtRoot returns v for v, v.f[1:] and their like, or nil.
func (s *source) variableAtRoot(expr ast.Expr) *types.Var {
	switch path := ast.Unparen(expr).(type) {
	case *ast.SelectorExpr:
		if s.info.Selections[path] != nil {
			return s.variableAtRoot(path.X)
		}
	case *ast.IndexExpr:
		return s.variableAtRoot(path.X)
	case *ast.SliceExpr:
		return s.variableAtRoot(path.X)
	case *ast.StarExpr:
		return s.variableAtRoot(path.X)
	}
	return s.variableOf(expr)
}

func (s *source) noteDeed(d *deeds, node ast.Node, stack []ast.Node, direct bool) {
	for _, target := range s.changedBy(node) {
		if v := s.variableOf(target); v != nil && v.Pkg() == s.pkg && !isCoverCounter(v) {
			d.variables[v] = true
		} else if v != nil && v.Pkg() != s.pkg {
			d.refuse("it changes " + v.Pkg().Name() + "." + v.Name())
		}
	}
	for _, target := range assignedBy(node) {
		if v := s.variableAtRoot(target); v != nil && v.Pkg() != s.pkg {
			d.refuse("it changes " + v.Pkg().Name() + "." + v.Name())
		}
	}
	var channel ast.Expr
	switch node := node.(type) {
	case *ast.Ident:
		s.noteName(d, node, stack)
	case *ast.SelectorExpr:
		s.noteSelection(d, node)
	case *ast.CallExpr:
		s.noteCall(d, node, direct)
	case *ast.GoStmt:
		d.starts = d.starts || direct
	case *ast.SendStmt:
		channel = node.Chan
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			channel = node.X
		}
	case *ast.RangeStmt:
		if element(s.typeOf(node.X)) != nil {
			channel = node.X
		} else if len(termsOf[*types.Signature](s.typeOf(node.X))) > 0 {
			d.signatures = append(d.signatures, s.typeOf(node.X))
		}
	}
	if channel != nil {
		message := element(s.typeOf(channel))
		d.usesChannel, d.deepMessages = d.usesChannel || direct, d.deepMessages || message == nil || !s.isFlat(message)
	}
	if expr, ok := node.(ast.Expr); ok && s.info.Types[expr].IsValue() {
		s.noteType(d, s.typeOf(expr))
		if isWhole(expr, stack[len(stack)-1]) {
			s.noteFields(d, s.typeOf(expr), nil)
		}
	}
}

func assignedBy(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return node.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{node.X}
	}
	return nil
}

// noteType notes the type of a value if it may come to stand behind an interface, and the package does not declare it.
func (s *source) noteType(d *deeds, t types.Type) {
	t, _ = dereference(t)
	t = types.Unalias(t)
	_, isNamed := t.(*types.Named)
	_, isStruct := t.(*types.Struct)
	if (isNamed && typeName(t).importPath != s.pkg.Path() || isStruct) && !types.IsInterface(t) && !slices.Contains(d.otherTypes, t) {
		d.otherTypes = append(d.otherTypes, t)
	}
}

func (d *deeds) refuse(reason string) { d.refusal = cmp.Or(d.refusal, reason) }

func isCoverCounter(v *types.Var) bool { return strings.HasPrefix(v.Name(), "goCover_") }

// isWhole reports whether all of expr may be read or written, rather than one field or its address be taken.
func isWhole(expr ast.Expr, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.SelectorExpr, *ast.ParenExpr:
		return false
	case *ast.UnaryExpr:
		return parent.Op != token.AND
	}
	_, built := expr.(*ast.CompositeLit)
	return !built
}

// noteFields notes the fields within a value of type t, and if behind is not nil, those behind its references too.
func (s *source) noteFields(d *deeds, t types.Type, behind map[types.Type]bool) {
	if behind[t] {
		return
	} else if behind != nil {
		behind[t] = true
	}
	switch shape := t.Underlying().(type) {
	case *types.Struct:
		for field := range shape.Fields() {
			if field.Pkg() == s.pkg {
				d.fields[field.Name()] = true
				s.noteFields(d, field.Type(), behind)
			}
		}
	case *types.Array:
		s.noteFields(d, shape.Elem(), behind)
	case *types.Chan:
	case interface{ Elem() types.Type }:
		if behind != nil {
			s.noteFields(d, shape.Elem(), behind)
		}
	}
}

func (s *source) noteName(d *deeds, name *ast.Ident, stack []ast.Node) {
	switch used := s.info.Uses[name].(type) {
	case *types.Var:
		if used.IsField() || isCoverCounter(used) {
			return
		}
		if used.Pkg() != s.pkg {
			// Reading it is doubted too: another loop may change it, and the index would not see that they share it.
			qualified := checkpoint.Qualify(used.Pkg().Path(), used.Name())
			if !isHarmless(qualified) && used.Type().String() != "error" {
				d.doubts[qualified] = true
			}
			d.prints = d.prints || s.isStandardStream(name)
			return
		}
		if _, known := d.variables[used]; !known {
			d.variables[used] = false
			if _, callable := used.Type().Underlying().(*types.Signature); callable && isLocal(used) && !isInert(used.Type(), false) {
				d.functionVariables = append(d.functionVariables, used)
			}
		}
	case *types.Func:
		s.noteFunction(d, used.Origin(), stack[len(stack)-1])
	case *types.PkgName:
		if path := used.Imported().Path(); path == "C" || path == "unsafe" {
			d.refuse("it uses package " + path)
		}
	}
}

func (s *source) noteSelection(d *deeds, selector *ast.SelectorExpr) {
	selection := s.info.Selections[selector]
	if selection == nil {
		return
	}
	if selection.Kind() == types.FieldVal {
		s.notePath(d, selection.Recv(), selection.Index())
		return
	}
	s.notePath(d, selection.Recv(), embeddedPath(selection))
	if _, ok := types.Unalias(selection.Recv()).(*types.TypeParam); ok {
		d.callsTypeArgument = true
	}
}

// notePath notes the fields with the given indexes, each of which is in the one before, and the first in t.
func (s *source) notePath(d *deeds, t types.Type, path []int) {
	for _, index := range path {
		t, _ = dereference(t)
		if fields, ok := t.Underlying().(*types.Struct); ok {
			t = fields.Field(index).Type()
			if fields.Field(index).Pkg() == s.pkg {
				d.fields[fields.Field(index).Name()] = true
			}
		}
	}
}

// noteCall notes what the callee may do with arguments whose types it cannot know, or that it may call.
func (s *source) noteCall(d *deeds, call *ast.CallExpr, direct bool) {
	signature, ok := s.typeOf(call.Fun).Underlying().(*types.Signature)
	if !ok || !s.info.Types[call.Fun].IsValue() {
		return
	}
	var callee types.Object
	if _, indexed := ast.Unparen(call.Fun).(*ast.IndexExpr); !indexed || s.generic(call.Fun) {
		callee = s.info.Uses[nameIn(call.Fun)]
	}
	function, named := callee.(*types.Func)
	variable, _ := callee.(*types.Var)
	_, literal := ast.Unparen(call.Fun).(*ast.FuncLit)
	switch {
	case named && direct:
		d.calls = append(d.calls, function.Origin())
		d.starts = d.starts || qualified(function) == "sync.WaitGroup.Go"
	case variable != nil && !variable.IsField() && isLocal(variable):
		if direct {
			d.calls = append(d.calls, variable)
		}
	case !named && !literal && !isInert(s.typeOf(call.Fun), false):
		d.signatures = append(d.signatures, signature)
	}
	if named && function.Pkg() != s.pkg || named && function.Exported() && isAbstract(function) || !named && !literal {
		s.noteHanded(d, call, signature, function)
	}
	for i, argument := range call.Args {
		wanted, _ := parameterFor(signature, i).Underlying().(*types.Interface)
		if named && function.Pkg() != s.pkg || wanted != nil && wanted.Empty() {
			s.noteFields(d, s.typeOf(argument), map[types.Type]bool{})
		}
	}
}

// parameterFor returns the type that a call's i-th argument is passed as.
func parameterFor(signature *types.Signature, i int) types.Type {
	last := signature.Params().Len() - 1
	if last < 0 {
		return types.Typ[types.Invalid]
	}
	parameter := signature.Params().At(min(i, last)).Type()
	if list, ok := parameter.(*types.Slice); ok && signature.Variadic() && i >= last {
		return list.Elem()
	}
	return parameter
}

// noteHanded notes the arguments of a call that may land in a library. function is nil for a function value.
func (s *source) noteHanded(d *deeds, call *ast.CallExpr, signature *types.Signature, function *types.Func) {
	isLibrary := function != nil && function.Pkg() != s.pkg
	for i, argument := range call.Args {
		given := []types.Type{s.typeOf(argument)}
		if results, ok := given[0].(*types.Tuple); ok {
			given = nil
			for result := range results.Variables() {
				given = append(given, result.Type())
			}
		}
		for j, t := range given {
			parameter := parameterFor(signature, i+j)
			as, _ := parameter.Underlying().(*types.Interface)
			_, isFunction := t.Underlying().(*types.Signature)
			switch {
			case s.isNil(argument), s.isAccountedFor(argument) && (as == nil || !isFunction):
			case !isLibrary && (as == nil || typeName(parameter).importPath == s.pkg.Path()):
			case isLibrary && function.Pkg() != nil && !callsWhatItHolds(function.Pkg().Path()) && function.Pkg().Path() != "testing" && !isFunction:
			default:
				d.handed = append(d.handed, handing{t, as})
			}
		}
	}
}

// isAccountedFor reports whether an argument's own deeds have all that a library may call through it.
// That holds for a function whose code is plain to see, and for an attribute that package slog has just made.
func (s *source) isAccountedFor(argument ast.Expr) bool {
	switch argument := ast.Unparen(argument).(type) {
	case *ast.FuncLit:
		return true
	case *ast.CallExpr:
		name, receiver := s.libraryFunction(s.info.Uses[nameIn(argument.Fun)])
		return name.importPath == "log/slog" && receiver == "" && typeName(s.typeOf(argument)).name == "Attr"
	case *ast.Ident, *ast.SelectorExpr:
		used := s.info.Uses[nameIn(argument)]
		v, isVariable := used.(*types.Var)
		_, isFunction := used.(*types.Func)
		return isFunction || isVariable && s.overview().literals[v] != nil
	}
	return false
}
