package timing

import (
	"time"
	"unsafe"
)

// WithWall returns now with another wall reading, in nanoseconds since 1970. The monotonic
// one stays real, so that deadlines which the program hands to uninstrumented code still make sense.
func WithWall(now time.Time, wall int64) time.Time {
	shifted := now.Add(time.Unix(0, wall).Sub(now.Round(0)))
	// A Time begins with two words. The second is the monotonic reading, as long as the first has its top bit set.
	if words := (*[2]uint64)(unsafe.Pointer(&shifted)); words[0]>>63 != 0 {
		words[1] = (*[2]uint64)(unsafe.Pointer(&now))[1]
	}
	return shifted
}
