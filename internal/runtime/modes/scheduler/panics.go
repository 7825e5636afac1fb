package scheduler

import (
	"reflect"
	"runtime"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/runtime/callers"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// panicking is called by the patched package runtime as a panic begins, and stays unused without that.
//
//go:linkname panicking ddgen.panicking
var panicking func(value any)

// maxPanics bounds those that a journal has, since some code panics as a matter of course.
const maxPanics = 64

// notePanic tells the journal of a panic with the user's code on its stack. A trace has none that is recovered.
//
//go:norace
func (s *scheduler) notePanic(value any) {
	g, call := gate.Identified(), callers.Nearest()
	if g != nil && call != nil && s.panics.Add(1) <= maxPanics {
		s.writeJournal(schedule.Line(schedule.Panicked, []uint64{g.Number}, string(call.Site), call.File, describePanic(value)))
	}
}

// describePanic calls none of the program's methods.
func describePanic(value any) string {
	if text, ok := value.(string); ok {
		return text
	} else if value == nil {
		return "nil"
	}
	kind := reflect.TypeOf(value)
	named := kind
	if kind.Kind() == reflect.Pointer {
		named = kind.Elem()
	}
	if err, ok := value.(error); ok && (isRuntimeError(err, named) || named.PkgPath() == "errors" && named.Name() == "errorString" || named.PkgPath() == "fmt") {
		return err.Error()
	}
	return "a value of type " + kind.String()
}

func isRuntimeError(err error, named reflect.Type) bool {
	_, is := err.(runtime.Error) //nolint:errorlint // Unwrap may be the program's
	return is && named.PkgPath() == "runtime"
}
