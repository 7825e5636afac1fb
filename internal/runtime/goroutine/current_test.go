package goroutine

import (
	"sync"
	"testing"
)

func TestEachGoroutineHasItsOwnG(t *testing.T) {
	if getg() != nil && idOffset == 0 {
		t.Error("the goroutine's id was not found, so every operation reads a stack trace")
	}
	defer func(was uintptr) { idOffset = was }(idOffset)
	for _, idOffset = range []uintptr{idOffset, 0} {
		distinct := map[*G]bool{}
		const rounds, together = 20, 20
		for range rounds {
			var begun, ended sync.WaitGroup
			var own [together]*G
			begun.Add(together)
			for i := range own {
				ended.Go(func() {
					g, id := Current()
					if id != readID() || g.ID == id {
						t.Errorf("a new goroutine has the id %d, and its G has %d", id, g.ID)
					}
					g.Begin(Life{ID: id, Number: uint64(i)})
					begun.Done()
					begun.Wait()
					own[i], _ = Current()
					if own[i] != g || g.ID != id || NumberOf(id) != uint64(i) {
						t.Errorf("goroutine %d lost its G", id)
					}
					g.End()
				})
			}
			ended.Wait()
			for _, g := range own {
				distinct[g] = true
			}
		}
		if len(distinct) > rounds*together/2 {
			t.Errorf("with the offset %d, %d goroutines at a time used %d Gs", idOffset, together, len(distinct))
		}
	}
}
