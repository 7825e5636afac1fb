package maporder

import (
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/object"
)

// Identity returns what a pointer or channel counts as in a key.
func Identity(p unsafe.Pointer) uint64 { return identity(p, "") }

// Identify gives p an identity that [Identity] returned in another process.
func Identify(p unsafe.Pointer, identity uint64) {
	if p != nil && identity > 1 {
		identities.Obtain(p, nil, object.Declaration{}, race.Uint64{}).State.Store(identity)
	}
}
