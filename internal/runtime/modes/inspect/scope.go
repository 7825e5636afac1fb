package inspect

import (
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"strings"
	"unsafe"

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

// Print returns the value of e as Go source.
func (s *Scope) Print(e *protocol.Expr) (text string, err error) {
	err = guard(func() { text = s.format(s.evaluate(e, nil).Value, long) })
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
			described.Type, described.Value = TypeName(v.Type()), s.format(v.Value, short)
		}); err != nil {
			described.Value = "(" + err.Error() + ")"
		}
		list = append(list, described)
	}
	return list
}

// ChannelIn returns the address of the channel that e is, or nil if it is none.
func (s *Scope) ChannelIn(e *protocol.Expr) (address unsafe.Pointer) {
	_ = guard(func() { // the caller has other names to try
		if x := dynamic(s.evaluate(e, nil)); x.Kind() == reflect.Chan {
			address = x.UnsafePointer()
		}
	})
	return address
}

// Holds works out a condition.
func (s *Scope) Holds(e *protocol.Expr) (holds bool, err error) {
	err = guard(func() { holds = s.truth(e) })
	return holds, err
}

// Value returns e as an addressable value of type t.
func (s *Scope) Value(e *protocol.Expr, t reflect.Type) (v reflect.Value, err error) {
	err = guard(func() { v = s.valueOf(e, t) })
	return v, err
}

// Assignment checks target = value, and returns a function that carries it out.
func (s *Scope) Assignment(target, value *protocol.Expr) (assign func(), err error) {
	err = guard(func() {
		if target.Form == protocol.Index {
			if container := s.evaluate(part(target, 0), nil); container.Kind() == reflect.Map {
				assign = s.entryAssignment(container, part(target, 1), value)
				return
			}
		}
		place := s.evaluate(target, nil)
		if !place.place {
			fail("the left side is no variable, nor a part of one that can be assigned to")
		}
		assign = s.assignment(place.Value, s.valueOf(value, place.Type()))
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

func (s *Scope) entryAssignment(container operand, keyExpr, valueExpr *protocol.Expr) func() {
	s.checkMap(container)
	if container.IsNil() {
		fail("the map is nil")
	}
	key, value := s.valueOf(keyExpr, container.Type().Key()), s.valueOf(valueExpr, container.Type().Elem())
	container.MapIndex(key) // panics now if the key cannot be hashed
	original := s.Frame.copyAt(container.UnsafePointer())
	return func() {
		container.SetMapIndex(key, value)
		if original != nil {
			s.Stack.changes = append(s.Stack.changes, change{value: value, key: key, mapKind: container.Type(), depth: original.depth})
		}
	}
}

func (s *Scope) mayRead(m reflect.Value) bool {
	return !s.Unsettled || m.IsNil() || s.Frame.copyAt(m.UnsafePointer()) != nil
}

func (s *Scope) checkMap(m operand) {
	if !m.sent && !s.mayRead(m.Value) {
		fail("a map cannot be read while other goroutines run")
	}
}

func (s *Scope) lookup(name string) operand {
	if name == protocol.MessageName && s.Message.IsValid() {
		return operand{Value: s.Message, sent: true}
	}
	if v, ok := s.Frame.variable(name); ok {
		return v
	}
	switch name {
	case "true", "false":
		return constant(name == "true")
	case "nil":
		return operand{untyped: true}
	}
	if s.Channel != nil {
		if c := s.Channel(name); c.IsValid() {
			return operand{Value: c}
		}
	}
	if names := s.Frame.Names(); len(names) > 0 {
		fail("%s is not among the variables here: %s", name, strings.Join(names, ", "))
	}
	fail("%s is not known: no variables can be seen here", name)
	return operand{}
}
