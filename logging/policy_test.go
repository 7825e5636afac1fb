package logging

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func mustParse(t *testing.T, name string) Policy {
	t.Helper()
	policy, err := ParsePolicy(name)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

// A name is an interval in a model, which keeps each replay set in full and knows nothing of vectors.
type name struct{ goroutine, number, epoch uint64 }

type replaySet map[name]bool

func (s replaySet) with(other replaySet) replaySet {
	union := replaySet{}
	for _, set := range []replaySet{s, other} {
		for n := range set {
			union[n] = true
		}
	}
	return union
}

type process struct {
	name
	interval Interval
	needs    replaySet
}

// simulate has goroutines exchange messages through queues and take checkpoints late and
// out of step. It calls check at each receive, with both parties as they were just before.
func simulate(policy Policy, seed uint64, check func(receiver, sender process, logged bool)) {
	random := rand.New(rand.NewPCG(seed, 0))
	first := name{goroutine: 1}
	processes := []process{{first, policy.Start(1, 0), replaySet{first: true}}}
	var transit []process
	for step := range uint64(1500) {
		p, epoch := &processes[random.IntN(len(processes))], step/150
		switch roll := random.IntN(10); {
		case roll == 0 && len(processes) < 8:
			child := name{uint64(len(processes) + 1), 0, p.epoch}
			processes = append(processes, process{child, policy.Spawn(p.interval, child.goroutine), p.needs.with(replaySet{child: true})})
		case roll == 1 && p.epoch != epoch:
			p.name = name{p.goroutine, p.number + 1, epoch}
			p.interval, p.needs = policy.Checkpoint(p.interval, epoch), replaySet{p.name: true}
		case roll < 5:
			transit = append(transit, *p)
		case len(transit) > 0:
			before, sender := *p, transit[0]
			transit = transit[1:]
			logged := policy.Receive(&p.interval, sender.interval)
			check(before, sender, logged)
			if !logged {
				p.needs = p.needs.with(sender.needs)
			}
		}
	}
}

// holds requires that the policy logs exactly the messages that rule names, and that this is some but not all.
func holds(t *testing.T, policy string, rule func(receiver, sender process) bool) {
	counts := map[bool]int{}
	for seed := range uint64(20) {
		simulate(mustParse(t, policy), seed, func(receiver, sender process, logged bool) {
			counts[logged]++
			if logged != rule(receiver, sender) {
				t.Fatalf("seed %d: logged is %t for %v, which needs %v, from %v, which needs %v", seed, logged, receiver.name, receiver.needs, sender.name, sender.needs)
			}
		})
	}
	if counts[true] == 0 || counts[false] == 0 {
		t.Errorf("logged or not: %v", counts)
	}
}

func TestEpochRuleNeedsOneIntervalOfEachGoroutine(t *testing.T) {
	holds(t, "epoch", func(receiver, sender process) bool {
		for needed := range receiver.needs {
			if needed.epoch != receiver.epoch {
				t.Fatalf("%v needs %v", receiver.name, needed)
			}
		}
		return receiver.epoch != sender.epoch
	})
}

// Netzer and Xu: a message is logged if it would make its receiver's replay go back to an earlier checkpoint of its own.
func TestDominoRuleLogsWhatCausesADominoEffect(t *testing.T) {
	holds(t, "domino", func(receiver, sender process) bool {
		for needed := range sender.needs {
			if needed.goroutine == receiver.goroutine && needed.number < receiver.number {
				return true
			}
		}
		return false
	})
}

// size counts a goroutine's intervals from the first that is needed to the last, as a replay would run them.
func (s replaySet) size() (size uint64) {
	spans := map[uint64][2]uint64{}
	for n := range s {
		span, seen := spans[n.goroutine]
		if !seen {
			span[0] = n.number
		}
		spans[n.goroutine] = [2]uint64{min(span[0], n.number), max(span[1], n.number)}
	}
	for _, span := range spans {
		size += span[1] - span[0] + 1
	}
	return size
}

func TestBoundedRuleKeepsItsLimit(t *testing.T) {
	holds(t, "bounded:9", func(receiver, sender process) bool {
		size := receiver.needs.with(sender.needs).size()
		return size > 9 && size > receiver.needs.size()
	})
}

func TestAllAndNone(t *testing.T) {
	for policy, want := range map[string]bool{"all": true, "none": false} {
		simulate(mustParse(t, policy), 1, func(_, _ process, logged bool) {
			if logged != want {
				t.Fatalf("%s: logged is %t", policy, logged)
			}
		})
	}
}

func TestVectorsStaySmall(t *testing.T) {
	policy := mustParse(t, "domino")
	collector, chain := policy.Start(1, 0), policy.Start(2, 0)
	for goroutine := uint64(3); goroutine < 2*maxTracked; goroutine++ {
		if logged := policy.Receive(&collector, policy.Start(goroutine, 0)); logged != (goroutine-1 > maxTracked) {
			t.Fatalf("sender %d: logged is %t", goroutine, logged)
		}
		chain = policy.Spawn(chain, goroutine)
	}
	fresh := policy.Start(2*maxTracked, 0)
	if !policy.Receive(&fresh, chain) || !policy.Receive(&chain, fresh) {
		t.Error("a goroutine whose needs are not known exchanges unlogged messages")
	}
	if policy.Receive(&fresh, policy.Checkpoint(chain, 1)) {
		t.Error("a checkpoint does not clear the vector")
	}
}

func TestParsePolicy(t *testing.T) {
	for _, name := range append(Policies(), "bounded:1") {
		if got := mustParse(t, name).String(); !strings.HasPrefix(got, name) || mustParse(t, got) != mustParse(t, name) {
			t.Errorf("%s prints as %s", name, got)
		}
	}
	for _, name := range []string{"", "Epoch", "bounded:", "bounded:0", "bounded:-1", "bounded:99999999999", "epoch:3"} {
		if _, err := ParsePolicy(name); err == nil {
			t.Errorf("%q is accepted", name)
		}
	}
	if (Policy{}) != mustParse(t, Policies()[0]) {
		t.Error("the zero Policy is not the default")
	}
}
