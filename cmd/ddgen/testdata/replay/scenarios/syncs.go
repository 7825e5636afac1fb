package main

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"
)

func channels() {
	direct, buffered, done := make(chan int), make(chan int, 3), make(chan struct{})
	together(6, func(id int, log func(...any)) {
		for i := range 30 {
			select {
			case direct <- id:
			case buffered <- id:
			case from := <-direct:
				log(from)
			case from := <-buffered:
				log(-from, len(buffered))
			case <-done:
				log("done")
			}
			select {
			case from := <-buffered:
				log(from)
			default:
			}
			if id == 0 && i == 20 {
				close(done)
			}
		}
	})
}

type guarded struct {
	sync.RWMutex
	count int
}

// forgiving has an Unlock that recovers, which works only if defer calls it directly.
type forgiving struct{ mutex sync.Mutex }

func (f *forgiving) Lock() { f.mutex.Lock() }
func (f *forgiving) Unlock() {
	_ = recover()
	f.mutex.Unlock()
}

func locks() {
	g, own, passed := new(guarded), sync.Locker(new(forgiving)), 0
	together(5, func(id int, log func(...any)) {
		writer, reader, unlock := sync.Locker(g), g.RLocker(), g.Unlock
		for range 20 {
			writer.Lock()
			g.count++
			log(g.count)
			unlock()
			if g.TryLock() {
				g.count += id
				g.Unlock()
			}
			if g.TryRLock() {
				log(g.count)
				g.RUnlock()
			}
			func() {
				reader.Lock()
				defer reader.Unlock()
				log(g.count)
			}()
			func() {
				own.Lock()
				defer own.Unlock()
				passed++
				log(passed)
				panic("recovered by Unlock")
			}()
		}
	})
}

func cond() {
	var g guarded
	grown := sync.NewCond(g.RLocker())
	together(5, func(id int, log func(...any)) {
		for i := range 20 {
			if id < 2 {
				g.Lock()
				g.count++
				g.Unlock()
				grown.Signal()
				log()
				grown.Broadcast()
				continue
			}
			g.RLock()
			for g.count < 2*i {
				grown.Wait()
				log("woke")
			}
			log(g.count)
			g.RUnlock()
		}
	})
}

func once() {
	var onces [10]sync.Once
	var winners [10]int
	failing := sync.OnceValue(func() int { panic(rand.IntN(1000)) })
	together(4, func(id int, log func(...any)) {
		defer func() { log(recover()) }()
		for i := range onces {
			onces[i].Do(func() { winners[i] = id; log("won") })
			log(winners[i])
		}
		failing()
	})
}

func pool() {
	var made atomic.Int32
	p := sync.Pool{New: func() any { return &[2]int32{made.Add(1)} }}
	together(4, func(_ int, log func(...any)) {
		for range 30 {
			item := p.Get().(*[2]int32)
			item[1]++
			log(*item)
			p.Put(item)
		}
	})
}

func atomics() {
	var counter int64
	var latest atomic.Pointer[int]
	var value atomic.Value
	var flag atomic.Bool
	var shared sync.Map
	together(4, func(id int, log func(...any)) {
		for i := range 20 {
			log(atomic.AddInt64(&counter, 1), flag.CompareAndSwap(i%2 == 0, i%2 != 0), value.Swap(id))
			if previous := latest.Swap(&id); previous != nil {
				log(*previous)
			}
			log(shared.LoadOrStore(i, id))
			shared.Delete(i - 3)
		}
		shared.Range(func(key, _ any) bool { log(key); return true })
	})
}

func mapped() {
	page, err := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		panic(err)
	}
	counter := (*atomic.Uint32)(unsafe.Pointer(&page[64]))
	together(3, func(_ int, log func(...any)) {
		for range 20 {
			log(counter.Add(1))
		}
	})
}

// race has a data race that a replay's ordering must not hide.
func race() {
	shared, done := 0, make(chan bool)
	var first, second sync.Mutex
	go func() {
		shared++
		first.Lock()
		first.Unlock()
		close(done)
	}()
	sleep(20)
	second.Lock()
	shared++
	second.Unlock()
	<-done
	fmt.Println("raced")
}
