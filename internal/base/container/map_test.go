package container

import (
	"math/rand/v2"
	"testing"
)

func TestMapAgreesWithGos(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var m Map[int]
	model := map[uint64]*int{}
	for i := range 20_000 {
		key := (1 + random.Uint64N(500)) << (3 * random.IntN(8))
		switch roll := random.IntN(1000); {
		case roll == 0:
			m.Keep(func(value *int) bool { return *value%2 == 0 })
			for key, value := range model {
				if value == nil || *value%2 != 0 {
					delete(model, key)
				}
			}
			if m.Len() != len(model) {
				t.Fatalf("kept %d keys, want %d", m.Len(), len(model))
			}
		case roll < 100:
			m.Put(key, nil)
			model[key] = nil
		case roll < 400:
			m.Put(key, &i)
			model[key] = &i
		}
		if m.Get(key) != model[key] {
			t.Fatalf("step %d: wrong value for %d", i, key)
		}
	}
}

func TestQueueKeepsOrderAsItGrows(t *testing.T) {
	var q Queue[int]
	next := 0
	for i := range 1000 {
		q.Push(i)
		if i%3 == 0 {
			if got := q.Pop(); got != next {
				t.Fatalf("got %d, want %d", got, next)
			}
			next++
		}
		if q.Len() != i+1-next || q.Len() > 0 && *q.At(q.Len() - 1) != i {
			t.Fatalf("after %d, the queue holds %d", i, q.Len())
		}
	}
}
