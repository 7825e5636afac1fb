// Package maporder records and reproduces the order in which maps are iterated.
//
// While recording, Go's own order stands, and a hash of each key is noted as it
// comes. A replay finds the key again by its hash. So a hash must be the same in
// every run: a pointer or channel in a key counts as the identity that it was
// given when it was first inserted in a map, and a uintptr as the one that the
// recording inserted in its place.
//
// Start with [Iterator]. A loop whose order a replay or a search decides is called steered, and gets its entries from a [chooser].
package maporder

import (
	"math"
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

var (
	// An identity is 0 until it is given, and 2 or more after. While recording, the first compare-and-swap settles it.
	identities   object.Table[race.Uint64]
	lastIdentity race.Uint64
	unidentified race.Uint64 // counts the times that a replay has hashed a pointer that has no identity
)

// Insert gives an identity to each pointer in a key that is about to go into a map.
func Insert[K any](at site.Text, key K) {
	switch any(key).(type) {
	case nil, string, int:
	default:
		hashValue(0, reflect.ValueOf(key), at)
	}
}

func hash[K any](key K) uint64 {
	switch key := any(key).(type) {
	case string:
		return hashString(key)
	case int:
		return hashInt(key)
	case reflected:
		return hashReflected(key.Value)
	}
	return hashValue(1, reflect.ValueOf(key), "")
}

func hashString(key string) uint64 { return wire.MixString(uint64(reflect.String), key) }
func hashInt(key int) uint64       { return wire.Mix(uint64(reflect.Int)<<56, uint64(key)) }

// hashReflected returns what [hash] does for the value that key holds.
func hashReflected(key reflect.Value) uint64 {
	if key.Kind() == reflect.Interface {
		key = key.Elem()
	}
	switch {
	case !key.IsValid():
	case key.Type() == reflect.TypeFor[string]():
		return hashString(key.String())
	case key.Type() == reflect.TypeFor[int]():
		return hashInt(int(key.Int()))
	}
	return hashValue(1, key, "")
}

// hashValue adds v to sum. If inserting names a site, it first gives identities to v's pointers.
func hashValue(sum uint64, v reflect.Value, inserting site.Text) uint64 {
	if !v.IsValid() {
		return wire.Mix(sum, 1)
	}
	// Keys of an interface type may differ only in their types.
	return hashFields(wire.MixString(sum, v.Type().String()), v, inserting)
}

func hashFields(sum uint64, v reflect.Value, inserting site.Text) uint64 {
	switch kind := v.Kind(); {
	case v.CanInt():
		return wire.Mix(sum, uint64(v.Int()))
	case kind == reflect.Uintptr:
		return wire.Mix(sum, addressIdentity(v.Uint(), inserting))
	case v.CanUint():
		return wire.Mix(sum, v.Uint())
	case v.CanFloat():
		return wire.Mix(sum, math.Float64bits(v.Float()))
	case v.CanComplex():
		return wire.Mix(wire.Mix(sum, math.Float64bits(real(v.Complex()))), math.Float64bits(imag(v.Complex())))
	case kind == reflect.String:
		return wire.MixString(sum, v.String())
	case kind == reflect.Bool && v.Bool():
		return wire.Mix(sum, 2)
	case kind == reflect.Pointer || kind == reflect.Chan || kind == reflect.UnsafePointer:
		return wire.Mix(sum, identity(v.UnsafePointer(), inserting))
	case kind == reflect.Interface:
		return hashValue(sum, v.Elem(), inserting)
	case kind == reflect.Array:
		for i := range v.Len() {
			sum = hashFields(sum, v.Index(i), inserting)
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			sum = hashFields(sum, v.Field(i), inserting)
		}
	}
	return wire.Mix(sum, 3)
}

// identity returns 0 for nil, and 1 for a pointer that only uninstrumented code has inserted.
//
//go:norace
func identity(p unsafe.Pointer, inserting site.Text) uint64 {
	if p == nil {
		return 0
	}
	entry := identities.Find(p)
	if inserting == "" {
		if entry != nil {
			return entry.State.Load()
		}
		if gate.Installed.Recording != nil {
			unidentified.Add(1)
		}
		return 1
	}
	g := gate.Current(inserting)
	if entry == nil {
		entry = identities.Obtain(p, nil, object.Declaration{}, race.Uint64{})
	}
	// Two goroutines may race to be the first, so every insertion is noted.
	if recording := gate.Installed.Recording; recording != nil {
		recorded := recording.Key(g, inserting)
		entry.State.Store(recorded)
		// A debugger may end the replay, and the identities that follow must be new.
		for last := lastIdentity.Load(); last < recorded && !lastIdentity.CompareAndSwap(last, recorded); {
			last = lastIdentity.Load()
		}
	} else if entry.State.Load() == 0 {
		entry.State.CompareAndSwap(0, 1+lastIdentity.Add(1))
	}
	number := entry.State.Load()
	g.Note(&trace.Record{Kind: trace.Key, Value: int64(number)})
	return number
}

// standIns has, in a replay, the identity of each inserted uintptr that is not the recorded one.
var standIns struct {
	race.Mutex
	container.Map[uint64]
}

// addressIdentity is [identity] for a uintptr, which may be an address or a plain number. A recording keeps nothing of it.
//
//go:norace
func addressIdentity(address uint64, inserting site.Text) uint64 {
	own := wire.Mix(0, address) | 1
	number, recording := own, gate.Installed.Recording
	if inserting != "" {
		g := gate.Current(inserting)
		if recording != nil {
			number = recording.Key(g, inserting)
		}
		g.Note(&trace.Record{Kind: trace.Key, Value: int64(number)})
	}
	if recording == nil {
		return number
	}
	standIns.Lock()
	defer standIns.Unlock()
	switch known := standIns.Get(own); {
	case known == nil && number != own:
		standIns.Put(own, new(number))
	case known != nil && inserting != "":
		*known = number
	case known != nil:
		return *known
	}
	return number
}

// Identity returns what a pointer or channel counts as in a key.
func Identity(p unsafe.Pointer) uint64 { return identity(p, "") }

// Identify gives p an identity that [Identity] returned in another process.
func Identify(p unsafe.Pointer, identity uint64) {
	if p != nil && identity > 1 {
		identities.Obtain(p, nil, object.Declaration{}, race.Uint64{}).State.Store(identity)
	}
}
