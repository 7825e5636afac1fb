package channel

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
)

// maxReflectCases leaves room for the debugger alternative in reflect's own limit.
const maxReflectCases = 1<<16 - 1

// CanReflect reports whether [ReflectSelect] can take the cases. Where it
// cannot, package reflect has a panic of its own for them.
func CanReflect(cases []reflect.SelectCase) bool {
	defaults := 0
	for _, c := range cases {
		sends := c.Dir == reflect.SelectSend
		switch {
		case c.Dir == reflect.SelectDefault && !c.Chan.IsValid() && !c.Send.IsValid():
			defaults++
		case !sends && (c.Dir != reflect.SelectRecv || c.Send.IsValid()):
			return false
		case !c.Chan.IsValid():
		case c.Chan.Kind() != reflect.Chan || !c.Chan.CanInterface():
			return false
		case !sends:
			if c.Chan.Type().ChanDir()&reflect.RecvDir == 0 {
				return false
			}
		case c.Chan.Type().ChanDir()&reflect.SendDir == 0 || !c.Send.IsValid() || !c.Send.CanInterface() ||
			!c.Send.Type().AssignableTo(c.Chan.Type().Elem()):
			return false
		}
	}
	return defaults <= 1 && len(cases) <= maxReflectCases
}

// ReflectSelect is [reflect.Select].
func ReflectSelect(at site.Text, given []reflect.SelectCase) (chosen int, received reflect.Value, open bool) {
	cases, values, oks := make([]*Case, len(given)), make([]reflect.Value, len(given)), make([]bool, len(given))
	fallback := None
	for i, g := range given {
		cases[i] = &Case{at: at, send: g.Dir == reflect.SelectSend}
		if g.Dir == reflect.SelectDefault {
			fallback = i
		}
		if !g.Chan.IsValid() {
			continue
		}
		c, variable := cases[i], reflect.New(g.Chan.Type().Elem())
		c.channel, c.element, c.value, c.ok = g.Chan.UnsafePointer(), reflected{g.Chan.Type()}, variable.UnsafePointer(), &oks[i]
		values[i] = variable.Elem()
		if c.send {
			values[i].Set(g.Send)
		}
	}
	var park Park
	if fallback == None {
		park = func(debugger Debugger) int { return parkReflected(cases, debugger) }
	}
	chosen = Select(at, cases, park)
	if chosen == None {
		return fallback, reflect.Value{}, false
	} else if cases[chosen].send {
		return chosen, reflect.Value{}, false
	}
	// Convert makes a copy that is not addressable, as reflect's own result is not.
	return chosen, values[chosen].Convert(values[chosen].Type()), oks[chosen]
}

func parkReflected(cases []*Case, debugger Debugger) int {
	native := make([]reflect.SelectCase, len(cases)+1)
	for i, c := range cases {
		native[i].Dir = reflect.SelectRecv
		if c.channel == nil || c.unarmed {
			continue
		}
		element := c.element.(reflected)
		native[i].Chan = element.channel(c.channel)
		if c.send {
			native[i].Dir, native[i].Send = reflect.SelectSend, element.at(c.value)
		}
	}
	native[len(cases)] = reflect.SelectCase{Dir: reflect.SelectSend, Chan: reflect.ValueOf(debugger), Send: reflect.ValueOf(struct{}{})}
	i, received, open := reflect.Select(native)
	if i == len(cases) {
		return None
	}
	c := cases[i]
	if !c.send {
		c.element.(reflected).at(c.value).Set(received)
		c.open, *c.ok = open, open
	}
	return int(c.index)
}

// reflected is the Element of a channel whose type is known only at run time.
type reflected struct{ channelType reflect.Type }

func (r reflected) channel(address unsafe.Pointer) reflect.Value {
	return reflect.NewAt(r.channelType, unsafe.Pointer(&address)).Elem()
}

func (r reflected) at(value unsafe.Pointer) reflect.Value {
	return reflect.NewAt(r.kind(), value).Elem()
}

func (r reflected) trySend(channel, value unsafe.Pointer) bool {
	return r.channel(channel).TrySend(r.at(value))
}

func (r reflected) tryReceive(channel, value unsafe.Pointer) (ready, open bool) {
	received, open := r.channel(channel).TryRecv()
	if received.IsValid() {
		r.at(value).Set(received)
	}
	return received.IsValid(), open
}

func (r reflected) park(c *Case, debugger Debugger) int { return parkReflected([]*Case{c}, debugger) }
func (r reflected) clear(value unsafe.Pointer)          { r.at(value).SetZero() }
func (r reflected) allocate() unsafe.Pointer            { return reflect.New(r.kind()).UnsafePointer() }
func (r reflected) kind() reflect.Type                  { return r.channelType.Elem() }

// move may touch another goroutine's cell, which Value.Set would report to the race detector.
func (r reflected) move(to, from unsafe.Pointer) {
	typedmemmove(reflect.ValueOf(r.kind()).UnsafePointer(), to, from)
}

func (r reflected) extract(to, from unsafe.Pointer) {
	r.move(to, from)
	r.clear(from)
}

// typedmemmove copies a value with the collector's barriers. Go has promised to keep its name and signature.
//
//go:linkname typedmemmove runtime.typedmemmove
func typedmemmove(typ, to, from unsafe.Pointer)
