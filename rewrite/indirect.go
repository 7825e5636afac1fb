package rewrite

import (
	"go/ast"
	"go/parser"
	"go/types"
	"slices"
	"strings"

	"github.com/dave/dst"
)

// A method of an interface or a type parameter may turn out to be a recorded one. So
//
//	clock.timer.Stop()
//
// becomes
//
//	ddgen.ViaTimerStop(site, clock.timer).Stop()
//
// if its name and signature are a recorded method's, and the runtime finds out whose it is.

// An indirectMethod is a row of [indirectMethods].
type indirectMethod struct {
	standIn   string
	signature *ast.FuncType
}

// indirectMethods has the signatures of the recorded methods, by name. In them a capital letter is a type
// argument of the stand-in: K and V stand for any, N for an atomic number, A for what any atomic variable
// holds, T for *testing.T and C for context.Context. Each also stands for a type parameter that may be that.
var indirectMethods = map[string][]indirectMethod{}

func init() {
	for row := range strings.Lines(`Lock Lock()
		Unlock Unlock()
		TryLock TryLock() bool
		RLock RLock()
		RUnlock RUnlock()
		TryRLock TryRLock() bool
		GroupAdd Add(int)
		GroupDone Done()
		Go Go(func())
		Wait Wait()
		Signal Signal()
		Broadcast Broadcast()
		Do Do(func())
		Get Get() V
		Put Put(V)
		MapLoad Load(K) (V, bool)
		MapStore Store(K, V)
		MapSwap Swap(K, V) (V, bool)
		MapLoadOrStore LoadOrStore(K, V) (V, bool)
		MapLoadAndDelete LoadAndDelete(K) (V, bool)
		MapCompareAndSwap CompareAndSwap(K, V, V) bool
		MapCompareAndDelete CompareAndDelete(K, V) bool
		MapDelete Delete(K)
		MapClear Clear()
		MapRange Range(func(K, V) bool)
		Load Load() A
		Store Store(A)
		Swap Swap(A) A
		CompareAndSwap CompareAndSwap(A, A) bool
		Add Add(N) N
		And And(N) N
		Or Or(N) N
		TimerStop Stop() bool
		TimerReset Reset(time.Duration) bool
		TickerStop Stop()
		TickerReset Reset(time.Duration)
		ContextDone Done() <-chan struct{}
		ContextErr Err() error
		Run Run(string, func(T)) bool
		Parallel Parallel()
		Context Context() C
		Send Send(reflect.Value)
		TrySend TrySend(reflect.Value) bool
		Recv Recv() (reflect.Value, bool)
		TryRecv TryRecv() (reflect.Value, bool)
		Close Close()
		Seq Seq() iter.Seq[reflect.Value]
		Seq2 Seq2() iter.Seq2[reflect.Value, reflect.Value]
		MapKeys MapKeys() []reflect.Value
		SetMapIndex SetMapIndex(reflect.Value, reflect.Value)
		Next Next() bool`) {
		standIn, method, _ := strings.Cut(strings.TrimSpace(row), " ")
		name, rest, _ := strings.Cut(method, "(")
		signature, _ := parser.ParseExpr("func(" + rest) // the table is constant, and its test goes through every row
		indirectMethods[name] = append(indirectMethods[name], indirectMethod{indirectPrefix + standIn, signature.(*ast.FuncType)})
	}
}

const indirectPrefix = "Via"

// indirectStandIn returns the stand-in for a method of an interface, and its type arguments, or "" if the method cannot be a recorded one.
func indirectStandIn(name string, signature *types.Signature) (standIn string, arguments []types.Type) {
	for _, row := range indirectMethods[name] {
		var m signatureMatch
		if m.fits(row.signature, signature) {
			return row.standIn, m.arguments
		}
	}
	return "", nil
}

// bindDeferred turns
//
//	defer Closer.Close(c)
//
// into
//
//	defer ddgen.ViaClose(site, (Closer)(c)).Close()
//
// since the program's own method may recover, which works only if defer calls it directly.
func (e *editor) bindDeferred(site *Site) dst.Node {
	called := e.current[site.around].(*dst.CallExpr)
	selector := e.current[site.Node].(*dst.SelectorExpr)
	receiver := call(&dst.ParenExpr{X: selector.X}, called.Args[0])
	selector.X, called.Args = e.standInFor(receiver, site), called.Args[1:]
	return nil
}

// mayRecover reports whether a method of that name is likely to call recover: one of this package does, or it is Close.
// The only recorded Close is a reflect.Value's, while any package's may be meant to be deferred.
func (s *source) mayRecover(method string) bool {
	for _, file := range s.files {
		for _, declaration := range file.syntax.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if !ok || function.Recv == nil || function.Name.Name != method {
				continue
			}
			for node := range ast.Preorder(function) {
				if called, ok := node.(*ast.CallExpr); ok && s.builtin(called) == "recover" {
					return true
				}
			}
		}
	}
	return method == "Close"
}

// isIndirectStandIn reports whether an earlier rewriting has made expr the stand-in for an interface.
func (s *source) isIndirectStandIn(expr ast.Expr) bool {
	called := s.runtimeCall(expr)
	if called == "Embedded" {
		called = nameIn(expr.(*ast.CallExpr).Args[1]).Name
	}
	return strings.HasPrefix(called, indirectPrefix)
}

// showsVariables reports whether the call of a method of an interface is likely enough to be an operation
// that it should pass the variables in scope.
func (site *Site) showsVariables() bool {
	method, isIndirect := strings.CutPrefix(site.standIn, indirectPrefix)
	return strings.HasSuffix(site.standIn, "Locker") || isIndirect && !listed("Close Next Seq Seq2 MapKeys SetMapIndex Context ContextDone ContextErr", method)
}

// A signatureMatch binds the letters of a row's signature, in the order in which they first appear.
type signatureMatch struct {
	letters   []string
	arguments []types.Type
}

func (m *signatureMatch) fits(pattern ast.Expr, t types.Type) bool {
	t = types.Unalias(t)
	switch pattern := pattern.(type) {
	case *ast.Ident:
		if predeclared := types.Universe.Lookup(pattern.Name); predeclared != nil {
			return types.Identical(predeclared.Type(), t)
		}
		return m.bind(pattern.Name, t)
	case *ast.FuncType:
		signature, ok := t.(*types.Signature)
		return ok && !signature.Variadic() && m.fitsAll(pattern.Params, signature.Params()) && m.fitsAll(pattern.Results, signature.Results())
	case *ast.ArrayType:
		slice, ok := t.(*types.Slice)
		return ok && m.fits(pattern.Elt, slice.Elem())
	case *ast.ChanType:
		return types.Identical(t, types.NewChan(types.RecvOnly, types.NewStruct(nil, nil)))
	}
	return types.TypeString(t, nil) == types.ExprString(pattern)
}

func (m *signatureMatch) fitsAll(patterns *ast.FieldList, variables *types.Tuple) bool {
	if patterns.NumFields() != variables.Len() {
		return false
	}
	for i := range variables.Len() {
		if !m.fits(patterns.List[i].Type, variables.At(i).Type()) {
			return false
		}
	}
	return true
}

func (m *signatureMatch) bind(letter string, t types.Type) bool {
	if i := slices.Index(m.letters, letter); i >= 0 {
		return types.Identical(m.arguments[i], t)
	}
	m.letters, m.arguments = append(m.letters, letter), append(m.arguments, t)
	if parameter, ok := t.(*types.TypeParam); ok {
		// Of the types that the letters stand for, only pointers have methods. A context is no type argument of the program's.
		return letter == "A" || letter == "T" || letter != "C" && parameter.Underlying().(*types.Interface).NumMethods() == 0
	}
	pointer, isPointer := t.(*types.Pointer)
	basic, isBasic := t.(*types.Basic)
	isAny := types.Identical(t, types.Universe.Lookup("any").Type())
	isNumber := isBasic && slices.Contains([]types.BasicKind{types.Int32, types.Int64, types.Uint32, types.Uint64, types.Uintptr}, basic.Kind())
	switch letter {
	case "N":
		return isNumber
	case "A":
		return isNumber || isAny || isPointer || isBasic && basic.Kind() == types.Bool
	case "T":
		return isPointer && typeName(pointer.Elem()) == libraryName{"testing", "T"}
	case "C":
		return typeName(t) == libraryName{"context", "Context"}
	}
	return isAny
}
