package valuejson

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An Entry of a map is a copy in the heap. What a map holds never points to a stack, even if the map is on one.
type Entry struct {
	Key, Value reflect.Value
	Name       string // the key as text
}

// SortedEntries returns those of a map in the order of their keys, if those are integers, or else of their names.
func SortedEntries(m reflect.Value, name func(key reflect.Value) string) []Entry {
	entries := make([]Entry, 0, m.Len())
	var iterator reflect.MapIter // on the stack, like the map that it may point to
	for iterator.Reset(m); iterator.Next(); {
		key := iterator.Key()
		entries = append(entries, Entry{key, iterator.Value(), name(key)})
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		switch {
		case a.Key.CanInt():
			return cmp.Compare(a.Key.Int(), b.Key.Int())
		case a.Key.CanUint():
			return cmp.Compare(a.Key.Uint(), b.Key.Uint())
		}
		return cmp.Compare(a.Name, b.Name)
	})
	return entries
}

// keyName returns a string itself, and otherwise the flat JSON of a key or of what it points to.
func (d *Deep) keyName(key reflect.Value) string {
	if key.Kind() == reflect.String {
		return key.String()
	} else if key.Kind() == reflect.Pointer && !key.IsNil() && !IsMachinery(key.Type().Elem()) {
		key = key.Elem()
	}
	flat := Writer{Channel: d.Channel}
	flat.Value(key)
	return string(flat.Text)
}

// needsPair reports whether a key cannot be that of a JSON object, or might be taken for a tag there.
func needsPair(e Entry) bool {
	return len(e.Name) > maxDeepString || !utf8.ValidString(e.Name) || strings.HasPrefix(e.Name, "$")
}

// entries writes a map as an object if its keys allow that, and otherwise as a list of pairs.
func (d *Deep) entries(v reflect.Value) {
	if v.Len() > maxEntries {
		d.out.Tagged("$cut", v.Type().String()+" of "+strconv.Itoa(v.Len())+" entries")
		return
	}
	entries, key := SortedEntries(v, d.keyName), reflect.Zero(v.Type().Key())
	if key.CanInt() || key.CanUint() || key.Kind() == reflect.String && !slices.ContainsFunc(entries, needsPair) {
		d.object(entries, mentionOfElements(v.Type()))
	} else {
		d.pairs(entries, mentionOfElements(v.Type()))
	}
}

func (d *Deep) object(entries []Entry, m mention) {
	d.out.Raw("{")
	for i, e := range entries {
		d.out.Separate()
		if d.left <= 0 {
			d.out.Raw(`"$cut":"` + strconv.Itoa(len(entries)-i) + ` more"`)
			break
		}
		d.out.Key(e.Name)
		if e.Key.Kind() == reflect.String {
			e.Name = strconv.Quote(e.Name)
		}
		d.step(e.Value, m, "[", e.Name, "]")
	}
	d.out.Raw("}")
}

func (d *Deep) pairs(entries []Entry, m mention) {
	d.out.Raw(`{"$map":[`)
	for i, e := range entries {
		d.out.Separate()
		if d.left <= 0 {
			d.out.Tagged("$cut", strconv.Itoa(len(entries)-i)+" more")
			break
		}
		d.out.Raw("[")
		d.step(e.Key, ifUnusual, "[key ", strconv.Itoa(i), "]")
		d.out.Raw(",")
		d.step(e.Value, m, "[value ", strconv.Itoa(i), "]")
		d.out.Raw("]")
	}
	d.out.Raw("]}")
}
