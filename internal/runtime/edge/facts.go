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
	onceAnswers   map[string]*answers   // in a hermetic replay. It does not change after Install
	variablesRead container.Cache[bool] // by the hash of a name. In a hermetic replay, by the recording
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
			variablesRead.Add(variableKey(name), new(true))
			continue
		}
		if onceAnswers[fact.Key] == nil {
			onceAnswers[fact.Key] = new(answers)
		}
		onceAnswers[fact.Key].values = append(onceAnswers[fact.Key].values, fact.Value)
	}
}

// Getenv notes what the first read of each variable finds. A replay starts with that, and the program makes its own changes again.
//
//go:norace
func (*hooks) Getenv(name, value string, set bool) {
	key := variableKey(name)
	if variablesRead.Get(key) != nil {
		return
	}
	a := identify(ofDdgen)
	switch {
	case a.class == real:
		return
	case world != nil && !set && a.class == ordinary:
		world.Lack(gate.Identified(), a.call, "the environment variable "+strconv.Quote(name))
	}
	if first := new(true); variablesRead.Add(key, first) != first {
		return
	}
	fact := trace.Fact{Key: trace.VariableFact + name}
	if set {
		fact.Value = "=" + value
	}
	goroutine.NoteFact(fact)
	if g := gate.Identified(); g != nil && !g.Inside && a.call.Site != "" {
		g.Note(&trace.Record{Kind: trace.Getenv, Site: goroutine.SiteIn(a.call.Site, a.call.File), Payload: []byte(name)})
	}
}

// onceKey returns the key of a shared request, and must be called once for each.
//
// It stands for the Once's function and for all that the goroutine has asked under that since it last named a path.
// So a read is tied to the file that was opened for it, though another call of the same function may get the same descriptor.
//
//go:norace
func (x *exchange) onceKey() string {
	text, _, _ := bytes.Cut(x.request, []byte{0})
	chain := x.chains[x.once.hash]
	if bytes.IndexByte(text, '"') >= 0 {
		chain = 0
	}
	chain = wire.MixBytes(wire.Mix(chain, x.once.hash), text)
	if x.chains == nil {
		x.chains = map[uint64]uint64{}
	}
	x.chains[x.once.hash] = chain
	return trace.OnceFact + strconv.FormatUint(chain, 36)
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
