package history

import (
	"iter"
	"maps"
	"slices"
)

const pageSize = 1024

// A Table maps the numbers of a trace to values that never move. The numbers
// are dense, so most index pages. Those from Limit on, which only a damaged
// trace has, go to a map so that they cannot claim much memory.
type Table[T any] struct {
	Limit  uint64
	pages  []*[pageSize]T
	sparse map[uint64]*T
}

// At returns the value of number, which is zero at first.
func (t *Table[T]) At(number uint64) *T {
	if number >= t.Limit {
		if t.sparse[number] == nil {
			if t.sparse == nil {
				t.sparse = map[uint64]*T{}
			}
			t.sparse[number] = new(T)
		}
		return t.sparse[number]
	}
	page := number / pageSize
	for uint64(len(t.pages)) <= page {
		t.pages = append(t.pages, nil)
	}
	if t.pages[page] == nil {
		t.pages[page] = new([pageSize]T)
	}
	return &t.pages[page][number%pageSize]
}

// Get is At for a number that may be far from any in use. It adds nothing.
func (t *Table[T]) Get(number uint64) (value T) {
	if page := number / pageSize; number < t.Limit && page < uint64(len(t.pages)) && t.pages[page] != nil {
		return t.pages[page][number%pageSize]
	}
	if held := t.sparse[number]; held != nil {
		return *held
	}
	return value
}

// all yields, in increasing order, every number that was asked for and some that were not.
func (t *Table[T]) all() iter.Seq2[uint64, *T] {
	return func(yield func(uint64, *T) bool) {
		for i, page := range t.pages {
			for j := 0; page != nil && j < pageSize; j++ {
				if !yield(uint64(i*pageSize+j), &page[j]) {
					return
				}
			}
		}
		for _, number := range slices.Sorted(maps.Keys(t.sparse)) {
			if !yield(number, t.sparse[number]) {
				return
			}
		}
	}
}
