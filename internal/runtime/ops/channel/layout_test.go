package channel

import (
	"math/bits"
	"testing"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

var kept []unsafe.Pointer

// Neighbours that shared a cache line would slow each other at every event.
func TestBusyStructuresBeginCacheLines(t *testing.T) {
	if bits.UintSize != 64 {
		t.Skip("the padding is for 64-bit processors")
	}
	for range 8 {
		kept = []unsafe.Pointer{unsafe.Pointer(new(record)), unsafe.Pointer(new(parking)), unsafe.Pointer(new(goroutine.G))}
		for i, name := range []string{"record", "parking", "G"} {
			if offset := uintptr(kept[i]) % 64; offset != 0 {
				t.Fatalf("a %s begins %d bytes into a cache line; adjust its padding", name, offset)
			}
		}
	}
}
