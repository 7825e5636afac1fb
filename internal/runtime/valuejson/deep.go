package valuejson

import (
	"cmp"
	"reflect"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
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
	left      int
	depth     int
	zeroDepth int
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
		d.variables(names, values)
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

func (d *Deep) begin() { d.out, d.seen = Writer{Channel: d.Channel}, map[identity]string{} }

func (d *Deep) raw(text string) { d.out.Text = append(d.out.Text, text...) }

// separate writes a comma, unless nothing precedes it in its array or object.
func (d *Deep) separate() {
	if last := d.out.Text[len(d.out.Text)-1]; last != '[' && last != '{' {
		d.raw(",")
	}
}

func (d *Deep) variables(names string, values []any) {
	d.raw("{")
	for _, value := range values {
		var name string
		name, names, _ = strings.Cut(names, " ")
		name, shared := strings.CutPrefix(name, "&") // its address is written as the variable, and gives it an identity
		d.separate()
		d.out.Key(name)
		d.root(name, reflect.ValueOf(value), shared)
	}
	d.raw("}")
}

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
	d.left, d.depth, d.zeroDepth, d.path = d.Budget, 0, 0, append(d.path[:0], name...)
	if isAddress {
		d.content(v, false)
	} else {
		d.value(v, false, withName)
	}
}

// content writes v. Unless a reference led to it, its flat parts are as a [Writer] has them.
func (d *Deep) content(v reflect.Value, behind bool) {
	d.left--
	switch kind := v.Kind(); {
	case kind == reflect.String:
		d.text(v.String())
	case kind == reflect.Struct && v.Type() != timeType, kind == reflect.Array:
		d.composite(v, behind)
	case kind != reflect.Interface && kind != reflect.Pointer && kind != reflect.Map && kind != reflect.Slice || v.IsNil():
		d.out.Value(v)
	case kind == reflect.Interface:
		d.value(v.Elem(), behind, withName)
	case kind == reflect.Pointer && opaque(v.Type().Elem()):
		d.out.Tagged("$text", v.Type().String())
	default:
		d.composite(v, true)
	}
}

// opaque reports whether a type's fields are machinery, which says nothing of the program and may be in use.
func opaque(t reflect.Type) bool {
	switch path := t.PkgPath(); path {
	case "context", "os", "reflect", "runtime", "sync", "testing":
		return t.Kind() == reflect.Struct
	case "time":
		return t.Kind() == reflect.Struct && t != timeType
	default:
		return strings.HasPrefix(path, "internal/") || runtimepath.IsMachinery(path) && path != thisPackage
	}
}

var thisPackage = reflect.TypeFor[Writer]().PkgPath()

func (d *Deep) composite(v reflect.Value, behind bool) {
	switch kind := v.Kind(); {
	case behind && opaque(v.Type()):
		d.out.Tagged("$text", v.Type().String())
		return
	case behind && (d.depth >= maxDepth || d.left < 0):
		d.out.Tagged("$cut", v.Type().String())
		return
	case kind != reflect.Struct && kind != reflect.Array && d.repeats(v):
		return
	}
	d.depth++
	switch v.Kind() {
	case reflect.Pointer:
		d.value(v.Elem(), true, withName)
	case reflect.Struct:
		d.fields(v, behind)
	case reflect.Map:
		d.entries(v)
	default:
		d.elements(v, behind)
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

func (d *Deep) text(text string) {
	d.left -= len(text) / bytesPerValue
	if len(text) > maxDeepString {
		d.out.Tagged("$cut", "string of "+strconv.Itoa(len(text))+" bytes that begins "+strconv.Quote(text[:maxString]))
	} else if utf8.ValidString(text) {
		d.out.quote(text)
	} else {
		d.out.Tagged("$text", strconv.Quote(text))
	}
}

// step writes v, which is reached from the current path by the given text.
func (d *Deep) step(v reflect.Value, behind bool, m mention, open, name, end string) {
	length := len(d.path)
	d.path = append(append(append(d.path, open...), name...), end...)
	d.value(v, behind, m)
	d.path = d.path[:length]
}

func (d *Deep) fields(v reflect.Value, behind bool) {
	d.raw("{")
	for i := range v.NumField() {
		if field := v.Type().Field(i); field.Name != "_" {
			d.separate()
			if d.out.field(field) {
				d.step(v.Field(i), behind, ifUnusual, ".", field.Name, "")
			}
		}
	}
	d.raw("}")
}

func (d *Deep) elements(v reflect.Value, behind bool) {
	d.raw("[")
	for i := range v.Len() {
		d.separate()
		if d.left <= 0 && (behind || i >= maxElements) {
			d.out.Tagged("$cut", strconv.Itoa(v.Len()-i)+" more")
			break
		}
		d.step(v.Index(i), behind, mentionOfElements(v.Type()), "[", strconv.Itoa(i), "]")
	}
	d.raw("]")
}

// An entry is a copy in the heap. What a map holds never points to a stack, even if the map is on one.
type entry struct {
	key, value reflect.Value
	name       string // of the key, as text
}

func (d *Deep) entries(v reflect.Value) {
	if v.Len() > maxEntries {
		d.out.Tagged("$cut", v.Type().String()+" of "+strconv.Itoa(v.Len())+" entries")
		return
	}
	entries, plain := d.sorted(v)
	if plain {
		d.raw("{")
	} else {
		d.raw(`{"$map":[`)
	}
	for i, e := range entries {
		d.separate()
		if d.left <= 0 && plain {
			d.raw(`"$cut":"` + strconv.Itoa(len(entries)-i) + ` more"`)
			break
		} else if d.left <= 0 {
			d.out.Tagged("$cut", strconv.Itoa(len(entries)-i)+" more")
			break
		}
		d.entry(e, i, plain, mentionOfElements(v.Type()))
	}
	if !plain {
		d.raw("]")
	}
	d.raw("}")
}

func (d *Deep) entry(e entry, index int, plain bool, m mention) {
	if !plain {
		d.raw("[")
		d.step(e.key, true, ifUnusual, "[key ", strconv.Itoa(index), "]")
		d.raw(",")
		d.step(e.value, true, m, "[value ", strconv.Itoa(index), "]")
		d.raw("]")
		return
	}
	d.out.Key(e.name)
	if e.key.Kind() == reflect.String {
		e.name = strconv.Quote(e.name)
	}
	d.step(e.value, true, m, "[", e.name, "]")
}

// sorted returns a map's entries, and whether their names can be the keys of an object.
func (d *Deep) sorted(v reflect.Value) (entries []entry, plain bool) {
	key := reflect.Zero(v.Type().Key())
	plain = key.CanInt() || key.CanUint() || key.Kind() == reflect.String
	var iterator reflect.MapIter // on the stack, like the map that it may point to
	for iterator.Reset(v); iterator.Next(); {
		e := entry{key: iterator.Key(), value: iterator.Value()}
		if key.Kind() == reflect.String {
			e.name = e.key.String()
			plain = plain && len(e.name) <= maxDeepString && utf8.ValidString(e.name) && !strings.HasPrefix(e.name, "$")
		} else {
			e.name = d.name(e.key)
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int {
		switch {
		case key.CanInt():
			return cmp.Compare(a.key.Int(), b.key.Int())
		case key.CanUint():
			return cmp.Compare(a.key.Uint(), b.key.Uint())
		}
		return cmp.Compare(a.name, b.name)
	})
	return entries, plain
}

// name returns the flat text of a key, or of what it points to.
func (d *Deep) name(key reflect.Value) string {
	if key.Kind() == reflect.Pointer && !key.IsNil() && !opaque(key.Type().Elem()) {
		key = key.Elem()
	}
	flat := Writer{Channel: d.Channel}
	flat.Value(key)
	return string(flat.Text)
}
