//go:build go1.24

package rt

import "reflect"

// CommaOK lets a receive fill a variable of a named boolean type, which no
// function result can: indexing the returned map at 0 gives value and an
// untyped ok.
func CommaOK[T any](value T, ok bool) map[int]T {
	if !ok {
		return nil
	}
	return map[int]T{0: value}
}

// ReflectValueType names [reflect.Value] in files that do not import reflect.
type ReflectValueType = reflect.Value

// Embedded returns the address of an embedded T that the caller has no name
// for. outer is a struct or a pointer to one, and path holds the indexes of the
// fields that lead from it to a T or a *T.
func Embedded[T any](outer any, path ...int) *T {
	field := reflect.ValueOf(outer)
	if field.Kind() != reflect.Pointer {
		addressable := reflect.New(field.Type())
		addressable.Elem().Set(field)
		field = addressable
	}
	for _, index := range path {
		if field.Kind() == reflect.Pointer {
			_ = *(*struct{})(field.UnsafePointer()) // nil panics as the selector would
			field = field.Elem()
		}
		field = field.Field(index)
	}
	if field.Kind() != reflect.Pointer {
		field = field.Addr()
	}
	return (*T)(field.UnsafePointer())
}

// Unbound stands in for a method expression, and uses only its type. The result
// gives its first argument to bind, and the others to the method value that
// bind returns.
func Unbound[F, Receiver any](expression F, bind func(Receiver) any) F {
	signature := reflect.TypeOf(expression)
	return reflect.MakeFunc(signature, func(arguments []reflect.Value) []reflect.Value {
		var receiver Receiver
		reflect.ValueOf(&receiver).Elem().Set(arguments[0])
		method := reflect.ValueOf(bind(receiver))
		if signature.IsVariadic() {
			return method.CallSlice(arguments[1:])
		}
		return method.Call(arguments[1:])
	}).Interface().(F)
}
