package typed

import (
	"go/types"
	"strings"
)

// Element returns the element type of t if t is a channel type, or a type
// parameter that only channels of one element type satisfy. Otherwise it returns nil.
func Element(t types.Type) types.Type {
	for _, candidate := range TermsOf[*types.Chan](t) {
		for _, direction := range []types.ChanDir{types.SendOnly, types.RecvOnly} {
			if types.ConvertibleTo(t, types.NewChan(direction, candidate.Elem())) {
				return candidate.Elem()
			}
		}
	}
	return nil
}

// MapOf returns the underlying type of t if t is a map type, or a type parameter
// that only maps of one such type satisfy. Otherwise it returns nil.
func MapOf(t types.Type) *types.Map {
	for _, candidate := range TermsOf[*types.Map](t) {
		if types.ConvertibleTo(t, candidate) {
			return candidate
		}
	}
	return nil
}

// TermsOf returns the types of one kind that t is, or that its constraint mentions.
func TermsOf[Kind types.Type](t types.Type) []Kind {
	var terms []Kind
	switch t := t.Underlying().(type) {
	case Kind:
		terms = append(terms, t)
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			terms = append(terms, TermsOf[Kind](embedded)...)
		}
	case *types.Union:
		for term := range t.Terms() {
			terms = append(terms, TermsOf[Kind](term.Type())...)
		}
	}
	return terms
}

// Dereference returns what t points to and true, or else t and false.
func Dereference(t types.Type) (types.Type, bool) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem(), true
	}
	return t, false
}

// FieldType returns the type of the field of t to which path leads, or nil if that lies behind a pointer.
func FieldType(t types.Type, path []int) types.Type {
	for _, index := range path {
		fields, ok := t.Underlying().(*types.Struct)
		if !ok {
			return nil
		}
		t = fields.Field(index).Type()
	}
	return t
}

// EmbeddedPath returns the indexes of the fields through which a method is promoted.
func EmbeddedPath(method *types.Selection) []int { return method.Index()[:len(method.Index())-1] }

// A Name is that of something that a package declares.
type Name struct{ Path, Name string }

// TypeName returns the name of a defined type.
func TypeName(t types.Type) Name {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return Name{named.Obj().Pkg().Path(), named.Obj().Name()}
	}
	return Name{}
}

// LibraryFunction returns the name of a function that another package declares,
// and of its receiver's type if it is a method. A package's uses of its own
// functions are part of operations that its callers record.
func (p *Package) LibraryFunction(object types.Object) (name Name, receiver string) {
	function, ok := object.(*types.Func)
	if !ok || function.Pkg() == nil || function.Pkg() == p.Types {
		return Name{}, ""
	}
	if declared := function.Signature().Recv(); declared != nil {
		t, _ := Dereference(declared.Type())
		receiver = TypeName(t).Name
		if receiver == "" {
			return Name{}, ""
		}
	}
	return Name{function.Pkg().Path(), function.Name()}, receiver
}

// MethodOf returns a method of t or *t, and the indexes of the embedded fields that promote it.
func MethodOf(t types.Type, pkg *types.Package, name string) (*types.Func, []int) {
	found, path, _ := types.LookupFieldOrMethod(t, true, pkg, name)
	if method, ok := found.(*types.Func); ok {
		return method.Origin(), path[:len(path)-1]
	}
	return nil, nil
}

// IsAbstract reports whether function is a method of an interface.
func IsAbstract(function *types.Func) bool {
	receiver := function.Signature().Recv()
	return receiver != nil && types.IsInterface(receiver.Type())
}

// ParameterFor returns the type that a call's i-th argument is passed as.
func ParameterFor(signature *types.Signature, i int) types.Type {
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

// Listed reports whether name is one of the words in names.
func Listed(names, name string) bool {
	for word := range strings.FieldsSeq(names) {
		if word == name {
			return true
		}
	}
	return false
}
