package rt

import (
	"iter"
	"reflect"

	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/ops/maporder"
)

// A reflectValue has the channel and map methods of a [reflect.Value]. Each leaves a
// misuse to package reflect, which has the panic for it.
type reflectValue struct {
	site  Site
	value reflect.Value
}

// Reflected stands in for v.
func Reflected(s Site, v reflect.Value) reflectValue { return reflectValue{s, v} }

// cases returns the select that does one operation on v, or nil if that would be a misuse.
func (v reflectValue) cases(direction reflect.SelectDir, x reflect.Value, poll bool) []reflect.SelectCase {
	cases := []reflect.SelectCase{{Dir: direction, Chan: v.value, Send: x}}
	if poll {
		cases = append(cases, reflect.SelectCase{Dir: reflect.SelectDefault})
	}
	if !v.value.IsValid() || !channel.CanReflect(cases) {
		return nil
	}
	return cases
}

// Send is [reflect.Value.Send].
func (v reflectValue) Send(x reflect.Value) {
	if cases := v.cases(reflect.SelectSend, x, false); cases != nil {
		channel.ReflectSelect(v.site, cases)
		return
	}
	v.value.Send(x)
}

// TrySend is [reflect.Value.TrySend].
func (v reflectValue) TrySend(x reflect.Value) bool {
	if cases := v.cases(reflect.SelectSend, x, true); cases != nil {
		chosen, _, _ := channel.ReflectSelect(v.site, cases)
		return chosen == 0
	}
	return v.value.TrySend(x)
}

// Recv is [reflect.Value.Recv].
func (v reflectValue) Recv() (x reflect.Value, ok bool) {
	if cases := v.cases(reflect.SelectRecv, reflect.Value{}, false); cases != nil {
		_, x, ok = channel.ReflectSelect(v.site, cases)
		return x, ok
	}
	return v.value.Recv()
}

// TryRecv is [reflect.Value.TryRecv].
func (v reflectValue) TryRecv() (x reflect.Value, ok bool) {
	if cases := v.cases(reflect.SelectRecv, reflect.Value{}, true); cases != nil {
		_, x, ok = channel.ReflectSelect(v.site, cases)
		return x, ok
	}
	return v.value.TryRecv()
}

// Close is [reflect.Value.Close].
func (v reflectValue) Close() {
	if v.value.Kind() == reflect.Chan && v.value.CanInterface() && v.value.Type().ChanDir()&reflect.SendDir != 0 {
		channel.Close(v.site, v.value.UnsafePointer())
		return
	}
	v.value.Close()
}

// Seq is [reflect.Value.Seq].
func (v reflectValue) Seq() iter.Seq[reflect.Value] {
	if v.value.Kind() == reflect.Map {
		return func(yield func(reflect.Value) bool) {
			for it := v.value.MapRange(); maporder.Next(v.site, it) && yield(it.Key()); {
			}
		}
	}
	if v.value.Kind() != reflect.Chan {
		return v.value.Seq()
	}
	return func(yield func(reflect.Value) bool) {
		for x, ok := v.Recv(); ok && yield(x); x, ok = v.Recv() {
		}
	}
}

// Seq2 is [reflect.Value.Seq2].
func (v reflectValue) Seq2() iter.Seq2[reflect.Value, reflect.Value] {
	if v.value.Kind() != reflect.Map {
		return v.value.Seq2()
	}
	return func(yield func(key, value reflect.Value) bool) {
		for it := v.value.MapRange(); maporder.Next(v.site, it) && yield(it.Key(), it.Value()); {
		}
	}
}

// MapKeys is [reflect.Value.MapKeys].
func (v reflectValue) MapKeys() []reflect.Value { return maporder.Reorder(v.site, v.value.MapKeys()) }

// SetMapIndex is [reflect.Value.SetMapIndex].
func (v reflectValue) SetMapIndex(key, element reflect.Value) {
	if element.IsValid() {
		maporder.InsertValue(v.site, key)
	}
	v.value.SetMapIndex(key, element)
}

// MapIter stands in for it as the receiver of Next.
func MapIter(s Site, it *reflect.MapIter) mapIter { return mapIter{s, it} }

type mapIter struct {
	site Site
	real *reflect.MapIter
}

func (m mapIter) Next() bool { return maporder.Next(m.site, m.real) }

// ReflectSelect stands in for [reflect.Select], which it is given.
func ReflectSelect(s Site, real func([]reflect.SelectCase) (int, reflect.Value, bool)) func([]reflect.SelectCase) (int, reflect.Value, bool) {
	return func(cases []reflect.SelectCase) (int, reflect.Value, bool) {
		if !channel.CanReflect(cases) {
			return real(cases)
		}
		return channel.ReflectSelect(s, cases)
	}
}

// ReflectMakeChan stands in for [reflect.MakeChan], which it is given.
func ReflectMakeChan(s Site, real func(reflect.Type, int) reflect.Value) func(reflect.Type, int) reflect.Value {
	return func(t reflect.Type, capacity int) reflect.Value {
		c := real(t, capacity)
		channel.Made(s, c.UnsafePointer(), false)
		return c
	}
}
