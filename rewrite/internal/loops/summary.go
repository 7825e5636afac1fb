package loops

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// effects are the part of a [summary] that a [footprint] accumulates.
type effects struct {
	fields  map[string]bool // the names of the package's fields that are used
	doubts  map[string]bool // the functions and variables of other packages whose effects are not known
	refusal string          // the first reason why no checkpoint can stand for the code
	logs    string          // a function by which it writes to the default logger
	reads   []string        // the standard packages whose settings it depends on
	// inspected are the types of the values that a library may look into by reflection. In a large package each
	// leads to most fields, so they are followed once for a loop, and not for each call.
	inspected []types.Type

	deepMessages bool // it sends or receives values that refer to memory
	prints       bool // it writes to a standard stream or the default logger
	shares       bool // it may take values from other goroutines with no message
}

func newEffects() effects { return effects{fields: map[string]bool{}, doubts: map[string]bool{}} }

func (e *effects) merge(other effects) {
	maps.Copy(e.fields, other.fields)
	maps.Copy(e.doubts, other.doubts)
	e.reads, e.inspected = append(e.reads, other.reads...), append(e.inspected, other.inspected...)
	e.deepMessages, e.prints, e.shares = e.deepMessages || other.deepMessages, e.prints || other.prints, e.shares || other.shares
	e.refusal, e.logs = cmp.Or(e.refusal, other.refusal), cmp.Or(e.logs, other.logs)
}

// A summary is what a function, a literal or a loop does itself, with the function literals in it.
type summary struct {
	effects
	variables         map[*types.Var]bool // that it uses, and whether it may assign them
	functions         []*types.Func       // of the package, that it refers to
	functionVariables []*types.Var        // local ones that it uses
	methods           []*types.Func       // of interfaces, that it may call
	signatures        []types.Type        // of other function values that it may call
	calls             []types.Object      // the functions and local variables that it calls outside literals
	passed            []libraryArgument
	otherTypes        []types.Type // with methods, that it has values of and that the package does not declare
	literals          []ast.Node   // from elsewhere, that it may call

	usesChannel, starts bool // a channel operation, and a go statement, outside literals
	callsTypeArgument   bool // it calls a method of a type parameter
}

func newSummary() *summary {
	return &summary{effects: newEffects(), variables: map[*types.Var]bool{}}
}

// isEmpty reports whether s has none of what a [resolver] can find.
func (s *summary) isEmpty() bool {
	return len(s.fields)+len(s.functions)+len(s.methods)+len(s.passed)+len(s.literals)+len(s.doubts)+len(s.reads)+len(s.inspected) == 0 &&
		s.refusal == "" && !s.deepMessages && !s.prints && !s.shares
}

// summaryOf summarizes a function's body, a literal, or a loop. Of a loop it leaves out what runs once, before the first iteration.
func (a *Analysis) summaryOf(code ast.Node) *summary {
	s := a.summaries[code]
	if s != nil {
		return s
	}
	s = newSummary()
	a.summaries[code] = s
	var once ast.Node
	switch loop := code.(type) {
	case *ast.ForStmt:
		once = loop.Init
	case *ast.RangeStmt:
		if !a.yieldsReferences(loop) {
			once = loop.X
		} else if a.variableAtRoot(loop.X) == nil {
			s.refuse("it ranges over references that no variable holds")
		}
	}
	a.Walk(code, nil, func(node ast.Node, stack []ast.Node) bool {
		if node == once {
			return false
		}
		direct := !slices.ContainsFunc(stack[min(2, len(stack)):], func(above ast.Node) bool { _, ok := above.(*ast.FuncLit); return ok })
		a.noteNode(s, node, stack, direct)
		return true
	})
	return s
}

// yieldsReferences reports whether the iterations of a loop reach memory through the slice or array that it ranges over.
func (a *Analysis) yieldsReferences(loop *ast.RangeStmt) bool {
	return loop.Value != nil && !typed.IsBlank(loop.Value) && !isFlat(a.TypeOf(loop.Value))
}

// variableAtRoot returns v for v, v.f[1:] and their like, or nil.
func (a *Analysis) variableAtRoot(expr ast.Expr) *types.Var {
	switch path := ast.Unparen(expr).(type) {
	case *ast.SelectorExpr:
		if a.Info.Selections[path] != nil {
			return a.variableAtRoot(path.X)
		}
	case *ast.IndexExpr:
		return a.variableAtRoot(path.X)
	case *ast.SliceExpr:
		return a.variableAtRoot(path.X)
	case *ast.StarExpr:
		return a.variableAtRoot(path.X)
	}
	return a.variableOf(expr)
}

// noteNode adds to s what node itself does. direct says that it lies in no function literal of the code.
func (a *Analysis) noteNode(s *summary, node ast.Node, stack []ast.Node, direct bool) {
	for _, target := range a.changedBy(node) {
		if v := a.variableOf(target); v != nil && v.Pkg() == a.Types && !typed.IsCoverCounter(v) {
			s.variables[v] = true
		} else if v != nil && v.Pkg() != a.Types {
			s.refuse("it changes " + v.Pkg().Name() + "." + v.Name())
		}
	}
	for _, target := range typed.Assigned(node) {
		if v := a.variableAtRoot(target); v != nil && v.Pkg() != a.Types {
			s.refuse("it changes " + v.Pkg().Name() + "." + v.Name())
		}
	}
	var channel ast.Expr
	switch node := node.(type) {
	case *ast.Ident:
		a.noteName(s, node, stack)
	case *ast.SelectorExpr:
		a.noteSelection(s, node)
	case *ast.CallExpr:
		a.noteCall(s, node, direct)
	case *ast.GoStmt:
		s.starts = s.starts || direct
	case *ast.SendStmt:
		channel = node.Chan
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			channel = node.X
		}
	case *ast.RangeStmt:
		if typed.Element(a.TypeOf(node.X)) != nil {
			channel = node.X
		} else if a.RangesOverFunction(node) {
			s.signatures = append(s.signatures, a.TypeOf(node.X))
		}
	}
	if channel != nil {
		message := typed.Element(a.TypeOf(channel))
		s.usesChannel, s.deepMessages = s.usesChannel || direct, s.deepMessages || message == nil || !isFlat(message)
	}
	if expr, ok := node.(ast.Expr); ok && a.Info.Types[expr].IsValue() {
		a.noteType(s, a.TypeOf(expr))
		if isWhole(expr, stack[len(stack)-1]) {
			a.noteFields(s.fields, a.TypeOf(expr), nil)
		}
	}
}

// noteType notes the type of a value if it may come to stand behind an interface, and the package does not declare it.
func (a *Analysis) noteType(s *summary, t types.Type) {
	t, _ = typed.Dereference(t)
	t = types.Unalias(t)
	_, isNamed := t.(*types.Named)
	_, isStruct := t.(*types.Struct)
	if (isNamed && typed.TypeName(t).Path != a.Types.Path() || isStruct) && !types.IsInterface(t) && !slices.Contains(s.otherTypes, t) {
		s.otherTypes = append(s.otherTypes, t)
	}
}

func (s *summary) refuse(reason string) { s.refusal = cmp.Or(s.refusal, reason) }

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
func (a *Analysis) noteFields(fields map[string]bool, t types.Type, behind map[types.Type]bool) {
	if behind[t] {
		return
	} else if behind != nil {
		behind[t] = true
	}
	switch shape := t.Underlying().(type) {
	case *types.Struct:
		for field := range shape.Fields() {
			if field.Pkg() == a.Types {
				fields[field.Name()] = true
				a.noteFields(fields, field.Type(), behind)
			}
		}
	case *types.Array:
		a.noteFields(fields, shape.Elem(), behind)
	case *types.Chan:
	case interface{ Elem() types.Type }:
		if behind != nil {
			a.noteFields(fields, shape.Elem(), behind)
		}
	}
}

func (a *Analysis) noteName(s *summary, name *ast.Ident, stack []ast.Node) {
	switch used := a.Info.Uses[name].(type) {
	case *types.Var:
		if used.IsField() || typed.IsCoverCounter(used) {
			return
		}
		if used.Pkg() != a.Types {
			// Even a read is a doubt: another loop may change the variable, and the indexing replay would not see that they share it.
			qualified := checkpoint.Qualify(used.Pkg().Path(), used.Name())
			if !isHarmless(qualified) && used.Type().String() != "error" {
				s.doubts[qualified] = true
			}
			s.prints = s.prints || a.isStandardStream(name)
			return
		}
		if _, known := s.variables[used]; !known {
			s.variables[used] = false
			if _, callable := used.Type().Underlying().(*types.Signature); callable && typed.IsLocal(used) && !isInert(used.Type(), false) {
				s.functionVariables = append(s.functionVariables, used)
			}
		}
	case *types.Func:
		a.noteFunction(s, used.Origin(), stack[len(stack)-1])
	case *types.PkgName:
		if path := used.Imported().Path(); path == "C" || path == "unsafe" {
			s.refuse("it uses package " + path)
		}
	}
}

func (a *Analysis) noteSelection(s *summary, selector *ast.SelectorExpr) {
	selection := a.Info.Selections[selector]
	if selection == nil {
		return
	}
	if selection.Kind() == types.FieldVal {
		a.notePath(s, selection.Recv(), selection.Index())
		return
	}
	a.notePath(s, selection.Recv(), typed.EmbeddedPath(selection))
	_, ofParameter := types.Unalias(selection.Recv()).(*types.TypeParam)
	s.callsTypeArgument = s.callsTypeArgument || ofParameter
}

// notePath notes the fields with the given indexes, each of which is in the one before, and the first in t.
func (a *Analysis) notePath(s *summary, t types.Type, path []int) {
	for _, index := range path {
		t, _ = typed.Dereference(t)
		if fields, ok := t.Underlying().(*types.Struct); ok {
			t = fields.Field(index).Type()
			if fields.Field(index).Pkg() == a.Types {
				s.fields[fields.Field(index).Name()] = true
			}
		}
	}
}

// noteCall notes the target of a call, and the arguments that a library may look into by reflection or may call.
func (a *Analysis) noteCall(s *summary, call *ast.CallExpr, direct bool) {
	signature, ok := a.TypeOf(call.Fun).Underlying().(*types.Signature)
	if !ok || !a.Info.Types[call.Fun].IsValue() {
		return
	}
	var callee types.Object
	if _, indexed := ast.Unparen(call.Fun).(*ast.IndexExpr); !indexed || a.Generic(call.Fun) {
		callee = a.Info.Uses[typed.NameIn(call.Fun)]
	}
	function, named := callee.(*types.Func)
	variable, _ := callee.(*types.Var)
	_, literal := ast.Unparen(call.Fun).(*ast.FuncLit)
	switch {
	case named && direct:
		s.calls = append(s.calls, function.Origin())
		s.starts = s.starts || qualified(function) == "sync.WaitGroup.Go"
	case variable != nil && !variable.IsField() && typed.IsLocal(variable):
		if direct {
			s.calls = append(s.calls, variable)
		}
	case !named && !literal && !isInert(a.TypeOf(call.Fun), false):
		s.signatures = append(s.signatures, signature)
	}
	if named && function.Pkg() != a.Types || named && function.Exported() && typed.IsAbstract(function) || !named && !literal {
		a.notePassed(s, call, signature, function)
	}
	for i, argument := range call.Args {
		wanted, _ := typed.ParameterFor(signature, i).Underlying().(*types.Interface)
		if named && function.Pkg() != a.Types || wanted != nil && wanted.Empty() {
			s.inspected = append(s.inspected, a.TypeOf(argument))
		}
	}
}

// notePassed notes the arguments of a call that may land in a library. function is nil for a function value.
func (a *Analysis) notePassed(s *summary, call *ast.CallExpr, signature *types.Signature, function *types.Func) {
	isLibrary := function != nil && function.Pkg() != a.Types
	for i, argument := range call.Args {
		given := []types.Type{a.TypeOf(argument)}
		if results, ok := given[0].(*types.Tuple); ok {
			given = nil
			for result := range results.Variables() {
				given = append(given, result.Type())
			}
		}
		for j, t := range given {
			parameter := typed.ParameterFor(signature, i+j)
			as, _ := parameter.Underlying().(*types.Interface)
			_, isFunction := t.Underlying().(*types.Signature)
			switch {
			case a.IsNil(argument), a.isSummarized(argument) && (as == nil || !isFunction):
			case !isLibrary && (as == nil || typed.TypeName(parameter).Path == a.Types.Path()):
			case isLibrary && function.Pkg() != nil && !callsWhatItHolds(function.Pkg().Path()) && function.Pkg().Path() != "testing" && !isFunction:
			default:
				s.passed = append(s.passed, libraryArgument{t, as})
			}
		}
	}
}

// isSummarized reports whether an argument's own summary has all that a library may call through it.
// That holds for a function whose code is plain to see, and for an attribute that package slog has just made.
func (a *Analysis) isSummarized(argument ast.Expr) bool {
	switch argument := ast.Unparen(argument).(type) {
	case *ast.FuncLit:
		return true
	case *ast.CallExpr:
		name, receiver := a.LibraryFunction(a.Info.Uses[typed.NameIn(argument.Fun)])
		return name.Path == "log/slog" && receiver == "" && typed.TypeName(a.TypeOf(argument)).Name == "Attr"
	case *ast.Ident, *ast.SelectorExpr:
		used := a.Info.Uses[typed.NameIn(argument)]
		v, isVariable := used.(*types.Var)
		_, isFunction := used.(*types.Func)
		return isFunction || isVariable && a.facts.literals[v] != nil
	}
	return false
}
