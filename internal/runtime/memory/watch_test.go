package memory

import (
	"runtime"
	"testing"
	"unsafe"
)

var global, pointerFree = new(int), 0

func TestWatch(t *testing.T) {
	if !handlesAreAddresses {
		t.Error("weak pointers have changed, so Alive takes its slow path")
	}
	defer func(was bool) { handlesAreAddresses = was }(handlesAreAddresses)
	for _, handlesAreAddresses = range []bool{handlesAreAddresses, false} {
		kept := new([64]byte)
		alive := []Watch{WatchHeap(unsafe.Pointer(kept)), PlaceOf(unsafe.Pointer(&kept[9])).Watch, PlaceOf(unsafe.Pointer(&global)).Watch, PlaceOf(unsafe.Pointer(&pointerFree)).Watch}
		dead := []Watch{WatchHeap(unsafe.Pointer(new([64]byte))), PlaceOf(unsafe.Pointer(&new([64]byte)[9])).Watch}
		runtime.GC()
		for i, w := range append(alive, dead...) {
			if w.Alive() != (i < len(alive)) {
				t.Errorf("watch %d: alive is %t", i, w.Alive())
			}
		}
		runtime.KeepAlive(kept)
	}
}

func TestPlacesInOneAllocationShareAWeakPointer(t *testing.T) {
	type pointers [100]*int // large enough to have a header in front
	counters, withHeader := make([]int32, 100_000), new(pointers)
	for name, places := range map[string][]unsafe.Pointer{
		"large":       {unsafe.Pointer(&counters[0]), unsafe.Pointer(&counters[1]), unsafe.Pointer(&counters[len(counters)-1])},
		"with header": {unsafe.Pointer(withHeader), unsafe.Pointer(&withHeader[99])},
	} {
		first := PlaceOf(places[0])
		for i, p := range places {
			place := PlaceOf(p)
			if place.Watch != first.Watch {
				t.Errorf("%s: place %d has a weak pointer of its own", name, i)
			}
			if place.Pointer() != p || !place.Is(p) || first.Is(p) != (i == 0) {
				t.Errorf("%s: place %d is mistaken for another", name, i)
			}
		}
	}
}
