package timing

import (
	"reflect"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// logAlive logs an Err that found ctx alive, so that it comes before the context's Cancel.
//
//go:norace
func logAlive(g *goroutine.G, at site.Text, ctx Context) {
	event := trace.Record{Kind: trace.Err, Site: goroutine.Site(at)}
	s := plainScopeOf(ctx)
	if s == nil {
		g.Log(nil, &event)
		return
	}
	s.object.Lock()
	g.LogObservation([]*object.Object{s.object}, &event)
	s.object.Unlock()
}

// plainScopeOf is [scopeOf] for a context that has not been asked for its channel, which asking would make.
// With no channel to compare, it can look only through the contexts of context.WithValue.
//
//go:norace
func plainScopeOf(ctx Context) *Scope {
	for {
		v := reflect.ValueOf(ctx)
		if v.Kind() != reflect.Pointer || v.IsNil() {
			return nil
		}
		if known := valueContext.Load(); known == nil || *known != v.Type() {
			if entry := scopes.Find(v.UnsafePointer()); entry != nil && entry.State.kind == v.Type().Elem() {
				return entry.State
			}
			if known != nil || !learnValueContext(v.Type()) {
				return nil
			}
		}
		ctx = *(*Context)(v.UnsafePointer()) // its first field is its parent, of an interface type with the same methods
	}
}

// valueContext is the type of context.WithValue's results, once one has been seen.
var valueContext race.Pointer[reflect.Type]

// learnValueContext reports whether the pointer type t is that one, and is laid out as [plainScopeOf] expects.
//
//go:norace
func learnValueContext(t reflect.Type) bool {
	if t.String() != "*context.valueCtx" || t.Elem().PkgPath() != "context" || t.Elem().Field(0).Type.String() != "context.Context" {
		return false
	}
	known := t
	valueContext.Store(&known)
	return true
}

// noteCancel makes g's next event follow the Cancel that ended the context, if one did. s may be nil.
//
//go:norace
func (s *Scope) noteCancel(g *goroutine.G) {
	if s == nil {
		return
	}
	if ctx := s.context(); ctx != nil && (quietErr(ctx) == nil || isTimeout(quietErr(ctx))) {
		return
	}
	for ; s != nil; s = s.parent {
		if cause := s.cancel.Load(); cause != nil {
			g.NoteCause(*cause)
			return
		}
	}
}
