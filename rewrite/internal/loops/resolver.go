package loops

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// This file finds the code that a loop may run without naming it: behind its interfaces and function values,
// and what a library calls back. Like class hierarchy analysis it takes every target whose type fits, but only
// those that the loop's package knows. The replay that indexes a run checks that the values which the loop
// really holds or receives are among those that were followed here.

// A libraryArgument is the type of a value that a library is given.
type libraryArgument struct {
	t types.Type
	// as is the interface that the library takes it as, or nil if the library knows its type.
	as *types.Interface
}

// The standard library looks for more methods than its parameters ask for.
const (
	// describingMethods are looked for in a value that is taken as any or as an error, and in its parts.
	describingMethods = `String GoString Format Error Unwrap Is As Timeout Scan LogValue IsZero AppendText AppendBinary
		MarshalText UnmarshalText MarshalBinary UnmarshalBinary MarshalJSON UnmarshalJSON MarshalJSONTo UnmarshalJSONFrom
		MarshalXML UnmarshalXML MarshalXMLAttr UnmarshalXMLAttr GobEncode GobDecode`
	// streamMethods are looked for in a reader, a writer or a file system, and sourceMethods in a source of random numbers.
	streamMethods = `Read Write WriteString WriteByte WriteRune ReadByte UnreadByte ReadRune UnreadRune ReadAt WriteAt WriteTo ReadFrom
		Seek Close Flush Open Stat ReadDir ReadFile ReadLink Lstat Glob Sub`
	sourceMethods = "Uint64"
)

// A resolver pairs each call whose target is open with each type that may be its receiver, until no pair adds anything.
type resolver struct {
	*finder
	// found gathers what the matches do, until it is taken.
	found *summary

	candidates []types.Type
	open       []openCall
	seen       map[any]bool

	followed map[string]bool // the package's types that have been matched
	dynamic  bool            // some call's target is not known from the source
	generic  bool            // or depends on a type argument
}

// An openCall is a call of an interface's method, or else a value in an interface that a library is given.
type openCall struct {
	of     *types.Interface
	method *types.Func
	as     *types.Interface
	tried  int // how many of the candidates
}

func (f *finder) newResolver() *resolver {
	x := &resolver{finder: f, found: newSummary(), seen: map[any]bool{}, followed: map[string]bool{}}
	for _, declared := range f.facts.types {
		if f.sees(declared.file) {
			x.candidates = append(x.candidates, declared.t)
		}
	}
	return x
}

// invoked is the key by which a method is seen as the target of a call.
type invoked struct{ method *types.Func }

// isNew reports whether key comes for the first time.
func (x *resolver) isNew(key any) bool {
	known := x.seen[key]
	x.seen[key] = true
	return !known
}

// add takes in the types that d mentions, and its calls whose targets are open.
func (x *resolver) add(d *summary) {
	x.generic = x.generic || d.callsTypeArgument
	for _, t := range d.otherTypes {
		if x.isNew(t) {
			x.candidates = append(x.candidates, t)
		}
	}
	for _, method := range d.methods {
		if of, ok := method.Signature().Recv().Type().Underlying().(*types.Interface); ok && x.isNew(method) {
			x.open, x.dynamic = append(x.open, openCall{of: of, method: method}), x.dynamic || !isTransparent(of)
		}
	}
	for _, signature := range d.signatures {
		x.callValue(signature)
	}
	for _, h := range d.passed {
		x.pass(h.t, h.as)
	}
}

// take returns what has been found since it was last called, or nil if nothing more can be.
func (x *resolver) take() *summary {
	for i := 0; i < len(x.open); i++ { // it grows meanwhile
		for x.open[i].tried < len(x.candidates) {
			call := x.open[i]
			x.open[i].tried++
			x.match(call, x.candidates[call.tried])
		}
	}
	if x.found.isEmpty() {
		return nil
	}
	found := x.found
	x.found = newSummary()
	return found
}

func (x *resolver) match(call openCall, t types.Type) {
	if !mayImplement(t, call.of) || isResource(t) {
		return
	}
	if call.method == nil {
		x.pass(t, call.as)
	} else {
		x.invoke(t, call.method.Pkg(), call.method.Name())
	}
	if name := typed.TypeName(t); name.Path == x.Types.Path() && !x.followed[name.Name] {
		// The indexing replay will take this type for followed wherever it is, also inside a reader or a writer of the library's.
		x.followed[name.Name] = true
		x.invokeStream(t)
	}
}

// callValue follows the functions that a value of type t may be.
func (x *resolver) callValue(t types.Type) {
	if !x.isNew(libraryArgument{t: t}) {
		return
	}
	x.dynamic = true
	for _, value := range x.valuesLike(t) {
		if value.code != nil {
			x.found.literals = append(x.found.literals, value.code)
		} else {
			x.noteFunction(x.found, value.function, nil)
		}
	}
}

// pass follows what a library may call, given a value of type t.
func (x *resolver) pass(t types.Type, as *types.Interface) {
	t = types.Unalias(t)
	if _, isFunction := t.Underlying().(*types.Signature); isFunction && as == nil {
		x.callValue(t)
		return
	}
	_, isParameter := t.(*types.TypeParam)
	if isParameter && as == nil || !x.isNew(libraryArgument{t, as}) {
		return
	}
	if of, ok := t.Underlying().(*types.Interface); ok {
		if as == nil {
			as = of
		}
		x.open, x.dynamic, x.generic = append(x.open, openCall{of: of, as: as}), x.dynamic || !isTransparent(of), x.generic || isParameter
		return
	}
	if as != nil {
		x.invokeAll(t, as)
	}
	if as != nil && as.Empty() {
		x.noteFields(x.found, t, map[types.Type]bool{})
	} else {
		as = nil // the library does not look inside, except into its own types
	}
	switch shape := t.Underlying().(type) {
	case *types.Struct:
		x.passFields(t, shape, as)
	case *types.Map:
		x.pass(shape.Key(), as)
		x.pass(shape.Elem(), as)
	case *types.Chan:
	case interface{ Elem() types.Type }:
		x.pass(shape.Elem(), as)
	}
}

func (x *resolver) passFields(t types.Type, shape *types.Struct, as *types.Interface) {
	name := typed.TypeName(t)
	if name == (typed.Name{Path: "reflect", Name: "Value"}) || name == (typed.Name{Path: "log/slog", Name: "Value"}) {
		x.pass(anyInterface, anyInterface)
		return
	}
	for field := range shape.Fields() {
		switch {
		case as == nil && isPoolMaker(field):
			x.callPoolMakers(field.Type())
		case as != nil && (field.Exported() || field.Embedded()):
			x.pass(field.Type(), as)
		case as == nil && checkpoint.IsStandard(name.Path) && (field.Exported() || callsWhatItHolds(name.Path)):
			x.pass(field.Type(), nil)
		}
	}
}

// callPoolMakers is callValue for the New of a sync.Pool, whose type t would fit far more functions than can be there.
func (x *resolver) callPoolMakers(t types.Type) {
	x.dynamic = true
	for _, maker := range x.facts.poolMakers {
		if _, isLiteral := maker.code.(*ast.FuncLit); isLiteral && x.sees(maker.file) {
			x.found.literals = append(x.found.literals, maker.code)
		} else if x.sees(maker.file) {
			x.callValue(t)
		}
	}
}

var anyInterface = types.NewInterfaceType(nil, nil).Complete()

// callsWhatItHolds reports whether a standard package may call methods of the values that it is given or keeps.
func callsWhatItHolds(path string) bool {
	return !typed.Listed("cmp container/list container/ring context maps os slices sync sync/atomic testing time unique weak", path) && !strings.HasPrefix(path, "internal/")
}

// invokeAll calls the methods that a library may look for in a value that it takes as an interface.
func (x *resolver) invokeAll(t types.Type, as *types.Interface) {
	for method := range as.Methods() {
		x.invoke(t, method.Pkg(), method.Name())
	}
	if as.Empty() || isError(as) {
		x.invoke(t, nil, strings.Fields(describingMethods)...)
		return
	}
	x.invoke(t, nil, sourceMethods)
	x.invokeStream(t)
}

func (x *resolver) invokeStream(t types.Type) {
	if slices.ContainsFunc([]string{"Read", "Write", "Open"}, func(name string) bool { method, _ := typed.MethodOf(t, nil, name); return method != nil }) {
		x.invoke(t, nil, strings.Fields(streamMethods)...)
	}
}

// invoke calls those of the named methods that t has.
func (x *resolver) invoke(t types.Type, pkg *types.Package, names ...string) {
	for _, name := range names {
		method, fields := typed.MethodOf(t, pkg, name)
		if method == nil || x.isOfUnseenTest(method) || isResource(t) {
			continue
		}
		x.notePath(x.found, t, fields)
		if x.isNew(invoked{method}) {
			x.noteFunction(x.found, method, nil)
		}
	}
}

// isOfUnseenTest reports whether a test file declares a method, which must then not decide the output of a file that is no test.
func (x *resolver) isOfUnseenTest(method *types.Func) bool {
	declared, ok := x.facts.functions[method]
	return ok && declared.file.IsTest() && !x.file.IsTest()
}

// mayImplement compares only the names of methods, which are the same for every instance of a generic interface.
func mayImplement(t types.Type, wanted *types.Interface) bool {
	for method := range wanted.Methods() {
		if found, _ := typed.MethodOf(t, method.Pkg(), method.Name()); found == nil {
			return false
		}
	}
	return true
}

// isTransparent reports whether a replay may skip other packages' methods behind an interface: those of an error only
// describe it, and all that those of a context or a test do is in the trace.
func isTransparent(t *types.Interface) bool {
	for method := range t.Methods() {
		if method.Pkg() != nil && !typed.Listed("context reflect testing", method.Pkg().Path()) {
			return false
		}
	}
	return t.NumMethods() > 0
}

func isError(t *types.Interface) bool { return t.NumMethods() == 1 && t.Method(0).Name() == "Error" }

// valuesLike returns the functions that the package uses as values and that may have type t.
func (f *finder) valuesLike(t types.Type) (values []functionValue) {
	wanted, known := t.Underlying().(*types.Signature)
	for _, value := range f.facts.values {
		if !f.sees(value.file) || known && (wanted.Params().Len() != value.signature.Params().Len() || wanted.Results().Len() != value.signature.Results().Len()) {
			continue
		}
		if !known || types.Identical(wanted, value.signature) || mentionsTypeParameter(wanted) || mentionsTypeParameter(value.signature) {
			values = append(values, value)
		}
	}
	return values
}

func mentionsTypeParameter(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		return slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), mentionsTypeParameter)
	case *types.Map:
		return mentionsTypeParameter(t.Key()) || mentionsTypeParameter(t.Elem())
	case interface{ Elem() types.Type }:
		return mentionsTypeParameter(t.Elem())
	case *types.Signature:
		parts := slices.Concat(slices.Collect(t.Params().Variables()), slices.Collect(t.Results().Variables()))
		return slices.ContainsFunc(parts, func(v *types.Var) bool { return mentionsTypeParameter(v.Type()) })
	}
	return false
}
