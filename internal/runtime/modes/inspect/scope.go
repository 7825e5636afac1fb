package inspect

import (
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/protocol"
)

// A Scope is what the names in an expression mean. No expression runs any of the program's code.
type Scope struct {
	Stack   *Stack
	Frame   *Frame        // nil if there are no variables
	Message reflect.Value // what [protocol.MessageName] stands for, if it is valid
	// Channel finds a channel by a name that is no variable's, and Describe says which one p is. Both may be nil.
	Channel  func(name string) reflect.Value
	Describe func(p unsafe.Pointer) string
	// Unsettled says that other goroutines may run. Go would end the program if one wrote a map that is being read.
	Unsettled bool
}

// A problem is a panic that stands for an error of the user's.
type problem struct{ error }

func fail(format string, args ...any) { panic(problem{fmt.Errorf(format, args...)}) }

func must(v any, err error) any {
	if err != nil {
		fail("%w", err)
	}
	return v
}

// ErrOtherType is the error of an expression that asks an interface for what it does not hold.
var ErrOtherType = errors.New("it holds another type")

// guard runs f, and returns its problem. Memory from C or mmap may be gone, and a value may be torn.
func guard(f func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch r := recover().(type) {
		case nil:
		case problem:
			err = r.error
		default:
			err = fmt.Errorf("cannot work that out: %v", r)
		}
	}()
	f()
	return nil
}

// Print returns the value of n as Go source.
func (s *Scope) Print(n *eval.Node) (text string, err error) {
	err = guard(func() {
		e := s.newEvaluation()
		v := e.evaluate(n, nil)
		x, ok := e.goValue(v, nil)
		if !ok {
			fail("%.60s is too large, or cannot be read", describe(v))
		}
		text = s.format(x, long)
	})
	return text, err
}

// Format returns v as Go source, cut to about a line.
func (s *Scope) Format(v reflect.Value) (text string) {
	if err := guard(func() { text = s.format(v, short) }); err != nil {
		return "(" + err.Error() + ")"
	}
	return text
}

// Variables describes all that are in scope.
func (s *Scope) Variables() (list []protocol.Variable) {
	for _, name := range s.Frame.Names() {
		described := protocol.Variable{Name: name, Settable: s.Frame.Settable(name)}
		if err := guard(func() {
			v, _ := s.Frame.variable(name)
			described.Type, described.Value = TypeName(v.Type()), s.format(v, short)
		}); err != nil {
			described.Value = "(" + err.Error() + ")"
		}
		list = append(list, described)
	}
	return list
}

// ChannelIn returns the address of the channel that n is, or nil if it is none.
func (s *Scope) ChannelIn(n *eval.Node) (address unsafe.Pointer) {
	_ = guard(func() { // the caller has other names to try
		if x, _ := s.newEvaluation().evaluate(n, nil).(operand); x.dynamic().Kind() == reflect.Chan {
			address = x.dynamic().UnsafePointer()
		}
	})
	return address
}

// Holds works out a condition.
func (s *Scope) Holds(n *eval.Node) (holds bool, err error) {
	err = guard(func() { holds = must(s.newEvaluation().evaluator.Holds(n)).(bool) })
	return holds, err
}

// Value returns n as an addressable value of type t.
func (s *Scope) Value(n *eval.Node, t reflect.Type) (v reflect.Value, err error) {
	err = guard(func() { v = s.newEvaluation().valueOf(n, t) })
	return v, err
}

// Assignment checks target = value, and returns a function that carries it out.
func (s *Scope) Assignment(target, value *eval.Node) (assign func(), err error) {
	err = guard(func() {
		e := s.newEvaluation()
		if target.Form == eval.Index {
			if container, _ := e.evaluate(target.Args[0], nil).(operand); container.Kind() == reflect.Map {
				assign = e.entryAssignment(container, target.Args[1], value)
				return
			}
		}
		place, _ := e.evaluate(target, nil).(operand)
		if !place.assignable {
			fail("the left side is no variable, nor a part of one that can be assigned to")
		}
		assign = s.assignment(place.Value, e.valueOf(value, place.Type()))
	})
	return assign, err
}

func (s *Scope) assignment(place, value reflect.Value) func() {
	address := place.Addr().UnsafePointer()
	original := s.Frame.copyAt(address)
	if original == nil {
		return func() { place.Set(value) }
	}
	later, offset := change{value: value}, uintptr(address)-uintptr(original.start)
	switch {
	case original.name == "":
		later.depth = original.depth - offset
	case !s.Frame.Settable(original.name):
		fail("%s cannot be set at this operation. A variable can be unless it is not read again, the statement assigns it, "+
			"a function literal has copied it, it is an interface or a function, or the operation is in a return or in the header of an if, a for or a switch", original.name)
	default:
		later.name, later.offset, later.site = original.name, offset, s.Frame.site
	}
	return func() {
		place.Set(value)
		s.Stack.changes = append(s.Stack.changes, later)
	}
}

func (e *evaluation) entryAssignment(container operand, keyExpr, valueExpr *eval.Node) func() {
	container.checkMap()
	if container.IsNil() {
		fail("the map is nil")
	}
	key, value := e.valueOf(keyExpr, container.Type().Key()), e.valueOf(valueExpr, container.Type().Elem())
	container.MapIndex(key) // panics now if the key cannot be hashed
	original := e.Frame.copyAt(container.UnsafePointer())
	return func() {
		container.SetMapIndex(key, value)
		if original != nil {
			e.Stack.changes = append(e.Stack.changes, change{value: value, key: key, mapType: container.Type(), depth: original.depth})
		}
	}
}

// mayRead reports whether no other goroutine can be writing a map.
func (s *Scope) mayRead(m reflect.Value) bool {
	return !s.Unsettled || m.IsNil() || s.Frame.copyAt(m.UnsafePointer()) != nil
}
