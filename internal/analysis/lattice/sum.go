package lattice

import (
	"errors"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// An Addend is a number that depends on one goroutine: from each of States on, it is the matching one of Values.
type Addend struct {
	Changes // the first is state 0
	Values  []int64
}

// A Relation is what a sum must be to zero.
type Relation int

// The relations.
const (
	AtLeast Relation = iota
	Equal
	Unequal
)

// A Goal is a condition on a sum over goroutines.
type Goal struct {
	Addends  []Addend
	Constant int64
	Relation Relation
}

// errUndecided says that a sum can pass over the value that it must equal, which only [Lattice.Search] can settle.
var errUndecided = errors.New("undecided")

// Sum returns an early cut in which all conditions hold and the goal is met, or nil if there is none.
//
// Each event changes the sum by the same amount in every cut, so this is a matter of closed sets in a
// weighted graph. The sum is constant unless some group of inseparable events has a weight,
// and its greatest value takes a maximum flow (Chase and Garg). Both take polynomial time.
func (l *Lattice) Sum(conditions []Local, goal Goal, budget *Budget) (history.Cut, error) {
	base := l.Least(conditions)
	if base == nil {
		return nil, nil
	}
	total, weights := l.weigh(goal, base)
	met := func(sum int64) bool {
		return goal.Relation == AtLeast && sum >= 0 || goal.Relation == Equal && sum == 0 || goal.Relation == Unequal && sum != 0
	}
	if met(total) {
		return base, nil
	}
	blocks := l.condense(base, conditions, weights)
	if goal.Relation == Equal && total > 0 {
		total = -total
		for i := range blocks {
			blocks[i].weight = -blocks[i].weight
		}
	}
	chosen := slices.Repeat([]bool{true}, len(blocks))
	if goal.Relation != Unequal {
		var err error
		chosen, err = earliestClosure(blocks, -total, budget)
		if chosen == nil {
			return nil, err
		}
	}
	for i, b := range blocks {
		if !chosen[i] {
			continue
		}
		total += b.weight
		if met(total) {
			return l.least(conditions, essential(blocks[:i+1], chosen, total, met)), nil
		}
	}
	if goal.Relation == Equal {
		return nil, errUndecided
	}
	return nil, nil
}

// weigh returns the sum in base, and what each event beyond it adds to that.
func (l *Lattice) weigh(goal Goal, base history.Cut) (total int64, weights map[eventgraph.Node]int64) {
	total, weights = goal.Constant, map[eventgraph.Node]int64{}
	for _, a := range goal.Addends {
		var previous int64
		for i, state := range a.States {
			amount := a.Values[i] - previous
			previous = a.Values[i]
			if state <= l.StateAt(base, a.Goroutine) {
				total += amount
			} else if amount != 0 {
				weights[l.eventTo(a.Goroutine, state)] += amount
			}
		}
	}
	return total, weights
}

// essential returns an event of each chosen block that a later one needs, or without which the goal is not met.
func essential(blocks []block, chosen []bool, total int64, met func(int64) bool) (events []eventgraph.Node) {
	needed := make([]bool, len(blocks))
	for i, b := range slices.Backward(blocks) {
		if !chosen[i] {
			continue
		}
		if !needed[i] && met(total-b.weight) {
			total -= b.weight
			continue
		}
		events = append(events, b.node)
		for _, earlier := range b.needs {
			needed[earlier] = true
		}
	}
	return events
}

// earliestClosure returns a closed set of blocks that weighs at least so much, or nil.
// Its last block is as early as can be, unless the budget runs out after one has been found.
func earliestClosure(blocks []block, least int64, budget *Budget) (chosen []bool, err error) {
	enough := func(count int) bool {
		closure, weight, failure := heaviestClosure(blocks[:count], budget)
		err = failure
		if err != nil || weight < least {
			return false
		}
		chosen = append(closure, make([]bool, len(blocks)-count)...)
		return true
	}
	const growth = 8
	tooFew, count := 0, min(64, len(blocks))
	for !enough(count) {
		if err != nil || count == len(blocks) {
			return nil, err
		}
		tooFew, count = count, min(growth*count, len(blocks))
	}
	for tooFew+1 < count && err == nil {
		if middle := (tooFew + count) / 2; enough(middle) {
			count = middle
		} else {
			tooFew = middle
		}
	}
	return chosen, nil
}
