package predicate

import (
	"fmt"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/history/display"
)

// A value is one of package eval, or one of the types below, or an [event], its [variables] or a [goroutine].

// absent is the value of a variable that is not in scope, and of all that is made from it.
type absent struct{}

func isPresent(v any) bool { return !same(absent{}, v) }

// An unknownValue stands for a value that exists but is not known, such as one that was too large to read.
// If at is set, it is instead an error in the predicate, at that node.
type unknownValue struct {
	why string
	at  *eval.Node
}

// asUnknown returns v if it is an unknownValue.
func asUnknown(v any) *unknownValue {
	d, _ := v.(*unknownValue)
	return d
}

func faultAt(at *eval.Node, format string, args ...any) *unknownValue {
	return &unknownValue{fmt.Sprintf(format, args...), at}
}

// unknownFor returns what stands for the value of an operation that failed. Where Go would
// panic, that is only so in some states, so the predicate may still hold in others.
func unknownFor(at *eval.Node, err error) *unknownValue {
	switch eval.ClassOf(err) {
	case eval.Unknown:
		return &unknownValue{why: err.Error()}
	case eval.Panic:
		return &unknownValue{why: fmt.Sprintf("%s fails in some states: %v; guard it with &&", display.Clip(at.Source, 60), err)}
	}
	return faultAt(at, "%v", err)
}

// same reports whether two values are sure to be interchangeable.
func same(a, b any) bool {
	switch a := a.(type) {
	case absent:
		return a == b
	case *unknownValue:
		other, ok := b.(*unknownValue)
		return ok && *a == *other
	}
	return eval.Same(a, b)
}

// describe names the type of a value.
func describe(v any) string {
	switch v.(type) {
	case variables:
		return "vars"
	case goroutine:
		return "a goroutine"
	}
	return eval.TypeName(v)
}

// convert turns one variable or message, which may be nil, into a value.
func convert(v *captured.Value) any {
	if v == nil {
		return absent{}
	}
	return unknownIfUnread(expression.Decode(v))
}

func unknownIfUnread(v any) any {
	if why, ok := v.(eval.Unread); ok {
		return &unknownValue{why: string(why)}
	}
	return v
}
