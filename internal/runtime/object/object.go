// Package object keeps a record for each channel, lock and other value that goroutines share, for as long
// as that value lives. An operation finds the record by the value's address, in a [Table] of its own.
package object

import (
	"unsafe"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/logging/trace"
)

// An Object orders the events on one shared value. Its lock guards Order,
// Clock and Color, and the State of its [Entry].
type Object struct {
	race.SpinLock
	Number   uint64
	Order    uint64 // the number of its events
	Clock    clock.Lamport
	Color    uint64
	Node     unsafe.Pointer // package snapshotter's
	Vectors  unsafe.Pointer // package vectors'
	Capacity uint32         // of a channel's buffer, up to the most that fits
	Class    trace.Class
	Made     bool // by instrumented code, so that it is the same object in every run
	// HasChannel tells a timer that sends from one that calls a function.
	HasChannel bool
}

// A Stamp is what an event leaves behind for those that it causes.
type Stamp struct {
	trace.Ref
	Clock clock.Lamport
	Color uint64
}

// Latest returns the stamp of the object's latest event.
//
//go:norace
func (o *Object) Latest() Stamp {
	return Stamp{trace.Ref{Object: o.Number, Order: o.Order}, o.Clock, o.Color}
}

// A Declaration describes an object that is new to the runtime.
type Declaration struct {
	Class    trace.Class
	Site     site.Text
	Capacity int
	Made     bool
}

// A Declarer numbers a new object and notes it in the trace.
type Declarer interface {
	Declare(*Object, Declaration)
}

// An Entry is an object with what its kind needs to remember.
// State must not refer to the value itself, which would then never be freed.
type Entry[S any] struct {
	Object
	place memory.Place
	State S
}

// Alive reports whether the value is still there.
//
//go:norace
func (e *Entry[S]) Alive() bool { return e.place.Watch.Alive() }

// Watch returns the watch of the allocation that the value lies in.
//
//go:norace
func (e *Entry[S]) Watch() memory.Watch { return e.place.Watch }

// Alive is [Entry.Alive] for an object that must be an entry's. Such an object is the first field of
// its entry, and place follows it whatever the State, so any entry can be viewed as one with no State.
//
//go:norace
func Alive(o *Object) bool { return (*Entry[struct{}])(unsafe.Pointer(o)).Alive() }

// Address returns the address of the value that o stands for, if that is in the heap and still there. As for [Alive], o must be an entry's.
//
//go:norace
func Address(o *Object) unsafe.Pointer { return (*Entry[struct{}])(unsafe.Pointer(o)).place.Pointer() }

// A Table finds entries by the address of their value. The zero Table is empty.
//
// Go reuses addresses, so an entry counts only while the allocation that it was made for is alive. Every lookup
// checks that, and a dead entry is as good as none until a sweep drops it or a new one takes its key. The value
// must not be on a stack, which may move. Obtain and Attach make it escape to the heap.
//
// Find takes no lock, and may miss an entry that is being added. Attach looks again under the shard's lock, so all
// goroutines end up with one entry for a value. An entry is declared before it is put in its shard, and so before
// anyone else can find it. quick is only a hint: a slot may hold any entry, and is believed only if its place matches.
type Table[S any] struct {
	shards   [shards]shard[S]
	quick    [256]race.Pointer[Entry[S]] // a quicker way to those in use
	sweeping race.Uint64                 // 1 while a sweep is due after the next collection
	born     race.Uint64                 // counts the entries made meanwhile
}

type shard[S any] struct {
	mutex   race.SpinLock
	entries container.Map[Entry[S]]
}

const (
	shardBits = 4
	shards    = 1 << shardBits

	quickEvery = 16

	// A smaller shard drops its dead entries only when it fills up.
	sweepAbove = 1024
)

//go:norace
func (t *Table[S]) shard(key uint64) *shard[S] { return &t.shards[container.Hash(key)>>(64-shardBits)] }

// Find returns the entry for the value at p, or nil.
//
//go:norace
func (t *Table[S]) Find(p unsafe.Pointer) *Entry[S] {
	key := uint64(uintptr(p))
	slot := &t.quick[container.Hash(key)>>56]
	held := slot.Load()
	if held != nil && held.place.Is(p) {
		return held
	}
	e := t.shard(key).entries.Get(key)
	if e == nil || !e.Alive() {
		return nil
	}
	if e.Order%quickEvery == quickEvery-1 && e != held { // only a busy one is worth displacing another; a stale Order does no harm
		slot.Store(e)
	}
	return e
}

// Obtain returns the entry for the value at p. If there is none, by declares it with the given state.
//
//go:norace
func (t *Table[S]) Obtain(p unsafe.Pointer, by Declarer, declaration Declaration, state S) *Entry[S] {
	// Allocating may mean helping the collector, which no lock should wait for.
	return t.Attach(p, &Entry[S]{State: state}, by, declaration)
}

// Attach is Obtain with an entry that the caller has made. by may be nil if it has been declared.
//
//go:norace
func (t *Table[S]) Attach(p unsafe.Pointer, e *Entry[S], by Declarer, declaration Declaration) *Entry[S] {
	e.place = memory.PlaceOf(p)
	t.hastenCollection()
	key := uint64(uintptr(p))
	s := t.shard(key)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if existing := s.entries.Get(key); existing != nil && existing.Alive() {
		return existing
	}
	if by != nil {
		by.Declare(&e.Object, declaration)
	}
	if s.entries.Full() {
		s.entries.Keep((*Entry[S]).Alive)
		if s.entries.Len() > sweepAbove {
			t.sweepLater()
		}
	}
	s.entries.Put(key, e)
	return e
}
