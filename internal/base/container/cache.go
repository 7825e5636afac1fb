package container

import "github.com/ddgen/ddgen/internal/base/race"

// A Cache is a [Map] that any goroutine may add to, and in which a key keeps its first value. The zero Cache is empty.
type Cache[T any] struct {
	values Map[T]
	mutex  race.Mutex
}

// Get returns the value for key, or nil. It takes no lock.
//
//go:norace
func (c *Cache[T]) Get(key uint64) *T { return c.values.Get(key) }

// Add gives key a value unless it has one, and returns the one that it then has.
//
//go:norace
func (c *Cache[T]) Add(key uint64, value *T) *T {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if first := c.values.Get(key); first != nil {
		return first
	}
	c.values.Put(key, value)
	return value
}
