package logging

import (
	"errors"
	"strconv"
	"strings"
)

// A Policy is a rule for which messages to log. The zero Policy is the epoch rule.
type Policy struct {
	rule  rule
	limit uint64 // of the bounded rule
}

type rule uint8

const (
	epochRule rule = iota
	dominoRule
	boundedRule
	logAll
	logNone
)

var ruleNames = [...]string{epochRule: "epoch", dominoRule: "domino", boundedRule: "bounded", logAll: "all", logNone: "none"}

const defaultLimit = 32

// Policies returns the names that [ParsePolicy] knows, the default first.
func Policies() []string { return append([]string(nil), ruleNames[:]...) }

// ParsePolicy returns the policy of that name:
//
//	epoch       logs a message if its sender's and its receiver's intervals began in different epochs
//	domino      logs a message that depends on an earlier interval of its own receiver (Netzer and Xu)
//	bounded:N   logs a message that would take its receiver's replay set beyond N intervals; bounded is bounded:32
//	all, none   log every message, or none
func ParsePolicy(text string) (Policy, error) {
	if number, found := strings.CutPrefix(text, "bounded:"); found {
		limit, err := strconv.ParseUint(number, 10, 32)
		if err != nil || limit == 0 {
			return Policy{}, errors.New(strconv.Quote(number) + " is no number of intervals; give a whole number from 1 up, as in bounded:32")
		}
		return Policy{boundedRule, limit}, nil
	}
	if text == "bounded" {
		return Policy{boundedRule, defaultLimit}, nil
	}
	for i, name := range ruleNames {
		if text == name {
			return Policy{rule: rule(i)}, nil
		}
	}
	return Policy{}, errors.New(strconv.Quote(text) + " is no logging policy; there are " + strings.Join(ruleNames[:], ", "))
}

// String returns what [ParsePolicy] takes.
func (p Policy) String() string {
	if p.rule == boundedRule {
		return "bounded:" + strconv.FormatUint(p.limit, 10)
	}
	return ruleNames[p.rule]
}

// An Interval is what a policy knows of a goroutine since its latest checkpoint, or since its birth.
// A copy stays as it is, and may be read by any goroutine.
type Interval struct {
	epoch uint64
	needs *dependences // only under the rules that track them
}

// Unlogged stands for the sender's interval on a message that no policy is to pick, such as a library's.
var Unlogged = Interval{epoch: 1<<64 - 1}

// Epoch returns the epoch in which the interval began. A child's first has that of its parent's.
//
//go:norace
func (i Interval) Epoch() uint64 { return i.epoch }

// ByEpoch reports whether p is the epoch rule, under which [Policy.Receive] only compares epochs.
//
//go:norace
func (p Policy) ByEpoch() bool { return p.rule == epochRule }

//go:norace
func (p Policy) tracks() bool { return p.rule == dominoRule || p.rule == boundedRule }

// Start returns the first interval of a goroutine that has no parent.
//
//go:norace
func (p Policy) Start(goroutine, epoch uint64) Interval {
	if !p.tracks() {
		return Interval{epoch: epoch}
	}
	return Interval{epoch, only(goroutine, 0)}
}

// Spawn returns the first interval of a child, which cannot be replayed without its parent's.
//
//go:norace
func (p Policy) Spawn(parent Interval, child uint64) Interval {
	if !p.tracks() {
		return parent
	}
	return Interval{parent.epoch, only(child, 0).merge(parent.needs)}
}

// Checkpoint returns the interval that follows previous, and that depends on nothing yet.
//
//go:norace
func (p Policy) Checkpoint(previous Interval, epoch uint64) Interval {
	if !p.tracks() {
		return Interval{epoch: epoch}
	}
	return Interval{epoch, only(previous.needs.goroutine, previous.needs.interval+1)}
}

// Receive reports whether to log a message, which carries its sender's interval as it was at the send.
// If not, the receiver from now on depends on all that the message does.
//
//go:norace
func (p Policy) Receive(receiver *Interval, sender Interval) (log bool) {
	if sender == Unlogged {
		return false
	}
	switch p.rule {
	case epochRule:
		return sender.epoch != receiver.epoch
	case logAll, logNone:
		return p.rule == logAll
	}
	own := receiver.needs
	if p.rule == dominoRule && sender.needs.reachesBefore(own.goroutine, own.interval) {
		return true
	}
	merged := own.merge(sender.needs)
	if merged.untracked() || p.rule == boundedRule && merged != own && merged.size > p.limit {
		return true
	}
	receiver.needs = merged
	return false
}
