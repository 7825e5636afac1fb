package container

import (
	"sync"
	"testing"
)

func TestCacheGivesAllRivalsOneValue(t *testing.T) {
	var cache Cache[int]
	var got [4][200]*int
	var group sync.WaitGroup
	for rival := range got {
		group.Go(func() {
			for i := range got[rival] {
				got[rival][i] = cache.Add(uint64(i+1), new(int))
			}
		})
	}
	group.Wait()
	for rival := range got {
		for i, value := range got[rival] {
			if value == nil || value != cache.Get(uint64(i+1)) {
				t.Fatalf("rival %d got another value for key %d than the cache has", rival, i+1)
			}
		}
	}
}
