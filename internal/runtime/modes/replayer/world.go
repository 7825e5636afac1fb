package replayer

import (
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/runtime/callers"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// This file makes a Replayer the [gate.World] of a hermetic replay.

// lockToAsk is lock for a goroutine that may be in a branch, where its events are no longer the replayer's to watch.
//
//go:norace
func (r *Replayer) lockToAsk(g *goroutine.G) *replayed {
	if gate.Installed.Recording != nil {
		return r.lock(g)
	}
	r.mutex.Lock()
	if g.Number < uint64(len(r.goroutines)) && r.goroutines[g.Number] != nil {
		return r.goroutines[g.Number]
	}
	return r.start(g)
}

// Refuse ends the process, which has begun a hermetic replay and cannot go on with it.
func Refuse(err error) { watched.fail(job.Result{Outcome: job.Unusable, Why: err.Error()}) }

// Ask implements [gate.World].
//
//go:norace
func (r *Replayer) Ask(g *goroutine.G, at callers.Call, request []byte, manner trace.Manner) replay.Reply {
	own := r.lockToAsk(g)
	defer r.unlock()
	own.asking = at
	reply, d := own.core.Ask(request, manner)
	own.failOn(d)
	if own.core.State == replay.Beyond {
		own.site = at.Site
	}
	own.await()
	return reply
}

// Told implements [gate.World].
//
//go:norace
func (r *Replayer) Told(g *goroutine.G) {
	r.lockToAsk(g).core.Told()
	r.unlock()
}

// Expects implements [gate.World].
//
//go:norace
func (r *Replayer) Expects(g *goroutine.G, request []byte) bool {
	own := r.lockToAsk(g)
	defer r.unlock()
	return own.core.Expects(request)
}

// Differ implements [gate.World].
//
//go:norace
func (r *Replayer) Differ(g *goroutine.G, at callers.Call, request []byte, reply replay.Reply, why string) {
	own := r.lockToAsk(g)
	own.asking = at
	own.failOn(&replay.Divergence{Goroutine: own.core, Why: why, Recorded: reply.Request, RecordedSite: reply.Site, Now: request})
}

// Lack implements [gate.World].
//
//go:norace
func (r *Replayer) Lack(g *goroutine.G, at callers.Call, request string) {
	place := job.Place{State: replay.Running, Site: at.Site, CallFile: at.File}
	if g != nil {
		place.Goroutine, place.Seq = g.Number, g.Seq
	}
	result := job.Result{Outcome: job.Unrecorded, Why: request}
	if gate.Installed.Recording != nil {
		place.Now, result = request, job.Result{Outcome: job.Diverged, Why: "the recording has no answer to that"}
	}
	result.Places = []job.Place{place}
	r.mutex.Lock()
	r.fail(result)
}
