// Package mark logs the events that only mark a place: //ddgen:mark comments, and calls of the functions that --calls names.
package mark

import (
	"bytes"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/valuejson"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	usualBytes    = 128  // of all the values of a mark
	maxValueBytes = 4096 // of one
)

// warned is 1 once a replay has told of a mark that differs.
var warned race.Uint64

// A failure stands for a value that could not be read.
type failure string

// Failure returns what a mark shows for an expression that panicked with a run-time error.
func Failure(panicked any) any {
	if err, ok := panicked.(error); ok {
		return failure("panic: " + err.Error())
	}
	return failure("panic")
}

// Log logs a mark. names has a word for each of values.
//
//go:norace
func Log(at site.Text, names string, values []any) {
	g := gate.Current(at)
	payload, kinds := encode(names, values)
	event := trace.Record{Kind: trace.Mark, Payload: payload, Value: int64(kinds.Bits)}
	recorded := gate.Before(g, trace.Mark, at, nil)
	// The replay goes on, since values that are not recorded, such as a process id, need not steer the program.
	if recorded != nil && !bytes.Equal(recorded.Payload, payload) && warned.CompareAndSwap(0, 1) {
		gate.Warn(at, fmt.Sprintf("this mark has the values %+q, but had %+q in the recording; later marks are not compared", payload, recorded.Payload))
	}
	gate.Log(g, at, nil, &event)
	gate.After(g)
}

// encode returns a JSON object, or nothing if there are no values, and the kinds of the numbers in it.
func encode(names string, values []any) ([]byte, valuejson.Kinds) {
	if len(values) == 0 {
		return nil, valuejson.Kinds{}
	}
	// A replay numbers channels in its own way, so a mark does not name them.
	w := valuejson.Writer{Text: make([]byte, 0, usualBytes), Channel: func(unsafe.Pointer) uint64 { return 0 }}
	for _, v := range values {
		var name string
		name, names, _ = strings.Cut(names, " ")
		w.Text = append(w.Text, ',')
		w.Key(name)
		start, numbers := len(w.Text), w.Numbers
		if failed, ok := v.(failure); ok {
			w.Tagged("$text", string(failed))
		} else {
			w.Value(reflect.ValueOf(v))
			if len(w.Text)-start > maxValueBytes {
				w.Text, w.Numbers = w.Text[:start], numbers
				w.Tagged("$deep", reflect.TypeOf(v).String())
			}
		}
	}
	w.Text[0] = '{'
	return append(w.Text, '}'), w.Numbers
}

// Call logs that a function has been entered.
//
//go:norace
func Call(at site.Text) {
	gate.Pass(gate.Current(at), at, nil, &trace.Record{Kind: trace.Call, Time: goroutine.Now()})
}

// Return logs that a function is left. Its caller must be the deferred function.
//
//go:norace
func Return(at site.Text) {
	r := trace.Record{Kind: trace.Return, Time: goroutine.Now()}
	// Only the frame that runs the deferred call tells: further up may be a panic that this function is no part of.
	const fromCallers, fromHere, fromDeferred = 1, 1, 1
	var runner [1]uintptr
	if runtime.Callers(fromCallers+fromHere+fromDeferred, runner[:]) == 1 && runtime.FuncForPC(runner[0]-1).Name() == "runtime.gopanic" {
		r.Value = 1
	}
	gate.Pass(gate.Current(at), at, nil, &r)
}
