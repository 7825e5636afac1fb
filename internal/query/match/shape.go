package match

import (
	"slices"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/query/match/automaton"
)

// A shape is a hash of what was done, whoever did it and however often.
// Instances of one shape are folded. If two shapes collide, their fold is still true of both.
type shape uint32

func mix(a, b shape) shape {
	h := (uint64(a)<<32 | uint64(b)) + 1
	h = (h ^ h>>30) * 0xBF58476D1CE4E5B9
	return shape((h ^ h>>27) * 0x94D049BB133111EB >> 32)
}

// shapes are those of a tree's nodes and spans.
type shapes struct{ nodes, spans []shape }

func (t *tree) shapes() shapes {
	all := shapes{make([]shape, t.nodes.length), make([]shape, t.spans.length)}
	functions := make([]shape, len(t.goroutines))
	for k, m := range t.goroutines {
		functions[k] = shape(wire.Checksum([]byte(m.function)))
	}
	seen := make([]int32, len(t.leaves)) // by leaf: the latest span that has it, plus 1
	for k := range t.spans.length {
		s := *t.spans.at(k)
		events := t.goroutines[s.goroutine].events[s.from:]
		all.spans[k] = functions[s.goroutine]
		for at, symbol := range t.symbolsOf(s) {
			if symbol == automaton.Unwatched {
				continue
			}
			if leaf := t.leafNumber(events[at]); seen[leaf] != k+1 {
				seen[leaf] = k + 1
				all.spans[k] += mix(0, shape(leaf))
			}
		}
	}
	var inner []shape
	for n := t.nodes.length - 1; n >= 0; n-- {
		inner = inner[:0]
		if t.itemOf(n).role != nil {
			first, end := t.spansOf(n)
			t.markOutliers(first, all.spans[first:end])
			inner = append(inner, all.spans[first:end]...)
		}
		for child := n + 1; child < t.nodes.at(n).end; child = t.nodes.at(child).end {
			inner = append(inner, all.nodes[child])
		}
		inner = slices.Compact(inner)
		slices.Sort(inner)
		all.nodes[n] = shape(t.nodes.at(n).item)
		for _, each := range slices.Compact(inner) {
			all.nodes[n] = mix(all.nodes[n], each)
		}
	}
	return all
}

// markOutliers changes the shape of the few spans of a part whose length is not that of nearly all the others.
func (t *tree) markOutliers(first int32, spans []shape) {
	const groupSize = 8 // at most one in so many counts as an outlier
	if len(spans) < groupSize {
		return
	}
	lengths := make([]int, len(spans))
	for k := range spans {
		lengths[k] = t.length(*t.spans.at(first + int32(k)))
	}
	sorted := slices.Sorted(slices.Values(lengths))
	usual := sorted[len(sorted)/2]
	from, _ := slices.BinarySearch(sorted, usual)
	if to, _ := slices.BinarySearch(sorted, usual+1); (len(spans)-(to-from))*groupSize > len(spans) {
		return
	}
	for k, length := range lengths {
		if length != usual {
			spans[k] = mix(spans[k], shape(length))
		}
	}
}
