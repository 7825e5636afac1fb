// Package flaky has a bug that its test rarely shows. docs/explore.md finds and fixes it.
//
// It is a module of its own, so that the test does not run with ddgen's.
package flaky

import "sync"

// A Cache loads each key once, however many ask for it.
type Cache struct {
	load    func(key string) string
	mu      sync.RWMutex
	entries map[string]func() string
}

// NewCache returns an empty cache.
func NewCache(load func(key string) string) *Cache {
	return &Cache{load: load, entries: map[string]func() string{}}
}

// Get returns the value of key, and loads it if nobody has.
func (c *Cache) Get(key string) string {
	c.mu.RLock()
	entry := c.entries[key]
	c.mu.RUnlock()
	if entry == nil {
		entry = c.add(key)
	}
	return entry()
}

func (c *Cache) add(key string) func() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries[key] = sync.OnceValue(func() string { return c.load(key) })
	return c.entries[key]
}
