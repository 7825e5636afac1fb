package inspect

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/valuejson"
)

// About how many bytes a value may take. The rest is left out, and … stands for it.
const (
	short    = 200
	long     = 8000
	maxDepth = 12
)

type formatter struct {
	*Scope
	text  []byte
	limit int
	path  []unsafe.Pointer // the references that led here
}

func (s *Scope) format(v reflect.Value, limit int) string {
	f := formatter{Scope: s, limit: limit}
	f.value(v, true)
	return string(f.text)
}

func (f *formatter) write(parts ...string) {
	for _, text := range parts {
		f.text = append(f.text, text...)
	}
}

// value writes v. typed says that nothing around it gives its type.
func (f *formatter) value(v reflect.Value, typed bool) {
	switch kind := v.Kind(); {
	case !v.IsValid() || isNillable(kind) && v.IsNil():
		f.write("nil")
	case v.Type() == reflect.TypeFor[time.Duration]():
		f.write(time.Duration(v.Int()).String())
	case v.Type() == timeType:
		f.write(valuejson.TimeText(v))
	case kind == reflect.Bool:
		f.write(strconv.FormatBool(v.Bool()))
	case v.CanInt():
		f.write(strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		f.write(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		f.write(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()))
	case v.CanComplex():
		f.write(strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits()))
	case kind == reflect.String:
		f.quoted(v.String())
	case kind == reflect.Interface:
		f.held(v.Elem())
	case kind == reflect.Chan && f.Describe != nil:
		f.write(TypeName(v.Type()), f.Describe(v.UnsafePointer()))
	case kind == reflect.Chan || kind == reflect.Func || kind == reflect.UnsafePointer:
		f.write(TypeName(v.Type()))
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		f.write(TypeName(v.Type()), "(")
		f.quoted(unsafe.String((*byte)(v.UnsafePointer()), v.Len()))
		f.write(")")
	case kind == reflect.Pointer:
		f.pointer(v)
	default:
		f.composite(v, typed)
	}
}

// held writes what an interface holds, with a conversion if its literal would not give its type.
func (f *formatter) held(v reflect.Value) {
	if kind := v.Kind(); v.Type().PkgPath() == "" || kind > reflect.Complex128 && kind != reflect.String {
		f.value(v, true)
		return
	}
	f.write(TypeName(v.Type()), "(")
	f.value(v, true)
	f.write(")")
}

func (f *formatter) quoted(text string) {
	room := max(f.limit-len(f.text), 40)
	f.write(strconv.Quote(text[:min(len(text), room)]))
	if len(text) > room {
		f.write("… ", strconv.Itoa(len(text)), " bytes")
	}
}

func (f *formatter) pointer(v reflect.Value) {
	if v.Type().String() == "*errors.errorString" {
		f.write("errors.New(")
		f.quoted(v.Elem().Field(0).String())
		f.write(")")
		return
	}
	f.write("&")
	if cyclic := slices.Contains(f.path, v.UnsafePointer()); cyclic && v.Elem().Kind() != reflect.Struct || len(f.path) > maxDepth {
		f.write("…")
		return
	} else if cyclic {
		f.write(TypeName(v.Type().Elem()), "{…}")
		return
	}
	f.path = append(f.path, v.UnsafePointer())
	f.value(v.Elem(), true)
	f.path = f.path[:len(f.path)-1]
}

// isHidden reports whether the console leaves out a struct's fields. Beside machinery it hides the state
// of the libraries that run goroutines of their own, which go on while the program is halted.
func isHidden(t reflect.Type) bool {
	switch root, _, _ := strings.Cut(t.PkgPath(), "/"); root {
	case "crypto", "database", "log", "os", "runtime", "testing":
		return true
	case "net":
		return t.PkgPath() != "net/url" && t.Name() != "Request" && !strings.HasSuffix(t.Name(), "Addr")
	}
	return valuejson.IsMachinery(t)
}

func (f *formatter) composite(v reflect.Value, typed bool) {
	if typed {
		f.write(TypeName(v.Type()))
	}
	f.write("{")
	f.path = append(f.path, nil)
	switch kind := v.Kind(); {
	case len(f.path) > maxDepth || kind == reflect.Struct && isHidden(v.Type()):
		f.write("…")
	case kind == reflect.Struct:
		f.list(v.NumField(), func(i int) {
			f.write(v.Type().Field(i).Name, ": ")
			f.value(fieldOf(v, i), true)
		})
	case kind != reflect.Map:
		f.list(v.Len(), func(i int) { f.value(v.Index(i), false) })
	case !f.mayRead(v) || v.Len() > maxLength:
		f.write("… ", strconv.Itoa(v.Len()), " entries")
	default:
		f.entries(v)
	}
	f.path = f.path[:len(f.path)-1]
	f.write("}")
}

func (f *formatter) list(count int, element func(int)) {
	for i := range count {
		if i > 0 {
			f.write(", ")
		}
		if len(f.text) > f.limit {
			f.write("… ", strconv.Itoa(count-i), " more")
			return
		}
		element(i)
	}
}

func (f *formatter) entries(v reflect.Value) {
	entries := valuejson.SortedEntries(v, f.keyText)
	f.list(len(entries), func(i int) {
		f.write(entries[i].Name, ": ")
		f.value(entries[i].Value, false)
	})
}

func (f *formatter) keyText(key reflect.Value) string {
	text := formatter{Scope: f.Scope, limit: short, path: f.path}
	text.value(key, false)
	return string(text.text)
}
