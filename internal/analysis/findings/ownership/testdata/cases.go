// A comment before an operation's site says what must be proved of its object.
package cases

import (
	"sync"
	"sync/atomic"
	"time"

	"example.com/other"
)

type store[T any] struct {
	plain, deferred, branching, literal    sync.Mutex
	read                                   sync.RWMutex
	handed, onOnePath, twice, lent, inLoop sync.Mutex
	started, value, unknown, moved         sync.Mutex
	Exported                               sync.Mutex
	pointer                                *sync.Mutex
	mixed                                  sync.RWMutex
	next                                   *store[T]
}

var global sync.Mutex

func (s *store[T]) balanced(early bool) {
	s.plain. /*balanced*/ Lock()
	s.plain.Unlock()
	global. /*balanced*/ Lock()
	defer global.Unlock()
	s.deferred. /*balanced*/ Lock()
	defer s.deferred.Unlock()
	s.read. /*balanced*/ RLock()
	defer s.read.RUnlock()
	s.literal. /*balanced*/ Lock()
	defer func() { s.literal.Unlock() }()
	s.branching. /*balanced*/ Lock()
	for early {
		s.branching.Unlock()
		if other.Done() {
			return
		}
		s.branching.Lock()
	}
	s.branching.Unlock()
}

func (s *store[T]) finish() { s.handed.Unlock() }

func unbalanced(s, t *store[int], held *atomic.Pointer[store[int]], maybe bool) {
	s.handed. /*nothing*/ Lock()
	if maybe {
		s.onOnePath. /*nothing*/ Lock()
	}
	s.onOnePath.Unlock()
	s.twice. /*nothing*/ Lock()
	defer s.twice.Unlock()
	s.twice.Unlock()
	s.lent. /*nothing*/ Lock()
	other.Keep(&s.lent)
	s.inLoop. /*nothing*/ Lock()
	for maybe {
		s.inLoop.Unlock()
	}
	s.started. /*nothing*/ Lock()
	go s.started.Unlock()
	s.value. /*nothing*/ Lock()
	time.AfterFunc(time.Second, s.value.Unlock)
	s.unknown. /*nothing*/ Lock()
	held.Load().unknown.Unlock()
	t.moved. /*nothing*/ Lock()
	t = t.next
	t.moved.Unlock()
	s.Exported. /*nothing*/ Lock()
	s.pointer. /*nothing*/ Lock()
	s.mixed. /*nothing*/ Lock()
	s.mixed.RUnlock()
}

type left struct{ converted sync.Mutex }
type right struct{ converted sync.Mutex }

func convert(l *left) {
	l.converted. /*nothing*/ Lock()
	go func() { (*right)(l).converted.Unlock() }()
}

func local() {
	var group sync.WaitGroup
	var signal sync.Mutex
	done, results := make(chan int), make(chan int, len("a"))
	cond := sync.NewCond(other.Locker())
	go func() { other.Tick() }()
	group.Go(other.Work)
	go func() {
		defer func() { signal.Unlock() }()
		for range 3 {
			go close(done)
		}
	}()
	group. /*local 93-93*/ Wait()
	signal. /*local 94-99*/ Lock()
	cond. /*local*/ Wait()
	/*local*/ results <- /*local 97-97 94-99*/ <-done
	select {
	case /*local*/ v := <-results:
		_ = v
	}
	/*local*/ for range results {
	}
}

func shared(given chan int) {
	var passed, stored, iterated sync.WaitGroup
	sent, copied, replaced := make(chan int), given, make(chan int)
	go other.Work(&passed)
	time.AfterFunc(time.Second, func() { stored.Done() })
	for range other.All() {
		iterated.Done()
	}
	other.Channels <- sent
	replaced = given
	passed. /*nothing*/ Wait()
	stored. /*nothing*/ Wait()
	iterated. /*nothing*/ Wait()
	_ = /*nothing*/ <-given + /*nothing*/ <-sent + /*nothing*/ <-copied + /*nothing*/ <-replaced
}

func misleading(n int, outer struct{ inner chan int }) {
	unrecorded, inner := make(chan int), make(chan int)
	go func(time.Duration) { close(unrecorded) }(100 / (1 << n))
	/*nothing*/ <-unrecorded
	select {
	case /*nothing*/ outer.inner <- <-inner:
	}
}
