// Package loops takes checkpoints at the heads of loops, and lets a replay take over there.
package loops

import (
	"os"
	"reflect"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/flatcodec"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/epoch"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/memory"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// A Loop is one execution of a loop. It lives on its goroutine's stack, and is zero before the first round.
type Loop struct {
	gate.LoopState
	// Quiet is one more than the epoch in which the head has nothing to do, or 0 if it always has.
	Quiet   uint64
	entered uint64
	first   uint64
	refused bool
	// redirected says that os.Stdout or os.Stderr has been some other file at one of its heads.
	redirected bool
	// Follower, if not nil, comes to every round.
	Follower gate.LoopFollower
}

// Reach is the head of a round that is due.
//
//go:norace
func (l *Loop) Reach(at site.Text, values []any) bool {
	g := gate.Identified()
	switch {
	case g == nil: // its first operation will adopt it
		return false
	case l.Loop == 0:
		l.enter(g, at)
	case l.Follower == nil:
		l.Quiet = goroutine.Epoch() + 1
		l.take(g, at, values)
	}
	return l.Follower != nil && l.Follower.Reach(g, &l.LoopState, values)
}

//go:norace
func (l *Loop) enter(g *goroutine.G, at site.Text) {
	g.Loops++
	l.Loop, l.entered, l.first = g.Loops, g.Seq, l.Round
	l.redirected = isRedirected()
	if gate.Installed.EnterLoop != nil {
		l.Follower = gate.Installed.EnterLoop(g, at, l.Loop)
	}
	if l.Follower == nil {
		l.Quiet = goroutine.Epoch() + 1
	}
}

// take writes a checkpoint. It reads only the copies that the head passed, which no other goroutine can change.
//
//go:norace
func (l *Loop) take(g *goroutine.G, at site.Text, values []any) {
	if g.Bubble != 0 { // its clock cannot be set
		return
	}
	facts := factsOf(at)
	l.redirected = l.redirected || isRedirected()
	if facts.refused || facts.prints && l.redirected {
		if !l.refused {
			g.Note(&trace.Record{Kind: trace.Refusal, Site: goroutine.Site(facts.refusal)})
		}
		l.refused = true
		return
	}
	note := checkpoint.Note{Head: l.Head, Entered: l.entered, First: l.first, Loops: g.Loops, Flat: !facts.deep && epoch.KeepsValues()}
	payload := note.Append(g.Spare())
	if note.Flat {
		payload, note.Flat = AppendFlat(payload, values, channel.MadeNumber)
		if !note.Flat {
			payload = note.Append(g.Spare())
		}
	}
	epoch.Checkpoint(g, at, payload)
	g.KeepSpare(payload)
}

// AppendFlat encodes values, which may be on the stack. It fails if one is not flat.
//
//go:norace
func AppendFlat(state []byte, values []any, number func(channel unsafe.Pointer) uint64) (_ []byte, ok bool) {
	for i := range values {
		t := reflect.TypeOf(values[i])
		state, ok = flatcodec.Of(t).Append(state, memory.Unbox(&values[i]), number)
		if !ok {
			return nil, false
		}
	}
	return state, true
}

// The streams that the process was given. What is printed to those may be skipped.
var stdout, stderr = os.Stdout, os.Stderr

//go:norace
func isRedirected() bool {
	return os.Stdout != stdout && os.Stdout != stderr || os.Stderr != stdout && os.Stderr != stderr
}

type facts struct {
	refused, deep, prints bool
	refusal               site.Text // the loop's site, with a name that says why it takes no checkpoints
}

var known container.Cache[facts] // by the address of the site

//go:norace
func factsOf(at site.Text) *facts {
	f := known.Get(at.Address())
	if f == nil {
		decoded, _ := at.Decode()
		loop := checkpoint.ParseLoop(decoded.Name)
		f = &facts{refused: loop.Refusal != "", deep: loop.Deep, prints: loop.Prints, refusal: at}
		if f.prints {
			decoded.Name = checkpoint.Loop{Refusal: "it prints, and the program has sent that output elsewhere"}.String()
			f.refusal = decoded.Encode()
		}
		f = known.Add(at.Address(), f)
	}
	return f
}
