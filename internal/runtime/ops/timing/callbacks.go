package timing

import (
	"reflect"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// Callbacks are the calls of the program's functions that an operation makes, where a replay does not repeat the
// operation's work. Each is recorded as a firing of one timer, and so as a goroutine that a replay starts at its moment.
type Callbacks struct{ callback callback }

// NewCallbacks comes before the operation. A replay runs repeat in place of each function that [Callbacks.Run] was given.
//
//go:norace
func NewCallbacks(at site.Text, repeat func()) *Callbacks {
	g := gate.Current(at)
	c := &Callbacks{callback{timer: newCallbackTimer(g, at, 0, nil), f: repeat}}
	gate.After(g)
	if timer := c.callback.timer; timer.recorded != 0 {
		c.callback.replayFirings(gate.Script().Firings(timer.recorded))
	}
	return c
}

// Run must be all that a new goroutine does.
//
//go:norace
func (c *Callbacks) Run(f func()) { gate.RunToEnd(c.callback.start(), c.callback.timer.site, f) }

// Stop comes after the operation. Work that it has left behind may still call Run.
func (c *Callbacks) Stop() {
	stopper{timer: c.callback.timer, real: func() bool { return true }}.stop()
}

// IsPlain reports whether ctx and all its ancestors are package context's own, so that its methods run none of the program's.
func IsPlain(ctx Context) bool {
	for v := reflect.ValueOf(ctx); v.IsValid(); v = parentOf(v) {
		v = reflect.Indirect(v)
		if !v.IsValid() || v.Type().PkgPath() != "context" && v.Type() != reflect.TypeFor[timeless]() {
			return false
		}
	}
	return true
}

// parentOf returns the context that a struct of package context has as its first field, however deeply embedded, or the zero Value.
func parentOf(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Struct && v.NumField() > 0 {
		v = v.Field(0)
	}
	if v.Kind() != reflect.Interface {
		return reflect.Value{}
	}
	return v.Elem()
}
