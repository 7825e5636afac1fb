//go:build go1.24

package rt

import (
	"io"
	"reflect"

	"github.com/ddgen/ddgen/internal/runtime/ops/maporder"
)

// CommaOK lets a receive fill a variable of a named boolean type, which no
// function result can: indexing the returned map at 0 gives value and an
// untyped ok.
func CommaOK[T any](value T, ok bool) map[int]T {
	if !ok {
		return nil
	}
	return map[int]T{0: value}
}

// Embedded returns the stand-in for an embedded receiver that the caller has no
// name for. outer is a struct or a pointer to one, and path holds the indexes of
// the fields that lead from it to the receiver.
func Embedded[Receiver, StandIn any](s Site, standIn func(Site, Receiver) StandIn, outer any, path ...int) StandIn {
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
	field = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()) // lifts the ban on unexported fields
	if field.Elem().Kind() == reflect.Pointer || field.Elem().Kind() == reflect.Interface {
		field = field.Elem()
	}
	switch value := field.Interface().(type) {
	case Receiver:
		return standIn(s, value)
	case *Receiver:
		return standIn(s, *value)
	}
	var nilInterface Receiver
	return standIn(s, nilInterface)
}

// Unbound stands in for a method expression, and uses only its type. The result
// gives its first argument to bind, and the others to the method value that
// bind returns.
func Unbound[F, Receiver any](expression F, bind func(Receiver) any) F {
	return reflect.MakeFunc(reflect.TypeOf(expression), func(arguments []reflect.Value) []reflect.Value {
		var receiver Receiver
		reflect.ValueOf(&receiver).Elem().Set(arguments[0])
		return callWith(reflect.ValueOf(bind(receiver)), arguments[1:])
	}).Interface().(F)
}

// WithVariables returns entries and zero values, from which a loop can declare its variables.
func WithVariables[K comparable, V any](entries maporder.Iterator[K, V]) (_ maporder.Iterator[K, V], key K, value V) {
	return entries, key, value
}

// KeyAfter is [Key] for a key that is read after value is computed. It returns value.
func KeyAfter[V, K any](s Site, value V, key K) V {
	Key(s, key)
	return value
}

// KeyAt is [Key] for a key that the caller reads later, through the result.
func KeyAt[K any](s Site, key *K) *K {
	Key(s, *key)
	return key
}

// Consumer stands in for a function that reads its [io.Reader] arguments, and passes them through [Stdin].
func Consumer[F any](s Site, function F) F {
	real := reflect.ValueOf(function)
	return reflect.MakeFunc(real.Type(), func(arguments []reflect.Value) []reflect.Value {
		for i, argument := range arguments {
			switch argument.Type() {
			case reflect.TypeFor[io.Reader]():
				reader, _ := argument.Interface().(io.Reader)
				reader = Stdin(s, reader)
				arguments[i] = reflect.ValueOf(&reader).Elem()
			case reflect.TypeFor[[]io.Reader]():
				var readers []io.Reader
				for _, reader := range argument.Interface().([]io.Reader) {
					readers = append(readers, Stdin(s, reader))
				}
				arguments[i] = reflect.ValueOf(readers)
			}
		}
		return callWith(real, arguments)
	}).Interface().(F)
}

// callWith calls function with arguments as [reflect.MakeFunc] provides them.
func callWith(function reflect.Value, arguments []reflect.Value) []reflect.Value {
	if function.Type().IsVariadic() {
		return function.CallSlice(arguments)
	}
	return function.Call(arguments)
}
