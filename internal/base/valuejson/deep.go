package valuejson

import (
	"reflect"
	"runtime/debug"
	"strings"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
)

// What is cut from a deep value.
const (
	maxDepth      = 64      // of references, structs and arrays within each other
	maxDeepString = 1 << 14 // bytes
	maxEntries    = 1 << 17 // of a map, all of which must be sorted before any is written
	bytesPerValue = 64      // what a string costs of the budget
)

// A Deep writes values with all that they refer to. Nothing may change that meanwhile.
//
// A pointer or an interface is written as what it holds, and a map with string
// or integer keys as an object. Beside the package's forms there are
//
//	{"$map": [[key, value]]} any other map
//	{"$ref": "list.next"}    the same pointer, map or slice as was written at that path
//	{"$cut": "90 more"}      what a limit left out; also the last element of an array, or the last key of a map
//
// Values may lie on the caller's stack. No pointer into them is stored.
type Deep struct {
	Channel func(unsafe.Pointer) uint64
	// Budget is about how many values are written of each variable or message.
	Budget int
	// Typed adds the types of values, as typed.go describes.
	Typed bool

	out       Writer
	left      int // of the budget
	depth     int
	zeroDepth int
	behind    bool // a reference has led here; until then no limit cuts what a flat value would have
	path      []byte
	seen      map[identity]string // the path of each
}

// An identity tells references apart. A struct and its first field differ in type.
type identity struct {
	address uintptr
	length  int
	kind    reflect.Type
}

// Variables returns an object from the arguments of rt.With.
func (d *Deep) Variables(names string, values []any) []byte {
	for {
		// Should the stack move, what lies on it would get a second identity.
		var mark byte
		before := uintptr(unsafe.Pointer(&mark))
		d.begin()
		d.out.Variables(names, values)
		if before == uintptr(unsafe.Pointer(&mark)) {
			return d.out.Text
		}
	}
}

// Message returns a value that is in the heap. Its paths begin with "value".
func (d *Deep) Message(v reflect.Value) []byte {
	d.begin()
	d.root("value", v, false)
	return d.out.Text
}

func (d *Deep) begin() { d.out, d.seen = Writer{Channel: d.Channel, deep: d}, map[identity]string{} }

// root writes a whole variable or message, or if v is its address, what that points to. Memory from C or mmap may be gone.
func (d *Deep) root(name string, v reflect.Value, isAddress bool) {
	start := len(d.out.Text)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			d.out.Text = d.out.Text[:start]
			d.out.Tagged("$deep", v.Type().String())
			clear(d.seen)
		}
	}()
	d.left, d.depth, d.zeroDepth, d.behind, d.path = d.Budget, 0, 0, false, append(d.path[:0], name...)
	if isAddress {
		d.out.Value(v) // a pointer is written as what it holds, and gives the variable an identity
	} else {
		d.typedValue(v, withName)
	}
}

// IsMachinery reports whether a type's fields are workings of the standard
// library or of ddgen, which say nothing of the program and may be in use.
func IsMachinery(t reflect.Type) bool {
	switch path := t.PkgPath(); path {
	case "context", "os", "reflect", "runtime", "sync", "testing", "time":
		return t.Kind() == reflect.Struct && t != timeType
	default:
		return strings.HasPrefix(path, "internal/") || runtimepath.IsMachinery(path)
	}
}

// reference writes a pointer, a slice or a map that is not nil.
func (d *Deep) reference(v reflect.Value) {
	if v.Kind() == reflect.Pointer && IsMachinery(v.Type().Elem()) {
		d.out.Tagged("$text", v.Type().String())
		return
	}
	behind := d.behind
	d.behind = true
	d.composite(v)
	d.behind = behind
}

func (d *Deep) composite(v reflect.Value) {
	d.depth++
	switch kind := v.Kind(); {
	case d.behind && IsMachinery(v.Type()):
		d.out.Tagged("$text", v.Type().String())
	case d.behind && (d.depth > maxDepth || d.left < 0):
		d.out.Tagged("$cut", v.Type().String())
	case kind == reflect.Struct:
		d.out.fields(v)
	case kind != reflect.Array && d.repeats(v):
	case kind == reflect.Pointer:
		d.typedValue(v.Elem(), withName)
	case kind == reflect.Map:
		d.entries(v)
	default:
		d.out.elements(v)
	}
	d.depth--
}

// repeats writes a reference to where v was written before, if it was.
func (d *Deep) repeats(v reflect.Value) bool {
	id := identity{address: uintptr(v.UnsafePointer()), kind: v.Type()}
	if v.Kind() == reflect.Slice {
		id.length = v.Len()
	}
	if v.Kind() != reflect.Map && v.Type().Elem().Size() == 0 || v.Kind() == reflect.Slice && id.length == 0 {
		return false // all empty things have one address
	}
	path, seen := d.seen[id]
	if seen {
		d.out.Tagged("$ref", path)
	} else {
		d.seen[id] = string(d.path)
	}
	return seen
}

// step writes v, which is reached from the current path by the given text.
func (d *Deep) step(v reflect.Value, m mention, open, name, end string) {
	length := len(d.path)
	d.path = append(append(append(d.path, open...), name...), end...)
	d.typedValue(v, m)
	d.path = d.path[:length]
}
