package timing

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
)

// A context makes its channel when it is first asked for it, in the asker's
// synctest bubble, and hands out a shared closed one if it has ended by then.
// So the channel is tied to its context's record when the program asks, not before.

// scopes is keyed by the address of the context.
var scopes object.Table[*Scope]

// scopeOf returns the record of the context that gives ctx its channel done, or nil.
// A context of the program's own type may hand out the channel of one that it keeps, and then its Done has tied that to its record.
//
//go:norace
func scopeOf(ctx Context, done <-chan struct{}) *Scope {
	if s := embeddedScopeOf(ctx, done); s != nil || done == nil {
		return s
	}
	s, _ := channel.SourceOf(channel.Address(done)).(*Scope)
	return s
}

// embeddedScopeOf looks through the contexts that ctx embeds, and so calls none of the program's methods.
//
//go:norace
func embeddedScopeOf(ctx Context, done <-chan struct{}) *Scope {
	for v := reflect.ValueOf(ctx); done != nil && v.IsValid(); {
		switch v.Kind() {
		case reflect.Pointer:
			if entry := scopes.Find(v.UnsafePointer()); entry != nil && entry.State.kind == v.Type().Elem() {
				if own := entry.State.context(); own != nil && own.Done() == done {
					return entry.State
				}
				return nil
			}
			v = v.Elem()
		case reflect.Interface:
			v = v.Elem()
		case reflect.Struct:
			v = embeddedContext(v)
		default:
			return nil
		}
	}
	return nil
}

// embeddedContext returns the zero Value if there is none.
func embeddedContext(v reflect.Value) reflect.Value {
	for i := range v.NumField() {
		if field := v.Type().Field(i); field.Anonymous && field.Name == "Context" && field.Type.Kind() == reflect.Interface {
			return v.Field(i)
		}
	}
	return reflect.Value{}
}

// Done is ctx.Done.
//
//go:norace
func Done(at site.Text, ctx Context) <-chan struct{} {
	done := ctx.Done()
	if done == nil {
		return done
	}
	g, address := gate.Current(at), channel.Address(done)
	if channel.ObjectOf(address) == nil {
		link(g, at, ctx, done)
	}
	if source, ok := channel.SourceOf(address).(*ended); ok {
		latestAsked[g.Number%uint64(len(latestAsked))].Store(&asked{g.Number, source, scopeOf(ctx, done)})
	}
	return done
}

//go:norace
func link(g *goroutine.G, at site.Text, ctx Context, done <-chan struct{}) {
	s := scopeOf(ctx, done)
	if s == nil {
		return
	}
	s.linking.Lock()
	defer s.linking.Unlock()
	if own := s.context(); own != nil && quietErr(own) == nil {
		channel.Attach(s.object, channel.Address(done))
	} else if channel.ObjectOf(channel.Address(done)) == nil {
		channel.Attach(channel.Reserve(g, object.Declaration{Class: trace.ClassContext, Site: at}, new(ended)), channel.Address(done))
	}
}

// ended is the source of a channel that was closed when it was first seen, and so may be many contexts'.
// A receive from it is put down to the context that its goroutine last asked for it.
type ended struct{ _ byte }

type asked struct {
	goroutine uint64
	source    *ended
	scope     *Scope
}

// latestAsked is indexed by goroutine. Another may take the slot, which the number in it shows; the receive then has no cause.
var latestAsked [256]race.Pointer[asked]

// Explain implements [channel.Source].
//
//go:norace
func (e *ended) Explain(g *goroutine.G, r trace.Record, value unsafe.Pointer) trace.Record {
	if a := latestAsked[g.Number%uint64(len(latestAsked))].Load(); a != nil && a.goroutine == g.Number && a.source == e && a.scope != nil {
		return a.scope.Explain(g, r, value)
	}
	return r
}

// Reproduce implements [channel.Source].
func (*ended) Reproduce(*goroutine.G, *trace.Record, unsafe.Pointer) bool { return false }
