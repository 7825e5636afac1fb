package restore

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/flatcodec"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
)

// channels names the channels of this process by their numbers in the recording.
type channels struct {
	mutex    sync.Mutex
	recorded []uint64 // by their own numbers
	// The rest is nil in an index replay. On a route, every channel is kept alive, since a state to come may hold it.
	byNumber   map[uint64]unsafe.Pointer
	standIns   map[unsafe.Pointer]uint64
	capacities map[uint64]uint64
}

func (c *channels) made(number uint64, o *object.Object) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.recorded = race.Extend(c.recorded, o.Number)
	c.recorded[o.Number] = number
	if c.byNumber != nil {
		c.byNumber[number] = object.Address(o)
	}
}

func (c *channels) isStandIn(o *object.Object) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return !o.Made && c.standIns[object.Address(o)] != 0
}

// Number implements [heapcodec.Channels].
func (c *channels) Number(p unsafe.Pointer) uint64 {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if own := channel.MadeNumber(p); own != 0 && own < uint64(len(c.recorded)) {
		return c.recorded[own]
	}
	return c.standIns[p]
}

// Channel implements [heapcodec.Channels].
func (c *channels) Channel(number uint64, t reflect.Type, capacity int) unsafe.Pointer {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	p := c.byNumber[number]
	if p == nil {
		p = reflect.MakeChan(reflect.ChanOf(reflect.BothDir, t.Elem()), max(capacity, int(c.capacities[number]))).UnsafePointer()
		c.byNumber[number], c.standIns[p] = p, number
	}
	return p
}

// decodeFlat stores at p the value of type t that data begins with, and returns the rest of data.
func (c *channels) decodeFlat(data []byte, t reflect.Type, p unsafe.Pointer) ([]byte, error) {
	return flatcodec.Of(t).Decode(data, p, func(number uint64, t reflect.Type) unsafe.Pointer { return c.Channel(number, t, 0) })
}
