package heapcodec

import (
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/valuejson"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A layout is what the codec needs to know of a type.
type layout struct {
	reflect.Type
	kind      reflect.Kind
	size      uintptr
	elem, key *layout
	fields    []field

	dense   bool // its bytes are all of it: it has no references and no padding
	follows bool // it may refer to something other than a channel
	direct  bool // an interface holds it in its own second word
	// opaque says that it is machinery, such as a mutex or a context. It is known by its address, and never read.
	opaque bool
	// resource is what to call it if it is a file or a connection.
	resource string
}

type field struct {
	*layout
	name   string
	offset uintptr
	secret bool
}

func (c *Codec) layoutOf(t reflect.Type) *layout {
	if s := c.layouts[t]; s != nil {
		return s
	}
	if c.layouts == nil {
		c.layouts = map[reflect.Type]*layout{}
	}
	s := &layout{Type: t, kind: t.Kind(), size: t.Size(), follows: true}
	c.layouts[t] = s
	switch s.kind {
	case reflect.Struct:
		c.layOutStruct(s)
	case reflect.Array:
		s.elem = c.layoutOf(t.Elem())
		s.dense, s.follows = s.elem.dense, s.elem.follows
	case reflect.Chan, reflect.String:
		s.follows = false
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func, reflect.UnsafePointer:
	default:
		s.dense, s.follows = true, false
	}
	s.direct = s.size == unsafe.Sizeof(uintptr(0)) && s.kind != reflect.Interface && memory.IsDirect(t)
	return s
}

// target returns the layout of what a pointer, a slice or a map holds. It is found late, since types may refer to themselves.
func (c *Codec) target(s *layout) *layout {
	if s.elem == nil {
		s.elem = c.layoutOf(s.Elem())
		if s.kind == reflect.Map {
			s.key = c.layoutOf(s.Key())
		}
	}
	return s.elem
}

func (c *Codec) layOutStruct(s *layout) {
	path, name := s.PkgPath(), s.Name()
	switch {
	case path == "os" && name == "File":
		s.resource = "an *os.File"
	case path == "os" && name == "Process":
		s.resource = "an *os.Process"
	case path == "net" && name == "netFD", path == "internal/poll":
		s.resource = "a connection"
	case path == "sync/atomic" && strings.HasPrefix(name, "Pointer["):
		// Its first field is there to mention the type that the last one really has.
		last := s.Field(s.NumField() - 1)
		s.fields = []field{{layout: c.layoutOf(s.Field(0).Type.Elem()), offset: last.Offset}}
		return
	}
	s.opaque = s.resource != "" || isMachinery(path, name)
	if s.opaque {
		return
	}
	var covered uintptr
	s.dense, s.follows = true, false
	for i := range s.NumField() {
		if f := s.Field(i); f.Name != "_" {
			part := field{c.layoutOf(f.Type), f.Name, f.Offset, valuejson.IsSecret(f)}
			s.fields, covered = append(s.fields, part), covered+part.size
			s.dense, s.follows = s.dense && part.dense && !part.secret, s.follows || part.follows
		}
	}
	s.dense = s.dense && covered == s.size
	s.follows = s.follows && s.Type != reflect.TypeFor[time.Time]() // its zone never changes
}

// isLock reports whether s is of package sync. All that happens to those is in the trace.
func (s *layout) isLock() bool { return s.opaque && s.PkgPath() == "sync" }

func isMachinery(path, name string) bool {
	switch path {
	case "context", "reflect", "runtime", "sync", "testing", "unique", "weak":
		return true
	case "time":
		return name == "Timer" || name == "Ticker" || name == "Location"
	}
	return strings.HasPrefix(path, "internal/") && checkpoint.IsStandard(path) && path != "internal/chacha8rand" || runtimepath.IsMachinery(path)
}

// dynamic returns the type and the address of what the interface at p holds, or nil.
// The second word of an interface is the value itself if that is a single pointer, and else points to the value.
func (c *Codec) dynamic(s *layout, p unsafe.Pointer) (*layout, unsafe.Pointer) {
	box := reflect.NewAt(s.Type, p).Elem()
	if box.IsNil() {
		return nil, nil
	}
	held, word := c.layoutOf(box.Elem().Type()), unsafe.Add(p, unsafe.Sizeof(p))
	if held.direct {
		return held, word
	}
	return held, load(word)
}

func load(p unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(p) }

// A slice is laid out as Go's are.
type slice struct {
	data             unsafe.Pointer
	length, capacity int
}
