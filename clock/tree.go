package clock

import "math/bits"

const (
	digitBits = 3
	fanOut    = 1 << digitBits
)

// A tree is an immutable radix tree from goroutines to counts, in which no
// inner node has a single child. The nil tree is empty.
//
// A recorded program hands trees from goroutine to goroutine under locks that
// the race detector does not see, so it must not see these reads and writes either.
type tree struct {
	children [fanOut]*tree
	counts   [fanOut]uint64 // of a leaf
	key      uint64         // one of those below; all have its digits above shift's
	shift    uint8          // of the digit that picks a child or a count; 0 in a leaf
}

//go:norace
func (t *tree) covers(key uint64) bool { return (key^t.key)>>t.shift < fanOut }

//go:norace
func (t *tree) digit(key uint64) uint64 { return key >> t.shift % fanOut }

//go:norace
func (t *tree) get(key uint64) uint64 {
	for ; t != nil && t.covers(key); t = t.children[t.digit(key)] {
		if t.shift == 0 {
			return t.counts[t.digit(key)]
		}
	}
	return 0
}

// raise returns t with at least count for key.
//
//go:norace
func (t *tree) raise(key, count uint64) *tree {
	switch {
	case count <= t.get(key):
		return t
	case t == nil || !t.covers(key):
		leaf := &tree{key: key}
		leaf.counts[leaf.digit(key)] = count
		return t.merge(leaf)
	}
	raised := *t
	if i := t.digit(key); t.shift == 0 {
		raised.counts[i] = count
	} else {
		raised.children[i] = t.children[i].raise(key, count)
	}
	return &raised
}

// merge returns the higher count for each key. Where that is one of the two trees, it is not a copy.
//
//go:norace
func (t *tree) merge(other *tree) *tree {
	switch {
	case t == other || other == nil:
		return t
	case t == nil:
		return other
	case t.shift < other.shift:
		return other.merge(t)
	case !t.covers(other.key):
		fork := &tree{key: t.key, shift: uint8((bits.Len64(t.key^other.key) - 1) / digitBits * digitBits)}
		fork.children[fork.digit(t.key)], fork.children[fork.digit(other.key)] = t, other
		return fork
	}
	children, counts := t.children, t.counts
	if i := t.digit(other.key); t.shift > other.shift {
		children[i] = children[i].merge(other)
	} else {
		for i := range fanOut {
			if t.shift == 0 {
				counts[i] = max(counts[i], other.counts[i])
			} else {
				children[i] = children[i].merge(other.children[i])
			}
		}
	}
	switch {
	case children == other.children && counts == other.counts:
		return other
	case children == t.children && counts == t.counts:
		return t
	}
	return &tree{children, counts, t.key, t.shift}
}

// beyond yields in order the keys whose count is higher than in base. It reports whether yield let it finish.
//
//go:norace
func (t *tree) beyond(base *tree, yield func(key, count uint64) bool) bool {
	if t == nil {
		return true
	}
	for base != nil && base.shift > t.shift && base.covers(t.key) {
		base = base.children[base.digit(t.key)]
	}
	if base == t {
		return true
	}
	aligned := base != nil && base.shift == t.shift && t.covers(base.key)
	for i := range uint64(fanOut) {
		more := true
		switch {
		case t.shift > 0 && aligned:
			more = t.children[i].beyond(base.children[i], yield)
		case t.shift > 0:
			more = t.children[i].beyond(base, yield)
		case t.counts[i] > 0 && (!aligned || t.counts[i] > base.counts[i]):
			more = yield(t.key-t.key%fanOut+i, t.counts[i])
		}
		if !more {
			return false
		}
	}
	return true
}
