package eval

import (
	"errors"
	"fmt"
	"strings"
)

// A Fault says why an expression has no value. Every error of this package is one.
type Fault struct {
	Class   Class
	At      int // an offset in the text, once it has been given the node where it arose
	Message string
}

func (f *Fault) Error() string { return f.Message }

// A Class is a kind of [Fault].
type Class uint8

// The classes.
const (
	Invalid  Class = iota // Go would not compile it
	Syntax                // it is no expression at all
	Mismatch              // likewise, but an interface that held these values would merely be unequal, or of another type
	Missing               // there is no such field
	Panic                 // Go would panic
	Unknown               // it depends on something that was not read
)

// Errorf returns a [*Fault].
func Errorf(class Class, format string, args ...any) error {
	return &Fault{Class: class, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return Errorf(Invalid, format, args...) }

// ClassOf returns the class of an error of this package's.
func ClassOf(err error) Class { return FaultOf(err).Class }

// FaultOf returns err as a fault.
func FaultOf(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	return &Fault{Message: err.Error()}
}

func isAbsence(err error) bool { return ClassOf(err) == Missing || ClassOf(err) == Panic }

// placed returns err, which may be nil, as a fault at n.
func placed(n *Node, err error) error {
	if err == nil {
		return nil
	}
	fault := *FaultOf(err)
	fault.At = n.At
	return &fault
}

// inapplicable is the fault of an operator or a function that does not take such operands.
func inapplicable(operation string, operands ...any) error {
	names := make([]string, len(operands))
	for i, v := range operands {
		if err := unreadFault(v); err != nil {
			return err
		} else if v == nil {
			return Errorf(Panic, "cannot apply %s to nil", operation)
		}
		names[i] = TypeName(v)
	}
	return invalid("cannot apply %s to %s", operation, strings.Join(names, " and "))
}

func mismatched(a, b any) error {
	hint := ""
	if isNumber(a) && isNumber(b) {
		hint = "; convert one, as in " + TypeName(a) + "(x)"
	}
	return Errorf(Mismatch, "mismatched types %s and %s%s", TypeName(a), TypeName(b), hint)
}
