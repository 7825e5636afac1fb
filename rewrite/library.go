package rewrite

import (
	"go/types"
	"slices"
)

// wrappedFunctions maps the library functions that are recorded to their
// wrappers in rt. A wrapper takes a site and the function, and returns a
// function of the same type. The function must not be generic: passing it to the
// wrapper would cut it off from the arguments that instantiate it.
var wrappedFunctions = map[libraryName]string{
	{"reflect", "Select"}:   "ReflectSelect",
	{"reflect", "MakeChan"}: "ReflectMakeChan",
}

// wrappedTypes lists the library types that have recorded methods.
var wrappedTypes = map[libraryName]wrappedType{
	{"reflect", "Value"}: {
		wrapper: "Reflected",
		alias:   "ReflectValueType",
		methods: []string{"Send", "Recv", "TrySend", "TryRecv", "Close", "Seq"},
	},
}

type libraryName struct{ importPath, name string }

type wrappedType struct {
	// wrapper is the function of rt that takes a site and the receiver, and
	// returns something with the same methods.
	wrapper string
	// pointer is whether wrapper takes the receiver's address. It suits types
	// whose methods have pointer receivers.
	pointer bool
	// alias is rt's name for the type, if it has one. It is needed only to reach
	// an embedded field that has no name.
	alias   string
	methods []string
}

// functionWrapper returns the wrapper of object, or "" if it is not a recorded function.
func functionWrapper(object types.Object) string {
	function, ok := object.(*types.Func)
	if !ok || function.Pkg() == nil || function.Signature().Recv() != nil {
		return ""
	}
	return wrappedFunctions[libraryName{function.Pkg().Path(), function.Name()}]
}

// methodWrapper returns the row of the type that declares method, if the method is recorded.
func methodWrapper(method *types.Func) (wrappedType, bool) {
	receiver, _ := dereference(method.Signature().Recv().Type())
	named, ok := types.Unalias(receiver).(*types.Named)
	if !ok || method.Pkg() == nil {
		return wrappedType{}, false
	}
	row := wrappedTypes[libraryName{method.Pkg().Path(), named.Obj().Name()}]
	return row, slices.Contains(row.methods, method.Name())
}
