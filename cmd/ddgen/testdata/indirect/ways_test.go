// A line that ends in "recorded" must have an event, and one that ends in "own" must have none.
package indirect

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"indirect/hidden"
)

type Timer interface {
	Stop() bool
	Reset(time.Duration) bool
}

type (
	embedsPointer   struct{ *time.Timer }
	embedsInterface struct{ Timer }
	embedsDeeply    struct {
		_ int
		*embedsPointer
	}
	embedsGenerically[T any] struct {
		value T
		*time.Timer
	}
	embedsItself struct {
		*embedsItself
		embedsPointer
	}

	overrides                   struct{ *time.Timer }
	overridesByPointer          struct{ *time.Timer }
	overridesGenerically[T any] struct{ *time.Timer }
	shallowerWins               struct {
		embedsDeeply
		overrides
	}
)

func (overrides) Stop() bool               { return false }
func (*overridesByPointer) Stop() bool     { return false }
func (overridesGenerically[T]) Stop() bool { return false }
func stop[T interface{ Stop() bool }](t T) bool {
	return t.Stop() // recorded
}

// never returns a timer that the test must stop.
func never(t *testing.T) *time.Timer {
	t.Cleanup(outlast)
	return time.AfterFunc(time.Minute, func() { t.Error("a stopped timer fired") })
}

// outlast waits for longer than any timer of these tests is set for, where that takes no real time.
func outlast() {
	if os.Getenv("SEARCH") != "" {
		time.Sleep(2 * time.Hour)
	}
}

func want[T comparable](t *testing.T, got, want T) {
	if t.Helper(); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTimers(t *testing.T) {
	var timer Timer
	for _, timer = range []Timer{
		never(t), embedsPointer{never(t)}, &embedsPointer{never(t)}, embedsInterface{embedsInterface{never(t)}},
		embedsDeeply{embedsPointer: &embedsPointer{never(t)}}, embedsGenerically[string]{Timer: never(t)},
		&embedsItself{embedsPointer: embedsPointer{never(t)}}, struct{ Timer }{never(t)},
	} {
		want(t, timer.Reset(time.Hour), true) // recorded 8
		want(t, timer.Stop(), true)           // recorded 8
	}
	want(t, stop(never(t)), true)
	timer = never(t)
	value := timer.Stop // recorded
	want(t, value(), true)
	expression := Timer.Stop // recorded
	want(t, expression(never(t)), true)
	want(t, embedsInterface{never(t)}.Stop(), true) // recorded
	want(t, hidden.New().Stop(), true)              // recorded
	want(t, hidden.New().Load(), 0)                 // recorded

	// A promoted method reads its field when it is called.
	late := &embedsPointer{}
	func() {
		defer Timer(late).Stop() // recorded
		late.Timer = never(t)
	}()

	var ticker interface {
		Stop()
		Reset(time.Duration)
	} = time.NewTicker(time.Hour)
	ticker.Reset(time.Minute) // recorded
	ticker.Stop()             // recorded

	byName := reflect.ValueOf(embedsPointer{never(t)}).MethodByName("Stop") // recorded
	want(t, byName.Call(nil)[0].Bool(), true)
	byIndex := reflect.ValueOf(never(t)).Method(1) // recorded
	want(t, byIndex.Interface().(func() bool)(), true)
	ofType, _ := reflect.TypeFor[*time.Timer]().MethodByName("Stop") // recorded
	want(t, ofType.Func.Call([]reflect.Value{reflect.ValueOf(never(t))})[0].Bool(), true)
}

func TestOverrides(t *testing.T) {
	real := time.NewTimer(time.Hour)
	for _, timer := range []interface{ Stop() bool }{
		overrides{real}, &overrides{real}, &overridesByPointer{real}, overridesGenerically[int]{real}, &overridesGenerically[*int]{real},
		embedsInterface{overrides{real}}, struct{ overrides }{overrides{real}},
		shallowerWins{embedsDeeply{embedsPointer: &embedsPointer{real}}, overrides{real}},
	} {
		want(t, timer.Stop(), false)                                                    // own
		want(t, reflect.ValueOf(timer).MethodByName("Stop").Call(nil)[0].Bool(), false) // own
	}
	want(t, real.Stop(), true)

	// The program's own method has its caller right above it.
	var closer Closer = recovers{t}
	func() {
		defer closer.Close() // own
		panic("recovered")
	}()
	func() {
		defer Closer.Close(closer) // own
		panic("recovered")
	}()
	var waiter interface{ Wait() } = struct{ recovers }{recovers{t}}
	waiter.Wait() // own

	for _, timer := range []Timer{nil, embedsPointer{}, embedsInterface{}, (*embedsPointer)(nil), embedsDeeply{}} {
		func() {
			defer func() { want(t, recover() != nil, true) }()
			timer.Stop() // own
		}()
	}
}

type Closer interface{ Close() }

type recovers struct{ t *testing.T }

func (r recovers) Close() { want(r.t, recover(), "recovered") }
func (r recovers) Wait() {
	pc, _, _, _ := runtime.Caller(1)
	want(r.t, runtime.FuncForPC(pc).Name(), "indirect.TestOverrides")
}

type guarded struct {
	_ string
	sync.RWMutex
	sync.Once
}

func TestSync(t *testing.T) {
	var g any = new(guarded)
	g.(interface{ Lock() }).Lock()                              // recorded
	want(t, g.(interface{ TryRLock() bool }).TryRLock(), false) // recorded
	g.(interface{ Unlock() }).Unlock()                          // recorded
	g.(interface{ RLock() }).RLock()                            // recorded
	want(t, g.(interface{ TryLock() bool }).TryLock(), false)   // recorded
	g.(interface{ RUnlock() }).RUnlock()                        // recorded
	g.(interface{ Do(func()) }).Do(func() {})                   // recorded
	readers := new(guarded).RLocker()
	interface{ Lock() }(readers).Lock() // recorded

	var group interface {
		Add(int)
		Done()
		Go(func())
		Wait()
	} = &struct{ sync.WaitGroup }{}
	group.Add(1)        // recorded
	go group.Done()     // recorded
	group.Go(func() {}) // recorded
	group.Wait()        // recorded

	var mutex sync.Mutex
	var cond interface {
		Wait()
		Signal()
		Broadcast()
	} = sync.NewCond(&mutex)
	cond.Broadcast() // recorded
	mutex.Lock()
	go func() {
		mutex.Lock()
		defer mutex.Unlock()
		cond.Signal() // recorded
	}()
	cond.Wait() // recorded

	usePool[any](new(sync.Pool), 1)
	useMap[any, any](t, &struct{ sync.Map }{}, 1, 2)
}

func usePool[V any](pool interface {
	Get() V
	Put(V)
}, value V) {
	pool.Put(value) // recorded
	pool.Get()      // recorded
}

type Map[K, V any] interface {
	Load(K) (V, bool)
	Store(K, V)
	Swap(K, V) (V, bool)
	LoadOrStore(K, V) (V, bool)
	LoadAndDelete(K) (V, bool)
	CompareAndSwap(K, V, V) bool
	CompareAndDelete(K, V) bool
	Delete(K)
	Clear()
	Range(func(K, V) bool)
}

func useMap[K, V any](t *testing.T, m Map[K, V], key K, value V) {
	m.Store(key, value)                                // recorded
	m.Load(key)                                        // recorded
	m.Swap(key, value)                                 // recorded
	m.LoadOrStore(key, value)                          // recorded
	m.Range(func(K, V) bool { return true })           // recorded
	want(t, m.CompareAndSwap(key, value, value), true) // recorded
	want(t, m.CompareAndDelete(key, value), true)      // recorded
	m.LoadAndDelete(key)                               // recorded
	m.Delete(key)                                      // recorded
	m.Clear()                                          // recorded
}

type Atomic[T any] interface {
	Load() T
	Store(T)
	Swap(T) T
	CompareAndSwap(T, T) bool
}

func useAtomic[T comparable, A Atomic[T]](t *testing.T, a A, value T) {
	a.Store(value)                                // recorded 7
	want(t, a.Load(), value)                      // recorded 7
	want(t, a.Swap(value), value)                 // recorded 7
	want(t, a.CompareAndSwap(value, value), true) // recorded 7
}

// The compiler inlines the whole of these types' methods, both the promoted and the declared.
type (
	counter struct{ *atomic.Int64 }
	negated struct{ *atomic.Int64 }
)

//ddgen:ignore
func (n negated) Load() int64 { return -n.Int64.Load() }

func TestAtomics(t *testing.T) {
	useAtomic(t, new(atomic.Int32), 1)
	useAtomic(t, new(atomic.Bool), true)
	useAtomic[any](t, new(atomic.Value), 1)
	useAtomic(t, new(atomic.Pointer[testing.T]), t)
	useAtomic(t, &struct{ atomic.Pointer[testing.T] }{}, t)
	useAtomic(t, &struct{ atomic.Uint64 }{}, 1)
	useAtomic(t, counter{new(atomic.Int64)}, 1)

	real := new(atomic.Int64)
	var n interface {
		Add(int64) int64
		And(int64) int64
		Or(int64) int64
		Load() int64
	} = negated{real}
	want(t, n.Add(3), 3)  // recorded
	want(t, n.And(1), 3)  // recorded
	want(t, n.Or(4), 1)   // recorded
	want(t, n.Load(), -5) // own

	pointer := reflect.ValueOf(new(atomic.Pointer[testing.T]))
	pointer.MethodByName("Store").Call([]reflect.Value{reflect.ValueOf(t)})        // recorded
	want(t, pointer.MethodByName("Load").Call(nil)[0].Interface().(*testing.T), t) // recorded
}

func TestContexts(t *testing.T) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	var narrow interface {
		Done() <-chan struct{}
		Err() error
	} = struct{ context.Context }{ctx}
	want(t, narrow.Err(), nil) // recorded
	cancel()
	<-narrow.Done()
	want(t, narrow.Err(), context.Canceled) // recorded
}

func run[T interface{ Run(string, func(T)) bool }](t T) {
	t.Run("generic", func(t T) { // recorded
		any(t).(interface{ Parallel() }).Parallel() // recorded
	})
}

func TestTesting(t *testing.T) {
	run(t)
	t.Run("interface", func(t *testing.T) {
		testing.TB(t).Context() // recorded
	})
	t.Run("embedded", func(t *testing.T) {
		struct{ *testing.T }{t}.Context() // recorded
	})
	ran := false
	body := reflect.ValueOf(func(*testing.T) { ran = true })
	reflect.ValueOf(t).MethodByName("Run").Call([]reflect.Value{reflect.ValueOf("reflected"), body}) // recorded
	want(t, ran, true)
}

func TestReflectAndReaders(t *testing.T) {
	var channel interface {
		Send(reflect.Value)
		Recv() (reflect.Value, bool)
		Close()
	} = reflect.ValueOf(make(chan int, 1))
	channel.Send(reflect.ValueOf(1)) // recorded
	channel.Recv()                   // recorded
	channel.Close()                  // recorded

	// A replay checks each sum, and so the order.
	numbers, sum := map[int64]bool{}, new(atomic.Int64)
	for i := range int64(50) {
		numbers[i] = true
	}
	real := reflect.ValueOf(numbers).MapRange()
	for entries := interface{ Next() bool }(real); entries.Next(); {
		sum.Add(real.Key().Int())
	}

	var random, text io.Reader = struct{ io.Reader }{rand.Reader}, struct{ io.Reader }{strings.NewReader("text")}
	random.Read(make([]byte, 4)) // recorded
	text.Read(make([]byte, 4))   // own
}
