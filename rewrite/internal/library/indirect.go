package library

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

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
		indirectMethods[name] = append(indirectMethods[name], indirectMethod{IndirectPrefix + standIn, signature.(*ast.FuncType)})
	}
}

// IndirectPrefix begins the name of each stand-in that [Indirect] returns.
const IndirectPrefix = "Via"

// Indirect returns the stand-in for a method of an interface, and its type arguments, or "" if the method cannot be a recorded one.
func Indirect(name string, signature *types.Signature) (standIn string, arguments []types.Type) {
	for _, row := range indirectMethods[name] {
		var m signatureMatch
		if m.fits(row.signature, signature) {
			return row.standIn, m.arguments
		}
	}
	return "", nil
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
	if patterns == nil {
		return variables.Len() == 0
	}
	return slices.EqualFunc(patterns.List, slices.Collect(variables.Variables()), func(pattern *ast.Field, v *types.Var) bool {
		return m.fits(pattern.Type, v.Type())
	})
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
		return isPointer && typed.TypeName(pointer.Elem()) == typed.Name{Path: "testing", Name: "T"}
	case "C":
		return typed.TypeName(t) == typed.Name{Path: "context", Name: "Context"}
	}
	return isAny
}

// Locker returns the stand-in for a method of t, if t is an interface or a
// type parameter and the method may turn out to be a mutex's.
func Locker(t types.Type, method string) string {
	if !types.IsInterface(t) {
		return ""
	}
	has := func(name string, results ...*types.Var) bool {
		found, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
		return found != nil && types.Identical(found.Type(), types.NewSignatureType(nil, nil, nil, nil, types.NewTuple(results...), false))
	}
	succeeded := types.NewParam(token.NoPos, nil, "", types.Typ[types.Bool])
	for _, side := range []struct{ standIn, lock, unlock string }{{"Locker", "Lock", "Unlock"}, {"ReadLocker", "RLock", "RUnlock"}} {
		if (method == side.lock || method == side.unlock || method == "Try"+side.lock && has(method, succeeded)) && has(side.lock) && has(side.unlock) {
			return side.standIn
		}
	}
	return ""
}
