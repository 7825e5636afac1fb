package scc

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// closure returns which node reaches which, by Warshall's algorithm.
func closure(edges [][]int) [][]bool {
	reaches := make([][]bool, len(edges))
	for n, targets := range edges {
		reaches[n] = make([]bool, len(edges))
		reaches[n][n] = true
		for _, target := range targets {
			reaches[n][target] = true
		}
	}
	for via := range edges {
		for a := range edges {
			for b := range edges {
				reaches[a][b] = reaches[a][b] || reaches[a][via] && reaches[via][b]
			}
		}
	}
	return reaches
}

func TestFindAgreesWithBruteForce(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		size := 1 + random.IntN(12)
		edges := make([][]int, size)
		for range random.IntN(2*size + 1) {
			n := random.IntN(size)
			edges[n] = append(edges[n], random.IntN(size))
		}
		roots := random.Perm(size)[:1+random.IntN(size)]

		var components [][]int
		componentOf := Find(size, slices.Values(roots), func(n, i int) (int, bool) {
			if i == len(edges[n]) {
				return 0, false
			}
			return edges[n][i], true
		}, func(nodes []int) { components = append(components, slices.Clone(nodes)) })

		reaches, all := closure(edges), slices.Concat(components...)
		var want []int
		for n := range size {
			if slices.ContainsFunc(roots, func(root int) bool { return reaches[root][n] }) {
				want = append(want, n)
			}
		}
		if got := slices.Sorted(slices.Values(all)); !slices.Equal(got, want) {
			t.Fatalf("%v from %v: the components have the nodes %v, want %v", edges, roots, got, want)
		}
		for _, a := range all {
			if !slices.Contains(components[componentOf[a]], a) {
				t.Fatalf("%v: %d is not in component %d of %v", edges, a, componentOf[a], components)
			}
			for _, b := range all {
				if together := componentOf[a] == componentOf[b]; together != (reaches[a][b] && reaches[b][a]) {
					t.Fatalf("%v: %v is wrong about %d and %d", edges, components, a, b)
				}
				if reaches[a][b] && componentOf[a] < componentOf[b] {
					t.Fatalf("%v: in %v, %d comes before %d, which it reaches", edges, components, a, b)
				}
			}
		}
		if first := components[componentOf[roots[0]]]; first[len(first)-1] != roots[0] {
			t.Fatalf("%v: the component %v does not end with the root %d", edges, first, roots[0])
		}
	}
}

func TestLongCycle(t *testing.T) {
	const size = 1 << 20
	var sizes []int
	Find(size, Range[uint32](0, size),
		func(n uint32, i int) (uint32, bool) { return (n + 1) % size, i == 0 },
		func(nodes []uint32) { sizes = append(sizes, len(nodes)) })
	if !slices.Equal(sizes, []int{size}) {
		t.Errorf("got %d components, want one of all nodes", len(sizes))
	}
}
