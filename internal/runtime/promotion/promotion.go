// Package promotion finds the timer, lock or other recorded value that a call through an interface reaches.
//
// The interface may hold that value itself, or a struct to which Go promotes its method through embedded
// fields. A type on the way that declares the method keeps it, and the call then reaches nothing recorded. Start with [Method.Receiver].
package promotion

import (
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/memory"
)

// A Method stands for the methods of one name, and remembers which types have theirs from where.
type Method struct {
	lookUp func(reflect.Type) (reflect.Method, bool)
	paths  container.Cache[path] // by the address of the type
}

// A path leads from the address in an interface to the embedded field that gives it a method.
//
// It is worked out from the type alone, and its steps are those that the compiler's wrapper for the promoted method
// takes. So from the data word of an interface of that type, each step stays within a live value, and the last ends at
// a value of type end. Nothing is written on the way, and a nil pointer ends the walk. A path never changes once it is cached.
type path struct {
	steps []step
	// end is a recorded type or an interface. It is nil if the method is declared by some other type.
	end reflect.Type
}

// A step follows a pointer, or else moves to a field.
type step struct {
	follows bool
	offset  uintptr
}

// MayPromote reports whether the method of some value of type t may be a recorded type's.
//
//go:norace
func (m *Method) MayPromote(t reflect.Type) bool { return m.pathOf(t).end != nil }

// MayReach reports whether a call of value's method may reach a recorded value. Embedded pointers may change
// before the call is made, so they are not read. Embedded interfaces are judged by what they hold now.
//
//go:norace
func (m *Method) MayReach(value any) bool {
	if value == nil {
		return false
	}
	end := m.pathOf(reflect.TypeOf(value)).end
	return end != nil && (end.Kind() != reflect.Interface || m.Receiver(value) != nil)
}

// maxInterfaces ends the search in a value that embeds itself.
const maxInterfaces = 100

// Receiver returns a pointer to the recorded value whose method a call of value's would run now.
// It returns nil if there is none, or if the call would panic on the way.
//
//go:norace
func (m *Method) Receiver(value any) any {
	for hops := 0; value != nil && hops < maxInterfaces; hops++ {
		p := m.pathOf(reflect.TypeOf(value))
		if p.end == nil {
			return nil
		}
		at := memory.DataWord(value)
		for _, s := range p.steps {
			if s.follows && at != nil {
				race.Read(at) // as the promoted method would
				at = *(*unsafe.Pointer)(at)
			}
			if at == nil {
				return nil
			}
			at = unsafe.Add(at, s.offset)
		}
		if at == nil {
			return nil
		}
		if p.end.Kind() != reflect.Interface {
			return reflect.NewAt(p.end, at).Interface()
		}
		value = reflect.NewAt(p.end, at).Elem().Interface()
	}
	return nil
}

//go:norace
func (m *Method) pathOf(t reflect.Type) *path {
	key := uint64(uintptr(memory.DataWord(t)))
	if known := m.paths.Get(key); known != nil {
		return known
	}
	return m.paths.Add(key, m.findPath(t))
}
