package container

// A Queue is first in, first out. It does no locking. The zero Queue is empty.
type Queue[T any] struct {
	ring         []T // its length is 0 or a power of two
	first, count int // first only grows, and is masked at each use
}

// Len returns the number of elements.
//
//go:norace
func (q *Queue[T]) Len() int { return q.count }

// At returns the element that has i others before it.
//
//go:norace
func (q *Queue[T]) At(i int) *T { return &q.ring[(q.first+i)&(len(q.ring)-1)] }

// Push adds an element at the end.
//
//go:norace
func (q *Queue[T]) Push(element T) { *q.Extend() = element }

// Extend adds an element at the end, and returns it for the caller to overwrite.
//
//go:norace
func (q *Queue[T]) Extend() *T {
	if q.count == len(q.ring) {
		q.grow()
	}
	q.count++
	return q.At(q.count - 1)
}

//go:norace
func (q *Queue[T]) grow() {
	ring := make([]T, max(1, 2*q.count))
	for i := range q.count {
		ring[i] = *q.At(i)
	}
	q.ring, q.first = ring, 0
}

// Drop removes the first element, which must exist. Unlike Pop, it keeps what that refers to alive for a while.
//
//go:norace
func (q *Queue[T]) Drop() {
	q.first++
	q.count--
}

// Clear removes all elements as Drop does, and keeps the memory.
//
//go:norace
func (q *Queue[T]) Clear() { q.count = 0 }

// Pop removes the first element, which must exist.
//
//go:norace
func (q *Queue[T]) Pop() T {
	var zero T
	first := q.At(0)
	element := *first
	*first = zero
	q.first++
	q.count--
	return element
}
