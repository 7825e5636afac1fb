package explore

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/replay/search"
)

// simulate plans batches for targets whose schedules all have the given shapes.
func simulate(options Options, batches int, shapes ...traceSummary) (targets []*Target, configs []schedule.Config) {
	for range shapes {
		targets = append(targets, new(Target))
	}
	s := &explorer{strategies: strategies, Options: options, targets: targets, random: rand.New(rand.NewPCG(options.Seed, 0))}
	for range batches {
		for _, t := range s.next(batch) {
			t.summary, configs = shapes[slices.Index(targets, t.target)], append(configs, t.config)
			s.measure(t)
		}
	}
	return targets, configs
}

var small = traceSummary{
	events: 50, choices: true, sites: []uint64{1, 3, 5}, pairs: []pair{{1, 3}, {3, 1}, {3, 5}}, ownShared: true,
	scopes: map[uint64]schedule.Scope{1: schedule.InOwnCode, 3: schedule.InOwnCode, 5: schedule.InOwnCode},
}

func TestPlansSwitchLessInLibraries(t *testing.T) {
	shape := small
	shape.sites, shape.pairs = append([]uint64{7, 9}, small.sites...), append([]pair{{7, 9}}, small.pairs...)
	shape.scopes = map[uint64]schedule.Scope{7: schedule.AtCalls, 9: schedule.Everywhere}
	maps.Copy(shape.scopes, small.scopes)
	_, plain := simulate(Options{Seed: 1}, 10, small)
	if _, unshared := simulate(Options{Seed: 1}, 10, shape); !reflect.DeepEqual(plain, unshared) {
		t.Error("libraries that share no object have changed the plans")
	}
	shape.libraryShared = true
	_, configs := simulate(Options{Seed: 1}, 10, shape)
	var counts [schedule.NumScopes]int
	held := map[uint64]bool{}
	for _, c := range configs {
		counts[c.Scope]++
		held[c.Hold] = true
		if c.Hold != 0 && shape.scopes[c.Hold] < c.Scope {
			t.Errorf("a plan of scope %d holds goroutines at site %d, where it cannot switch", c.Scope, c.Hold)
		}
	}
	if !held[7] || !held[9] || counts[schedule.InOwnCode] < counts[schedule.AtCalls]*3/2 || counts[schedule.Everywhere] < len(configs)/8 {
		t.Errorf("the scopes were drawn %v times, and these sites held: %v", counts, held)
	}
}

func TestPlansFollowFromTheSeed(t *testing.T) {
	_, first := simulate(Options{Seed: 1}, 3, small)
	_, again := simulate(Options{Seed: 1}, 3, small)
	_, other := simulate(Options{Seed: 2}, 3, small)
	if !reflect.DeepEqual(first, again) || reflect.DeepEqual(first[1:], other[1:]) {
		t.Error("the plans should be the same exactly if the seeds are")
	}
	if !reflect.DeepEqual(first[0].Plan, search.Plan{}) {
		t.Errorf("the first plan is %+v, not the usual schedule", first[0].Plan)
	}
}

func TestPlansMixStrategiesWithinTheDelay(t *testing.T) {
	_, configs := simulate(Options{Seed: 1, MaxDelay: time.Second}, 10, small)
	strategies, holds := map[search.Strategy]bool{}, map[pair]int{}
	for _, c := range configs {
		strategies[c.Strategy] = true
		holds[pair{c.Until, c.Hold}]++
		if c.MaxDelay > time.Second {
			t.Fatalf("a config allows a delay of %v", c.MaxDelay)
		}
	}
	if len(strategies) != 5 {
		t.Errorf("only these strategies were used: %v", strategies)
	}
	if unseen, seen := holds[pair{5, 3}], holds[pair{3, 1}]; unseen <= 3*seen {
		t.Errorf("the unseen order was steered for %d times, and a seen one %d times", unseen, seen)
	}
}

func TestTargetsShareTheWork(t *testing.T) {
	targets, _ := simulate(Options{}, 10, small, traceSummary{events: 100_000, choices: true}, traceSummary{events: 50})
	if short, long, sequential := targets[0].runs, targets[1].runs, targets[2].runs; short < 20*long || long < 2 || sequential != 1 {
		t.Errorf("a short, a long and a sequential target ran %d, %d and %d times", short, long, sequential)
	}
}

func TestNearStartsWithTheFailure(t *testing.T) {
	near := &schedule.Config{Plan: search.Plan{Forced: []search.Choice{{Point: 1, Value: 2}}}, Values: 9, Suspects: []uint64{7}}
	_, configs := simulate(Options{Near: &Failure{Config: *near}}, 2, small)
	if !reflect.DeepEqual(configs[0].Plan, near.Plan) || configs[0].Values != 9 {
		t.Errorf("the first config is %+v", configs[0])
	}
	if !slices.ContainsFunc(configs, func(c schedule.Config) bool { return c.Hold == 7 }) {
		t.Error("no config holds a goroutine where the failure did")
	}
}
