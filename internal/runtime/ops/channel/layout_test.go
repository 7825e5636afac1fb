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

// If the check failed, nothing would break, but every channel would take the slow path.
func TestGoLaysChannelsOutAsExpected(t *testing.T) {
	if !Readable() {
		t.Fatal("the header does not fit this release of Go")
	}
	c := make(chan string, 3)
	for _, message := range []string{"gone", "first", "second"} {
		c <- message
	}
	<-c
	c <- "third" // wraps around
	view := Peek(Address(c), 3)
	if view.Length != 3 || view.Closed || view.Messages[0].String() != "first" || view.Messages[2].String() != "third" {
		t.Errorf("got %+v", view)
	}
}
