package recorder

import (
	"slices"
	"testing"
	"unsafe"
)

// Other processors than amd64 publish every tag this way.
func TestPublishInWordChangesOneByte(t *testing.T) {
	for at := range 8 {
		var aligned uint64
		got, want := (*[8]byte)(unsafe.Pointer(&aligned))[:], []byte{1, 2, 3, 4, 5, 6, 7, 8}
		copy(got, want)
		publishInWord(&got[at], 200)
		want[at] = 200
		if !slices.Equal(got, want) {
			t.Errorf("a tag at %d leaves %v", at, got)
		}
	}
}
