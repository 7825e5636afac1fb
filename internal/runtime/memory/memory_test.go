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
		alive := []Watch{WatchHeap(unsafe.Pointer(kept)), WatchAny(unsafe.Pointer(&kept[9])), WatchAny(unsafe.Pointer(&global)), WatchAny(unsafe.Pointer(&pointerFree))}
		dead := []Watch{WatchHeap(unsafe.Pointer(new([64]byte))), WatchAny(unsafe.Pointer(&new([64]byte)[9]))}
		runtime.GC()
		for i, w := range append(alive, dead...) {
			if w.Alive() != (i < len(alive)) {
				t.Errorf("watch %d: alive is %t", i, w.Alive())
			}
		}
		runtime.KeepAlive(kept)
	}
}
