// Package collector makes repeatable what a program learns from the garbage collector: finalizers, cleanups and weak pointers.
package collector

import (
	"reflect"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// Go runs all finalizers on one goroutine, in no set order. So each that has events is recorded as a goroutine of its own,
// and known by who set it. Setting one is no event, and one that has no events leaves nothing in the trace.
//
// A replay waits for Go to run a recorded finalizer, and collects garbage to that end.
// One that the recording does not have is ended at its first event.

// Finalizer returns what to give runtime.SetFinalizer in place of f.
func Finalizer(at site.Text, f any) any {
	real := reflect.ValueOf(f)
	if real.Kind() != reflect.Func || real.IsNil() { // it removes one, or Go rejects it
		return f
	}
	set := register(at, "runtime.SetFinalizer")
	var ignored []reflect.Value
	for result := range real.Type().Outs() {
		ignored = append(ignored, reflect.Zero(result))
	}
	return reflect.MakeFunc(real.Type(), func(arguments []reflect.Value) []reflect.Value {
		run(set, func() { real.Call(arguments) })
		return ignored
	}).Interface()
}

// Cleanup returns what to give runtime.AddCleanup in place of f.
func Cleanup[S any](at site.Text, f func(S)) func(S) {
	if f == nil {
		return nil
	}
	set := register(at, "runtime.AddCleanup")
	return func(argument S) { run(set, func() { f(argument) }) }
}

//go:norace
func register(at site.Text, setter string) goroutine.Finalizer {
	g := gate.Current(at)
	g.Finalizers++
	return goroutine.Finalizer{Site: at, Setter: setter, Parent: g.Number, Ordinal: g.Finalizers, Cause: goroutine.Call(at)}
}

// run is called on Go's goroutine for finalizers. In a replay one may have to wait for another, so it must not keep that.
//
//go:norace
func run(f goroutine.Finalizer, body func()) {
	if gate.Installed.Recording == nil {
		runHere(&f, body)
		return
	}
	released := make(chan struct{}, 1)
	f.Release = released
	go func() {
		defer f.LetOthersRun()
		runHere(&f, body)
	}()
	<-released
}

//go:norace
func runHere(f *goroutine.Finalizer, body func()) {
	g, id := goroutine.Current()
	if g.ID == id { // a finalizer that uninstrumented code set has had events here
		body()
		return
	}
	g.Finalizer = f
	defer finish(g, id, f.Site)
	body()
}

//go:norace
func finish(g *goroutine.G, id uint64, at site.Text) {
	g.Finalizer = nil
	if g.ID == id {
		gate.End(g, at, gate.Unwinding() == gate.Panic)
	}
}
