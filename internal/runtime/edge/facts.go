package edge

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// This file has the input that belongs to no goroutine: the environment, and what is asked under a sync.Once that is not recorded.

// answers are those that one key had, in order. The last serves again and again.
type answers struct {
	values []string
	given  race.Uint64
}

var (
	onceAnswers map[string]*answers // in a hermetic replay. It does not change after Install
	// givenVariables is the environment as the program began with it. It does not change after Install.
	givenVariables map[string]string
	// variablesRead is by the hash of a name, and has 1 once the trace has what was given. In a hermetic replay it begins with the recording's.
	variablesRead container.Cache[race.Uint64]
)

func variableKey(name string) uint64 { return wire.MixString(0, name) | 1 }

// adoptFacts gives a hermetic replay those of its recording. Package process has put the variables in its environment.
func adoptFacts(facts []trace.Fact) {
	onceAnswers = map[string]*answers{}
	for _, fact := range facts {
		if noting.Load() != 0 {
			goroutine.NoteFact(fact)
		}
		if name, ok := strings.CutPrefix(fact.Key, trace.VariableFact); ok {
			variablesRead.Add(variableKey(name), new(race.Uint64)).Store(1)
			continue
		}
		if onceAnswers[fact.Key] == nil {
			onceAnswers[fact.Key] = new(answers)
		}
		onceAnswers[fact.Key].values = append(onceAnswers[fact.Key].values, fact.Value)
	}
}

// Getenv notes the first read of each variable that finds what the process was given. A replay starts with those, and the program
// makes its own changes again. Of a variable that the program has changed, the trace says only that it was asked for.
//
//go:norace
func (*hooks) Getenv(name, value string, set bool) {
	initialised.Acquire()
	first, given := givenVariables[name]
	original, key := first == value && given == set, variableKey(name)
	if known := variablesRead.Get(key); known != nil && (!original || known.Load() != 0) {
		return
	}
	a := identify(anyInput)
	switch {
	case a.class == real || a.traits&restores != 0:
		return
	case world != nil && variablesRead.Get(key) == nil && original && !set && a.class == ordinary:
		world.Lack(gate.Identified(), a.call, "the environment variable "+strconv.Quote(name))
	}
	fact, known := trace.Fact{Key: trace.VariableFact + name}, new(race.Uint64)
	isFirst := variablesRead.Add(key, known) == known
	if original && variablesRead.Get(key).CompareAndSwap(0, 1) {
		if set {
			fact.Value = "=" + value
		}
		if g := gate.Identified(); g != nil && !g.Inside && a.call.Site != "" {
			g.Note(&trace.Record{Kind: trace.Getenv, Site: goroutine.SiteIn(a.call.Site, a.call.File), Payload: []byte(name)})
		}
	} else if !isFirst {
		return
	}
	goroutine.NoteFact(fact)
}

// onceKey returns the key of a shared request, and must be called once for each.
//
// It stands for the Once's function and for all that the goroutine has asked under that since it last named a path.
// So a read is tied to the file that was opened for it, though another call of the same function may get the same descriptor.
//
//go:norace
func (x *exchange) onceKey() string {
	text, _, _ := bytes.Cut(x.request, []byte{0})
	chain := x.chains.Get(x.once.hash | 1)
	if chain == nil || bytes.IndexByte(text, '"') >= 0 {
		chain = new(uint64)
		x.chains.Put(x.once.hash|1, chain)
	}
	*chain = wire.MixBytes(wire.Mix(*chain, x.once.hash), text)
	return trace.OnceFact + strconv.FormatUint(*chain, 36)
}

//go:norace
func (x *exchange) askFacts() replay.Reply {
	found := onceAnswers[x.onceKey()]
	switch {
	case found != nil:
		return replay.Reply{Answer: []byte(found.values[min(found.given.Add(1), uint64(len(found.values)))-1])}
	case x.manner&(trace.Optional|trace.Output) != 0 || x.once.importPath == "time":
		return replay.Reply{Verdict: replay.Unanswered} // so an edit may be the first to log, in UTC
	}
	return replay.Reply{Verdict: replay.Unrecorded}
}
