package inspect

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/runtimepath"
)

// TypeName returns a type as the program's main package would spell it.
func TypeName(t reflect.Type) string { return eval.ShortTypeName(t.String()) }

// HasName reports whether a user may call t by name, in which packages can be left out.
func HasName(t reflect.Type, name string) bool { return eval.NamesType(name, t.String()) }

var predeclared = []any{
	false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0),
	float32(0), float64(0), complex64(0), complex128(0), time.Duration(0), struct{}{},
}

// typelinks lists the program's unnamed types, among them the pointer to each named one that an interface can hold.
//
//go:linkname typelinks reflect.typelinks
func typelinks() (sections []unsafe.Pointer, offsets [][]int32)

// typeNamed returns the type with a name: wanted, which may be nil, or else the one that could be assigned to wanted.
func typeNamed(name string, wanted reflect.Type) reflect.Type {
	switch concrete := wanted != nil && wanted.Kind() != reflect.Interface; {
	case concrete && (name == "" || HasName(wanted, name)):
		return wanted
	case name == "time.Duration": // the parser makes one of every time.Second
		return reflect.TypeFor[time.Duration]()
	case name == "":
		fail("the literal needs the name of its type")
	}
	for _, sample := range predeclared {
		if t := reflect.TypeOf(sample); HasName(t, name) {
			return t
		}
	}
	found := slices.Clone(linkedTypes(name))
	if len(found) > 1 && wanted != nil {
		found = slices.DeleteFunc(found, func(t reflect.Type) bool {
			return !t.AssignableTo(wanted) && !reflect.PointerTo(t).AssignableTo(wanted)
		})
	}
	if len(found) > 1 { // the program's own comes before a library's
		if i := slices.IndexFunc(found, isOfMain); i >= 0 {
			return found[i]
		}
		fail("%s may be %v or %v; add its package", name, found[0], found[1])
	}
	if len(found) == 1 {
		return found[0]
	}
	if element, ok := strings.CutPrefix(name, "[]"); ok {
		return reflect.SliceOf(typeNamed(element, nil))
	}
	if wanted != nil {
		fail("cannot use %s as %s: the program has no such type, and its functions cannot be called", name, TypeName(wanted))
	}
	fail("the program has no type %s, and its functions cannot be called", name)
	return nil
}

func isOfMain(t reflect.Type) bool { return t.PkgPath() == "main" }

// isMachinery reports whether a type is ddgen's or the compiler's, or a list of such or a reference to one.
func isMachinery(t reflect.Type) bool {
	for t.Name() == "" && slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map, reflect.Chan}, t.Kind()) {
		t = t.Elem()
	}
	return runtimepath.IsMachinery(t.PkgPath()) || strings.Contains(t.String(), "go.shape.")
}

// linked keeps what [linkedTypes] has found for each name, since a breakpoint's condition asks at every hit.
var linked sync.Map

// linkedTypes returns the program's types that have a name. The caller must not change the list.
//
// Each offset of typelinks leads to the description of a type, in the executable's read-only data. That is what the
// first word of an interface points to, so an interface with that word and no data gives the reflect.Type.
//
//go:nocheckptr
func linkedTypes(name string) (found []reflect.Type) {
	if known, ok := linked.Load(name); ok {
		return known.([]reflect.Type)
	}
	last := name[strings.LastIndexAny(name, ".*] ")+1:]
	sections, offsets := typelinks()
	for i, section := range sections {
		for _, offset := range offsets[i] {
			var sample any
			(*interfaceWords)(unsafe.Pointer(&sample)).kind = unsafe.Add(section, offset)
			t := reflect.TypeOf(sample)
			if t.Kind() == reflect.Pointer && t.Name() == "" && name[0] != '*' {
				t = t.Elem()
			}
			if (last == "byte" || last == "rune" || last == "any" || strings.HasSuffix(t.String(), last)) && !isMachinery(t) && HasName(t, name) && !slices.Contains(found, t) {
				found = append(found, t)
			}
		}
	}
	linked.Store(name, found)
	return found
}
