package process

import (
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/runtime/epoch"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/modes/debugger"
	"github.com/ddgen/ddgen/internal/runtime/modes/probe"
	"github.com/ddgen/ddgen/internal/runtime/modes/readout"
	"github.com/ddgen/ddgen/internal/runtime/modes/replayer"
	"github.com/ddgen/ddgen/internal/runtime/modes/scheduler"
	"github.com/ddgen/ddgen/internal/runtime/modes/snapshotter"
	"github.com/ddgen/ddgen/internal/runtime/modes/turns"
	"github.com/ddgen/ddgen/internal/runtime/modes/vectors"
)

// composeHooks joins the hooks of the modes that the job and the settings ask for.
// Observers are called in the order in which they are added here.
func composeHooks(asked job.Job, settings job.Settings) gate.Hooks {
	hooks := gate.Hooks{Policy: settings.Log}
	if settings.VectorClocks {
		hooks.Add(vectors.New())
	}
	if asked.Replay.Trace != "" {
		hooks.Add(replayer.New(asked.Replay, asked.ResultFile))
		epoch.Disable()
	}
	if asked.Search.Dir != "" {
		hooks.Add(scheduler.New(asked.Search, endInDeadlock))
	}
	undebugged := hooks.Controller
	hooks.Add(debugger.New(hooks, asked.Console, settings, tracePath, warn))
	if asked.Probe && hooks.Controller == nil { // a controller notices a deadlock itself
		hooks.Add(probe.New(asked.ResultFile))
	}
	hooks.Add(snapshotter.New(settings.Snapshot, settings.SnapshotEvery))
	if asked.Values.File != "" {
		reader, err := readout.New(asked.Values)
		if err != nil {
			warn("cannot read values: " + err.Error())
		}
		hooks.Add(reader)
	}
	if hooks.Recording != nil && hooks.Controller == undebugged && !hooks.HoldsUp && asked.Values.Plan == "" && asked.Replay.IsWhole() {
		hooks.Add(turns.New(hooks))
	}
	return hooks
}
