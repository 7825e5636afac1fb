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
	r := &resolver{finder: f, found: newSummary(), seen: map[any]bool{}, followed: map[string]bool{}}
	for _, declared := range f.facts.types {
		if f.sees(declared.file) {
			r.candidates = append(r.candidates, declared.t)
		}
	}
	return r
}

// invoked is the key by which a method is seen as the target of a call.
type invoked struct{ method *types.Func }

// isNew reports whether key comes for the first time.
func (r *resolver) isNew(key any) bool {
	known := r.seen[key]
	r.seen[key] = true
	return !known
}

// add takes in the types that s mentions, and its calls whose targets are open.
func (r *resolver) add(s *summary) {
	r.generic = r.generic || s.callsTypeArgument
	for _, t := range s.otherTypes {
		if r.isNew(t) {
			r.candidates = append(r.candidates, t)
		}
	}
	for _, method := range s.methods {
		if of, ok := method.Signature().Recv().Type().Underlying().(*types.Interface); ok && r.isNew(method) {
			r.open, r.dynamic = append(r.open, openCall{of: of, method: method}), r.dynamic || !isTransparent(of)
		}
	}
	for _, signature := range s.signatures {
		r.callValue(signature)
	}
	for _, argument := range s.passed {
		r.pass(argument.t, argument.as)
	}
}

// take returns what has been found since it was last called, or nil if nothing more can be.
func (r *resolver) take() *summary {
	for i := 0; i < len(r.open) && r.found.refusal == ""; i++ { // it grows meanwhile
		for r.open[i].tried < len(r.candidates) {
			call := r.open[i]
			r.open[i].tried++
			r.match(call, r.candidates[call.tried])
		}
	}
	if r.found.isEmpty() {
		return nil
	}
	found := r.found
	r.found = newSummary()
	return found
}

func (r *resolver) match(call openCall, t types.Type) {
	if !r.mayImplement(t, call.of) || isResource(t) {
		return
	}
	if call.method == nil {
		r.pass(t, call.as)
	} else {
		r.invoke(t, call.method.Pkg(), call.method.Name())
	}
	if name := typed.TypeName(t); name.Path == r.Types.Path() && !r.followed[name.Name] {
		// The indexing replay will take this type for followed wherever it is, also inside a reader or a writer of the library's.
		r.followed[name.Name] = true
		r.invokeStream(t)
	}
}

// callValue follows the functions that a value of type t may be.
func (r *resolver) callValue(t types.Type) {
	if !r.isNew(libraryArgument{t: t}) {
		return
	}
	r.dynamic = true
	for _, value := range r.valuesOfType(t) {
		switch {
		case !r.sees(value.file):
		case value.code != nil:
			r.found.literals = append(r.found.literals, value.code)
		default:
			r.noteFunction(r.found, value.function, nil)
		}
	}
}

// valuesOfType returns those of the package's function values that may have type t.
func (a *Analysis) valuesOfType(t types.Type) []functionValue {
	values, known := a.valuesByType.At(t).([]functionValue)
	if !known {
		for _, value := range a.facts.values {
			if value.mayHaveType(t) {
				values = append(values, value)
			}
		}
		a.valuesByType.Set(t, values)
	}
	return values
}

// pass follows what a library may call, given a value of type t.
func (r *resolver) pass(t types.Type, as *types.Interface) {
	t = types.Unalias(t)
	if _, isFunction := t.Underlying().(*types.Signature); isFunction && as == nil {
		r.callValue(t)
		return
	}
	_, isParameter := t.(*types.TypeParam)
	if isParameter && as == nil || !r.isNew(libraryArgument{t, as}) {
		return
	}
	if of, ok := t.Underlying().(*types.Interface); ok {
		if as == nil {
			as = of
		}
		r.open, r.dynamic, r.generic = append(r.open, openCall{of: of, as: as}), r.dynamic || !isTransparent(of), r.generic || isParameter
		return
	}
	if as != nil {
		r.invokeAll(t, as)
	}
	if as != nil && as.Empty() {
		r.found.inspected = append(r.found.inspected, t)
	} else {
		as = nil // the library does not look inside, except into its own types
	}
	switch shape := t.Underlying().(type) {
	case *types.Struct:
		r.passFields(t, shape, as)
	case *types.Map:
		r.pass(shape.Key(), as)
		r.pass(shape.Elem(), as)
	case *types.Chan:
	case interface{ Elem() types.Type }:
		r.pass(shape.Elem(), as)
	}
}

func (r *resolver) passFields(t types.Type, shape *types.Struct, as *types.Interface) {
	name := typed.TypeName(t)
	if name == (typed.Name{Path: "reflect", Name: "Value"}) || name == (typed.Name{Path: "log/slog", Name: "Value"}) {
		r.pass(anyInterface, anyInterface)
		return
	}
	for field := range shape.Fields() {
		switch {
		case as == nil && isPoolMaker(field):
			r.callPoolMakers(field.Type())
		case as != nil && (field.Exported() || field.Embedded()):
			r.pass(field.Type(), as)
		case as == nil && checkpoint.IsStandard(name.Path) && (field.Exported() || callsWhatItHolds(name.Path)):
			r.pass(field.Type(), nil)
		}
	}
}

// callPoolMakers is callValue for the New of a sync.Pool, whose type t would fit far more functions than can be there.
func (r *resolver) callPoolMakers(t types.Type) {
	r.dynamic = true
	for _, maker := range r.facts.poolMakers {
		if _, isLiteral := maker.code.(*ast.FuncLit); isLiteral && r.sees(maker.file) {
			r.found.literals = append(r.found.literals, maker.code)
		} else if r.sees(maker.file) {
			r.callValue(t)
		}
	}
}

var anyInterface = types.NewInterfaceType(nil, nil).Complete()

// callsWhatItHolds reports whether a standard package may call methods of the values that it is given or keeps.
func callsWhatItHolds(path string) bool {
	return !typed.Listed("cmp container/list container/ring context maps os slices sync sync/atomic testing time unique weak", path) && !strings.HasPrefix(path, "internal/")
}

// invokeAll calls the methods that a library may look for in a value that it takes as an interface.
func (r *resolver) invokeAll(t types.Type, as *types.Interface) {
	for method := range as.Methods() {
		r.invoke(t, method.Pkg(), method.Name())
	}
	if as.Empty() || isError(as) {
		r.invoke(t, nil, strings.Fields(describingMethods)...)
		return
	}
	r.invoke(t, nil, sourceMethods)
	r.invokeStream(t)
}

func (r *resolver) invokeStream(t types.Type) {
	if slices.ContainsFunc([]string{"Read", "Write", "Open"}, func(name string) bool { method, _ := typed.MethodOf(t, nil, name); return method != nil }) {
		r.invoke(t, nil, strings.Fields(streamMethods)...)
	}
}

// invoke calls those of the named methods that t has.
func (r *resolver) invoke(t types.Type, pkg *types.Package, names ...string) {
	for _, name := range names {
		method, fields := typed.MethodOf(t, pkg, name)
		if method == nil || r.isOfUnseenTest(method) || isResource(t) {
			continue
		}
		r.notePath(r.found, t, fields)
		if r.isNew(invoked{method}) {
			r.noteFunction(r.found, method, nil)
		}
	}
}

// isOfUnseenTest reports whether a test file declares a method, which must then not decide the output of a file that is no test.
func (r *resolver) isOfUnseenTest(method *types.Func) bool {
	declared, ok := r.facts.functions[method]
	return ok && declared.file.IsTest() && !r.file.IsTest()
}

// mayImplement compares only the names of methods, which are the same for every instance of a generic interface.
func (a *Analysis) mayImplement(t types.Type, wanted *types.Interface) bool {
	if wanted.NumMethods() == 0 {
		return true
	}
	pair := libraryArgument{t, wanted}
	fits, known := a.implements[pair]
	if !known {
		fits = !slices.ContainsFunc(slices.Collect(wanted.Methods()), func(method *types.Func) bool {
			found, _ := typed.MethodOf(t, method.Pkg(), method.Name())
			return found == nil
		})
		a.implements[pair] = fits
	}
	return fits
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

// mayHaveType reports whether the function may be a value of type t.
func (v functionValue) mayHaveType(t types.Type) bool {
	wanted, known := t.Underlying().(*types.Signature)
	if !known || types.Identical(wanted, v.signature) {
		return true
	}
	return wanted.Params().Len() == v.signature.Params().Len() && wanted.Results().Len() == v.signature.Results().Len() &&
		(mentionsTypeParameter(wanted) || mentionsTypeParameter(v.signature))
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
