package maporder

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/ops/syncs"
	"github.com/ddgen/ddgen/logging/trace"
)

// RangeSync is [sync.Map.Range].
//
// Other goroutines may change the map meanwhile. So each key is noted and then loaded, in an event
// that has its place among the map's others, and is passed over if it has gone by then. A load
// at the start and one at the end stand for what the loop learns from the keys that it does not find.
func RangeSync(at site.Text, m *sync.Map, visit func(key, value any) bool) {
	if !syncs.AccessMap(at, m, trace.Load, func(*trace.Record) (bool, bool) { return hasEntries(m), false }) {
		return
	}
	var w iteration
	w.begin(at, unknownSize)
	var finished bool
	if steered() {
		finished = steerSync(&w, m, visit)
	} else {
		finished = recordSync(&w, m, visit)
	}
	if finished {
		w.note(end)
		syncs.AccessMap(at, m, trace.Load, func(*trace.Record) (bool, bool) { return false, false })
	}
}

// recordSync reports whether the loop came to its end.
func recordSync(w *iteration, m *sync.Map, visit func(key, value any) bool) bool {
	for key, value := range m.Range {
		if !visitKey(w, m, key, value, visit) {
			return false
		}
	}
	return true
}

// steerSync reports whether the loop came to its end.
func steerSync(w *iteration, m *sync.Map, visit func(key, value any) bool) bool {
	c, s := newChooser[any, any](w), syncSource(m)
	for recording := gate.Installed.Recording; recording != nil; recording = gate.Installed.Recording {
		wanted := recording.Key(w.g, w.at)
		if wanted == end {
			return true
		}
		w.note(wanted)
		var key, value any
		// If the key is missing, the replay stops because the load has another result than it had.
		found := syncs.AccessMap(w.at, m, trace.Load, func(recorded *trace.Record) (found, wrote bool) {
			if recorded == nil || recorded.Value != 0 {
				key, value, found = c.follow(w, &s, wanted)
			}
			return found, false
		})
		if found && !visit(key, value) {
			return false
		}
	}
	for {
		key, value, found := c.pick(&s)
		if !found {
			return true
		}
		if !visitKey(w, m, key, value, visit) {
			return false
		}
	}
}

// visitKey visits an entry that the map had a moment ago, and reports whether the loop goes on.
func visitKey(w *iteration, m *sync.Map, key, value any, visit func(key, value any) bool) bool {
	w.note(w.shorten(hash(key)))
	found := syncs.AccessMap(w.at, m, trace.Load, func(*trace.Record) (bool, bool) {
		latest, found := m.Load(key)
		if found {
			value = latest
		}
		return found || isUnequal(key), false
	})
	return !found || visit(key, value)
}

// Stored tells a replay of a key that a sync.Map did not have. It must be called within the access that stored it.
// Range begins at the same end each time, so in a cache it often comes first to a key that no listing has.
func Stored(m *sync.Map, key any) {
	if gate.Installed.Recording == nil {
		return
	}
	s, w := syncSource(m), iteration{shift: longest}
	if l := s.sharedListing(); l != nil && !l.add(w.shorten(hash(key)), key) {
		s.share(nil)
	}
}

func syncSource(m *sync.Map) source[any, any] {
	return source[any, any]{address: unsafe.Pointer(m), kind: reflect.TypeFor[sync.Map](), size: unknownSize, all: m.Range, find: m.Load}
}

func hasEntries(m *sync.Map) bool {
	for range m.Range {
		return true
	}
	return false
}
