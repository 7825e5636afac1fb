package rt

import (
	"reflect"
	"strings"
	"sync/atomic"

	"github.com/ddgen/ddgen/internal/runtime/ops/tests"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
	"github.com/ddgen/ddgen/internal/runtime/promotion"
)

// ValueMethods stands in for v as the receiver of Method and MethodByName.
// A method that is a recorded one is then recorded however it is called.
func ValueMethods(s Site, v reflect.Value) valueMethods { return valueMethods{s, v} }

type valueMethods struct {
	site  Site
	value reflect.Value
}

func (v valueMethods) Method(i int) reflect.Value {
	real := v.value.Method(i) // first, as it has the panic for a wrong index
	return v.recorded(real, v.value.Type().Method(i).Name)
}

func (v valueMethods) MethodByName(name string) reflect.Value {
	return v.recorded(v.value.MethodByName(name), name)
}

func (v valueMethods) recorded(real reflect.Value, name string) reflect.Value {
	method := promotion.Named(name)
	if method == nil || !real.IsValid() || !real.CanInterface() || !method.MayPromote(v.value.Type()) || !method.MayReach(v.value.Interface()) {
		return real
	}
	return reflect.MakeFunc(real.Type(), func(arguments []reflect.Value) []reflect.Value {
		return callRecorded(v.site, v.value, name, arguments)
	})
}

// TypeMethods is [ValueMethods] for a type, whose methods take their receiver as an argument.
func TypeMethods(s Site, t reflect.Type) typeMethods {
	if t == nil {
		_ = t.Method // panics, as the selector would
	}
	return typeMethods{s, t}
}

type typeMethods struct {
	site Site
	real reflect.Type
}

func (t typeMethods) Method(i int) reflect.Method { return t.recorded(t.real.Method(i)) }

func (t typeMethods) MethodByName(name string) (reflect.Method, bool) {
	m, found := t.real.MethodByName(name)
	return t.recorded(m), found
}

func (t typeMethods) recorded(m reflect.Method) reflect.Method {
	method, name := promotion.Named(m.Name), m.Name
	if method != nil && m.Func.IsValid() && method.MayPromote(t.real) {
		m.Func = reflect.MakeFunc(m.Type, func(arguments []reflect.Value) []reflect.Value {
			return callRecorded(t.site, arguments[0], name, arguments[1:])
		})
	}
	return m
}

// callRecorded calls a method of v, through the stand-in of the value that it reaches if there is one.
func callRecorded(s Site, v reflect.Value, name string, arguments []reflect.Value) []reflect.Value {
	receiver := promotion.Named(name).Receiver(v.Interface())
	real := v.MethodByName(name)
	t, isTest := receiver.(tests.T)
	switch {
	case receiver == nil:
	case isTest && name == "Run":
		passed := testing[tests.T]{s, reflectedTest{t, real}}.Run(arguments[0].String(), func(t tests.T) {
			arguments[1].Call([]reflect.Value{reflect.ValueOf(t)})
		})
		return []reflect.Value{reflect.ValueOf(passed)}
	case isTest && name == "Context":
		results := real.Call(nil)
		tests.Context(s, t, results[0].Interface().(timing.Context))
		return results
	case strings.HasPrefix(reflect.TypeOf(receiver).String(), "*atomic.Pointer["):
		return callAtomicPointer(s, reflect.ValueOf(receiver), name, arguments)
	default:
		if standIn := reflect.ValueOf(standInFor(s, receiver)); standIn.IsValid() && standIn.MethodByName(name).IsValid() {
			real = standIn.MethodByName(name)
		}
	}
	return callWith(real, arguments)
}

// A reflectedTest is a test whose Run takes a function of a type that rt cannot name.
type reflectedTest struct {
	tests.T
	run reflect.Value
}

func (t reflectedTest) Run(name string, f func(tests.T)) bool {
	body := reflect.MakeFunc(t.run.Type().In(1), func(arguments []reflect.Value) []reflect.Value {
		f(arguments[0].Interface().(tests.T))
		return nil
	})
	return t.run.Call([]reflect.Value{reflect.ValueOf(name), body})[0].Bool()
}

// callAtomicPointer calls a method of the atomic.Pointer at p. Every such type is one word that
// holds an address, so the stand-in of any one of them does for all.
func callAtomicPointer(s Site, p reflect.Value, name string, arguments []reflect.Value) []reflect.Value {
	for i, argument := range arguments {
		arguments[i] = reflect.ValueOf((*struct{})(argument.UnsafePointer()))
	}
	standIn := AtomicPointer(s, (*atomic.Pointer[struct{}])(p.UnsafePointer()))
	results := reflect.ValueOf(standIn).MethodByName(name).Call(arguments)
	if len(results) > 0 && results[0].Kind() == reflect.Pointer {
		results[0] = reflect.NewAt(p.MethodByName(name).Type().Out(0).Elem(), results[0].UnsafePointer())
	}
	return results
}
