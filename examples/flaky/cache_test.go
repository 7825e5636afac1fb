package flaky

import (
	"sync"
	"testing"
)

func TestLoadsOnce(t *testing.T) {
	loads := make(chan string, 2)
	cache := NewCache(func(key string) string {
		loads <- key
		return "value"
	})
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { cache.Get("key") })
	}
	wg.Wait()
	if len(loads) != 1 {
		t.Errorf("the key was loaded %d times", len(loads))
	}
}
