package logging

// The runtime shares these vectors between goroutines in ways that the race
// detector must not see, so this file uses neither append nor copy.

// maxTracked is the most goroutines that a vector names, which bounds the cost of a receive.
// A message that would add more is logged, as is any to or from a goroutine that is born with more.
const maxTracked = 256

// dependences is Netzer and Xu's dependence vector: for each goroutine, which
// of its intervals a replay of the owner's would need. It is sparse, and never changes.
type dependences struct {
	goroutine, interval uint64    // the owner. A goroutine's intervals count from 0
	stretches           []stretch // by goroutine; nil if there are too many
	size                uint64    // the intervals in all stretches
}

// A stretch is the intervals of one goroutine from first to last.
type stretch struct{ goroutine, first, last uint64 }

// only returns the vector of an interval that needs no other.
//
//go:norace
func only(goroutine, interval uint64) *dependences {
	return &dependences{goroutine, interval, []stretch{{goroutine, interval, interval}}, 1}
}

//go:norace
func (d *dependences) untracked() bool { return d.stretches == nil }

// reachesBefore reports whether d needs an earlier interval of the goroutine than the one given.
//
//go:norace
func (d *dependences) reachesBefore(goroutine, interval uint64) bool {
	for i := range d.stretches {
		if s := &d.stretches[i]; s.goroutine >= goroutine {
			return s.goroutine == goroutine && s.first < interval
		}
	}
	return false
}

// merge returns d with all that other needs. That is d itself if nothing is new.
//
//go:norace
func (d *dependences) merge(other *dependences) *dependences {
	if d.untracked() {
		return d
	}
	count, size := unite(nil, d.stretches, other.stretches)
	switch {
	case other.untracked() || count > maxTracked:
		return &dependences{goroutine: d.goroutine, interval: d.interval}
	case size == d.size:
		return d
	}
	merged := &dependences{d.goroutine, d.interval, make([]stretch, count), size}
	unite(merged.stretches, d.stretches, other.stretches)
	return merged
}

// unite measures the union of a and b, and stores it in union unless that is nil.
//
//go:norace
func unite(union, a, b []stretch) (count int, size uint64) {
	for ; len(a) > 0 || len(b) > 0; count++ {
		var next stretch
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].goroutine < b[0].goroutine:
			next, a = a[0], a[1:]
		case len(a) == 0 || b[0].goroutine < a[0].goroutine:
			next, b = b[0], b[1:]
		default:
			next = stretch{a[0].goroutine, min(a[0].first, b[0].first), max(a[0].last, b[0].last)}
			a, b = a[1:], b[1:]
		}
		size += next.last - next.first + 1
		if union != nil {
			union[count] = next
		}
	}
	return count, size
}
