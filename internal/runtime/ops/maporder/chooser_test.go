package maporder

import (
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"unsafe"
	"weak"
)

// A counted is a map that counts the entries that choosers list.
type counted[K comparable] struct {
	m      map[K]int
	listed int
}

var onHeap any

func newCounted[K comparable](size int, key func(int) K) *counted[K] {
	c := &counted[K]{m: map[K]int{}}
	onHeap = c.m
	for i := range size {
		c.m[key(i)] = i
	}
	onHeap = nil
	return c
}

func itself(i int) int { return i }

func (c *counted[K]) source() *source[K, int] {
	return &source[K, int]{
		address: *(*unsafe.Pointer)(unsafe.Pointer(&c.m)), kind: reflect.TypeFor[K](), size: len(c.m),
		find: func(key K) (int, bool) { value, found := c.m[key]; return value, found },
		all: func(yield func(K, int) bool) {
			for key, value := range c.m {
				c.listed++
				if !yield(key, value) {
					return
				}
			}
		},
	}
}

// follow replays a loop that was left at its first key.
func (c *counted[K]) follow(t *testing.T, want K) {
	t.Helper()
	w := iteration{shift: longest}
	got, value, found := new(chooser[K, int]).follow(&w, c.source(), w.shorten(hash(want)))
	if !found || got != want || value != c.m[want] {
		t.Fatalf("following %v gave %v, %d, %t", want, got, value, found)
	}
}

// search is a loop under a search.
func (c *counted[K]) search(seed uint64, body func(K, int) bool) {
	loop := new(chooser[K, int])
	loop.random.Seed(seed, 0)
	for {
		key, value, found := loop.pick(c.source())
		if !found || !body(key, value) {
			return
		}
	}
}

func (c *counted[K]) evict(seed uint64) (evicted K) {
	c.search(seed, func(key K, _ int) bool { evicted = key; return false })
	delete(c.m, evicted)
	return evicted
}

func TestReplayedEvictionsShareOneListing(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	const size = 5000
	c := newCounted(size, itself)
	for _, key := range rand.Perm(size) {
		c.follow(t, key)
		delete(c.m, key)
	}
	if c.listed != size {
		t.Errorf("emptying a map of %d listed %d entries", size, c.listed)
	}
}

func TestReplayFindsKeysInsertedSinceTheListing(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	c := newCounted(1000, itself)
	c.follow(t, 1)
	c.m[1], c.m[2000] = -1, -2
	c.follow(t, 1)
	c.follow(t, 2000)
	delete(c.m, 5)
	w := iteration{shift: longest}
	if _, _, found := new(chooser[int, int]).follow(&w, c.source(), w.shorten(hash(5))); found {
		t.Error("a deleted key was handed out")
	}
}

func TestReplayKeepsNoDeletedKey(t *testing.T) {
	type key struct{ name *[64]byte }
	c := newCounted(1000, func(i int) key {
		name := new([64]byte)
		Identify(unsafe.Pointer(name), uint64(2+i))
		return key{name}
	})
	first := slices.Collect(maps.Keys(c.m))[0]
	watched := weak.Make(first.name)
	c.follow(t, first)
	delete(c.m, first)
	runtime.GC()
	if watched.Value() != nil {
		t.Error("the key is still alive")
	}
	runtime.KeepAlive(c)
}

func TestSearchedEvictionsAreCheapAndRepeatable(t *testing.T) {
	const size, rounds = 2000, 10000
	var orders [2][]int
	for run := range orders {
		c := newCounted(size, itself)
		for round := range rounds {
			orders[run] = append(orders[run], c.evict(uint64(round)))
			c.m[size+round] = round
			if run == 1 && round%2500 == 0 {
				runtime.GC()
			}
		}
		if limit := 2 * (size + rounds); c.listed > limit || len(c.m) != size {
			t.Errorf("%d evictions listed %d entries and left %d; want at most %d and %d", rounds, c.listed, len(c.m), limit, size)
		}
	}
	if !slices.Equal(orders[0], orders[1]) {
		t.Error("the same seeds evicted other keys")
	}
}

// Whatever earlier loops have left behind, a loop gets each entry that stays once, with its latest value, and none that has gone.
func TestSearchedLoopsKeepGosRules(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		c := newCounted(200, func(i int) float64 { return float64(i) })
		c.m[math.NaN()], c.m[math.NaN()] = -1, -2
		for round := range seed % 8 {
			c.evict(round)
			c.m[float64(1000+round)] = 0
		}
		due, visits, nans := maps.Clone(c.m), map[float64]int{}, 0
		c.search(seed, func(key float64, value int) bool {
			if math.IsNaN(key) {
				nans += value
				return true
			}
			if latest, present := c.m[key]; !present || latest != value {
				t.Fatalf("seed %d: got %v: %d, but the map has %d, %t", seed, key, value, latest, present)
			}
			visits[key]++
			other := float64(random.IntN(300))
			if random.IntN(2) == 0 {
				c.m[other]++
			} else {
				delete(c.m, other)
				delete(due, other)
			}
			return true
		})
		for key := range due {
			if !math.IsNaN(key) && visits[key] != 1 {
				t.Errorf("seed %d: %v was visited %d times", seed, key, visits[key])
			}
		}
		if nans != -3 {
			t.Errorf("seed %d: the values of the NaN keys add up to %d", seed, nans)
		}
	}
}

func TestMapIterLayoutIsKnown(t *testing.T) {
	if !mapIterIsKnown {
		t.Error("reflect.MapIter has changed, so a replay cannot steer it")
	}
}

func TestReflectedKeysHashAsPlainOnes(t *testing.T) {
	type named string
	for _, key := range []any{nil, 1, "a", named("a"), 1.5, struct{ a, b any }{1, "x"}} {
		if boxed := reflect.ValueOf(&key).Elem(); hashReflected(boxed) != hash(key) || hashReflected(boxed.Elem()) != hash(key) {
			t.Errorf("%#v has another hash by reflection", key)
		}
	}
}
