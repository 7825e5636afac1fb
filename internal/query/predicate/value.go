package predicate

import (
	"fmt"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/history/display"
)

// A value is one of package expression, or one of the types below, or an [event], its [variables] or an [actor].

// absent is the value of a variable that is not in scope, and of all that is made from it.
type absent struct{}

// A doubt stands for a value that there is, but that is not known. With a place, it is a fault of the predicate's.
type doubt struct {
	why string
	at  *eval.Node
}

// doubtOf returns v if it is a doubt.
func doubtOf(v any) *doubt {
	d, _ := v.(*doubt)
	return d
}

func faultAt(at *eval.Node, format string, args ...any) *doubt {
	return &doubt{fmt.Sprintf(format, args...), at}
}

// doubtFor returns what stands for the value of an operation that failed. Where Go would
// panic, that is only so in some states, so the predicate may still hold in others.
func doubtFor(at *eval.Node, err error) *doubt {
	switch eval.ClassOf(err) {
	case eval.Unknown:
		return &doubt{why: err.Error()}
	case eval.Panic:
		return &doubt{why: fmt.Sprintf("%s fails in some states: %v; guard it with &&", display.Clip(at.Source, 60), err)}
	}
	return faultAt(at, "%v", err)
}

// same reports whether two values are sure to be interchangeable.
func same(a, b any) bool {
	switch a := a.(type) {
	case absent:
		return a == b
	case *doubt:
		other, ok := b.(*doubt)
		return ok && *a == *other
	}
	return eval.Same(a, b)
}

// describe names the type of a value.
func describe(v any) string {
	switch v.(type) {
	case variables:
		return "vars"
	case actor:
		return "a goroutine"
	}
	return eval.TypeName(v)
}

// convert turns one variable or message, which may be nil, into a value.
func convert(v *captured.Value) any {
	if v == nil {
		return absent{}
	}
	return doubtIfUnread(expression.Decode(v))
}

func doubtIfUnread(v any) any {
	if why, ok := v.(eval.Unread); ok {
		return &doubt{why: string(why)}
	}
	return v
}
