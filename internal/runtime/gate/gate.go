// Package gate is what every operation passes, and so the one place at which a
// program can be controlled.
//
// An operation calls [Current], then [Before], does its work and logs it, and
// calls [After]. If it has to wait, it logs a Block first. While a program is
// only recorded, Before and After each test a word or two.
//
// Whatever else the process does, such as a replay or a search, it does through the one [Hooks] value. Start there.
package gate

import (
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// An Option is an event that a goroutine is about to have, or one of several.
type Option struct {
	Kind   trace.Kind
	Site   site.Text
	Object *object.Object // nil if it has none, or none yet
}

// A Decision is a controller's answer.
type Decision struct {
	// Record, if not nil, is the event to reproduce: the operation must take
	// option Index, and any value from outside the program comes from Record.
	Record *trace.Record
	Index  int
	// Preferred, with no Record, has a select try case Index alone, and come back if that is not ready.
	Preferred bool
	// Seed, if not 0, must be the source of the operation's random choices.
	Seed uint64
}

// A Controller decides who passes the gate and what they do there.
// Each method is called on g's own goroutine, and may keep it waiting.
type Controller interface {
	// Identify returns the number for a goroutine that no Go event announced, or 0 for a new number.
	Identify(origin Origin) uint64
	// Before comes before g's next event, which is one of options. at is the operation as a whole.
	Before(g *goroutine.G, at site.Text, options []Option) Decision
	// After comes when the operation is complete, before the program sees its result.
	After(g *goroutine.G)
}

// Controlled reports whether there is a [Controller].
//
//go:norace
func Controlled() bool { return Installed.Controller != nil }

// Before passes the gate for an event with no alternative. It returns the event to reproduce, or nil.
//
//go:norace
func Before(g *goroutine.G, kind trace.Kind, at site.Text, o *object.Object) *trace.Record {
	if Installed.Controller == nil {
		return nil
	}
	return beforeOne(g, Option{kind, at, o})
}

//go:norace
func beforeOne(g *goroutine.G, option Option) *trace.Record {
	return Installed.Controller.Before(g, option.Site, []Option{option}).Record
}

// Choose passes the gate for one of several events. Call it only if the program is [Controlled].
//
//go:norace
func Choose(g *goroutine.G, at site.Text, options ...Option) Decision {
	return Installed.Controller.Before(g, at, options)
}

// Yield lets a search run other goroutines first, where g has no event: before it waits for the system, and after that.
//
//go:norace
func Yield(g *goroutine.G, at site.Text) {
	if Installed.Serial {
		Installed.Controller.Before(g, at, nil)
	}
}

// After leaves the gate.
//
//go:norace
func After(g *goroutine.G) {
	if Installed.Controller != nil {
		Installed.Controller.After(g)
	}
	for _, observer := range goroutine.Observers {
		observer.Depart(g)
	}
}

// Pass takes g through the gate with an event that needs no work. r's Site is filled in.
//
//go:norace
func Pass(g *goroutine.G, at site.Text, o *object.Object, r *trace.Record) {
	Before(g, r.Kind, at, o)
	Log(g, at, o, r)
	After(g)
}

// Log logs r at a site, and locks o for that unless it is nil.
//
//go:norace
func Log(g *goroutine.G, at site.Text, o *object.Object, r *trace.Record) {
	r.Site = goroutine.Site(at)
	if o == nil {
		g.Log(nil, r)
		return
	}
	o.Lock()
	g.Log(o, r)
	o.Unlock()
}
