package search

import (
	"slices"
	"strings"
	"testing"
)

// play runs goroutines that are strings of letters, each a step at a site of its own.
// Usually a goroutine runs to its end. It returns the steps in their order, and the departures from that.
func play(plan Plan, goroutines ...string) (steps string, choices []Choice) {
	search, done, previous := New(plan), make([]int, len(goroutines)), uint64(0)
	for {
		var candidates []Candidate
		for i, g := range goroutines {
			if done[i] < len(g) {
				candidates = append(candidates, Candidate{ID: uint64(i+1) << 32, Count: uint64(done[i]), Sites: []uint64{uint64(g[done[i]])}})
			}
		}
		if len(candidates) == 0 {
			return steps, choices
		}
		usual := max(0, slices.IndexFunc(candidates, func(c Candidate) bool { return c.ID == previous }))
		chosen, choice := search.Choose(candidates, usual)
		previous = candidates[chosen].ID
		if choice != (Choice{}) {
			choices = append(choices, choice)
		}
		steps += string(rune(candidates[chosen].Sites[0]))
		done[previous>>32-1]++
	}
}

// A bug of depth d among n goroutines and k steps is found with probability at least 1/(n·k^(d-1)).
func TestPCTKeepsItsGuarantee(t *testing.T) {
	const n, k, seeds = 2, 16, 10_000
	for i, bug := range []string{"hA", "dABCDEFGHe", "dABCDEefghF"} {
		depth, found, bound := i+1, 0, float64(seeds)/n
		for range depth - 1 {
			bound /= k
		}
		for seed := range uint64(seeds) {
			if steps, _ := play(Plan{Strategy: PCT, Seed: seed, Depth: depth, Length: k}, "abcdefgh", "ABCDEFGH"); strings.Contains(steps, bug) {
				found++
			}
		}
		if float64(found) < 0.9*bound { // the rest is for chance
			t.Errorf("the bug of depth %d was found %d times, and the bound is %.0f", depth, found, bound)
		}
	}
}

func TestForcedChoicesRepeatASchedule(t *testing.T) {
	for _, strategy := range []Strategy{Walk, PCT, POS} {
		distinct := map[string]bool{}
		for seed := range uint64(100) {
			want, choices := play(Plan{Strategy: strategy, Seed: seed, Noise: 0.5, Depth: 3, Length: 9}, "abc", "ABC", "xyz")
			if got, _ := play(Plan{Forced: choices}, "abc", "ABC", "xyz"); got != want {
				t.Fatalf("strategy %d, seed %d: got %s, want %s", strategy, seed, got, want)
			}
			distinct[want] = true
		}
		if len(distinct) < 20 {
			t.Errorf("strategy %d made only %d schedules", strategy, len(distinct))
		}
	}
}

func TestHoldAndWindow(t *testing.T) {
	steps, choices := play(Plan{Hold: 'b', Skip: 1}, "abbc", "ABC")
	if steps != "abABCbc" || len(choices) != 1 {
		t.Fatalf("holding the second b gave %s with %d choices", steps, len(choices))
	}
	if steps, _ := play(Plan{Forced: choices, After: choices[0].Point, Window: 2}, "abbc", "ABC"); steps != "abABbcC" {
		t.Errorf("a window of two steps gave %s", steps)
	}
	if steps, _ := play(Plan{Hold: 'b', Alone: true, Until: 'B', Wait: 1}, "abc", "xbBBB"); steps != "axbBBbcB" {
		t.Errorf("holding one b until the second B gave %s", steps)
	}
	for seed := range uint64(50) {
		if steps, _ := play(Plan{Strategy: POS, Seed: seed, Hold: 'a', Until: 'B'}, "ab", "ABC"); !strings.HasPrefix(steps, "AB") {
			t.Fatalf("holding a until B gave %s", steps)
		}
	}
}

func TestDrawsCanBeForced(t *testing.T) {
	c := Candidate{ID: 1, Count: 2}
	usual, none := New(Plan{}).Draw(c)
	drawn, choice := New(Plan{Strategy: Walk, Seed: 3}).Draw(c)
	if again, _ := New(Plan{Forced: []Choice{choice}}).Draw(c); usual == 0 || none != (Choice{}) || drawn == usual || again != drawn {
		t.Errorf("the usual draw is %d, a random one %d, and that forced %d", usual, drawn, again)
	}
}
