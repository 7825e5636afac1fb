// Package ancestry tells a process whether a recorded one started it, and whether both record in the same place.
//
// The environment cannot say so, since a parent may replace it. An open file would be seen by
// the child, and a parent's id is of no use once the parent has ended. So a recorded process
// leaves a number where the system hands it on unasked: on Unix, in a resource limit.
package ancestry

import "github.com/ddgen/ddgen/internal/base/wire"

// A mark is a tag above a hash of the place. It is positive as an int32, as some readers of limits require.
const (
	hashBits = 24
	tag      = 0x7d
)

func markOf(place string) uint32 {
	return tag<<hashBits | uint32(wire.MixString(0, place)>>(64-hashBits))
}

// Compare reports whether the process has a recorded ancestor, and whether place is what the nearest has given to [Set].
func Compare(place string) (child, same bool) {
	mark := readMark()
	return mark>>hashBits == tag, mark == markOf(place)
}

// Set tells the descendants of this process where it records. If the system refuses, they take themselves for the first.
func Set(place string) { writeMark(markOf(place)) }
