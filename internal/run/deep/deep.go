// Package deep fills in the values that a live snapshot could not read, by replaying the program to its cut.
// Package recall is its counterpart within the program.
package deep

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/runtime/modes/recall"
	"github.com/ddgen/ddgen/internal/scratch"
)

// Values are what replays of one process have read.
type Values struct {
	run    *history.Run
	series *snapshots.Series
	note   func(format string, args ...any)
	kept   *shelf
	missed map[uint64]bool // the snapshots to whose cuts a replay could not bring the program
	unread string          // why the others that are not kept are not
}

// ErrInterrupted says that the user ended a replay.
var ErrInterrupted = errors.New("interrupted")

// Open returns the values that are kept with a run. note tells the user something.
func Open(run *history.Run, series *snapshots.Series, note func(format string, args ...any)) *Values {
	return &Values{run: run, series: series, note: note, kept: openShelf(series.Process.Trace), missed: map[uint64]bool{}, unread: "no replay was made"}
}

// Close releases the files.
func (v *Values) Close() { v.kept.close() }

// Replay reads what is not yet kept of the snapshots with these numbers, or of all if there are none.
// A replay that fails is no error: its values stay unread, and the user is told.
func (v *Values) Replay(trust bool, numbers ...uint64) error {
	plan, planned, err := v.plan(numbers)
	if err != nil || planned == 0 {
		return err
	}
	dir, err := scratch.New("values")
	if err != nil {
		return err
	}
	defer dir.Remove()
	planPath, resultsPath := filepath.Join(dir.Path, "plan"), filepath.Join(dir.Path, "results")
	if err := cmp.Or(os.WriteFile(planPath, plan, 0o600), os.WriteFile(resultsPath, nil, 0o600)); err != nil {
		return err
	}
	v.note("replaying %s to read the maps, slices and pointers of %s; --no-replay leaves them out",
		display.Clean(v.series.Process.ID), display.Count(planned, "snapshot"))
	exit, failure := rerun.Replay(v.run, v.series.Process, rerun.Options{Trust: trust, Note: v.note, Job: job.Job{Values: job.Values{Plan: planPath, Results: resultsPath}}, Env: []string{
		// Nothing orders the reading after a goroutine that sits in uninstrumented code, and a report would fail a test.
		"GORACE=report_bugs=0",
	}})
	read, err := v.keep(resultsPath)
	switch {
	case err != nil:
		return err
	case exit.Signal == os.Interrupt.String():
		return ErrInterrupted
	case read < planned:
		// The program ends itself after its last cut, so a failure counts only here.
		v.explain(planned-read, failure)
	}
	return nil
}

const missedCut = "the replay could not bring every goroutine to the cut; some may wait for each other in uninstrumented code"

func (v *Values) explain(left int, failure error) {
	v.unread = "the replay ended before the cut"
	why := v.unread
	switch {
	case len(v.missed) > 0:
		why = missedCut
	case failure != nil:
		why = strings.TrimSpace(failure.Error())
		v.unread, _, _ = strings.Cut(why, "\n")
	}
	v.note("warning: values stay unread in %s: %s", display.Count(left, "snapshot"), why)
}

// plan says where a replay must hold each goroutine, for the snapshots that need one.
func (v *Values) plan(numbers []uint64) (plan []byte, planned int, err error) {
	if len(numbers) == 0 {
		numbers = v.series.Numbers()
	}
	numbers = slices.DeleteFunc(slices.Clone(numbers), v.kept.has)
	if len(numbers) == 0 {
		return nil, 0, nil
	}
	held := make([]uint64, len(v.run.Goroutines)) // the cut of each in the plan so far
	for s, err := range v.series.Snapshots(numbers...) {
		if err != nil {
			return nil, 0, err
		}
		if !s.HasUnread() {
			continue
		}
		cut := recall.Cut{Number: s.Number}
		for _, g := range s.Goroutines {
			cut.Stops, held[g.Index] = append(cut.Stops, stopOf(s, g)), g.Cut
		}
		for g, events := range s.Cuts() {
			if events != held[g.Index] { // it has ended
				cut.Stops, held[g.Index] = append(cut.Stops, recall.Stop{Event: recall.Event{Goroutine: g.Number(), Seq: events}}), events
			}
		}
		for _, m := range s.Transit {
			if m.From.Exists() && m.Value.HasUnread() {
				cut.Messages = append(cut.Messages, recall.Event{Goroutine: m.From.Goroutine.Number(), Seq: m.From.Seq})
			}
		}
		plan, planned = cut.Append(plan), planned+1
	}
	return plan, planned, nil
}

func stopOf(s *snapshots.Snapshot, g *snapshots.Goroutine) recall.Stop {
	stop := recall.Stop{Event: recall.Event{Goroutine: g.Number(), Seq: g.Cut}, Mode: recall.Anywhere, Visit: g.Visit}
	switch {
	case g.InCondWait || g.State == snapshots.Starting:
		stop.Mode = recall.Passive
	case g.Vars != nil:
		stop.Mode, stop.Place = recall.AtPlace, recall.Place{Line: uint64(g.At.Line), Column: uint64(g.At.Column), Ordinal: uint64(g.At.Ordinal)}
		if g.Vars.HasUnread() {
			stop.Mode = recall.Reading
		}
	case g.Goroutine == s.Taker && s.Trigger == snapshots.ByCall:
		stop.Mode = recall.AtPlace
	}
	return stop
}

// Fill replaces the unread parts of a snapshot with what is kept, and says in it why any are left.
func (v *Values) Fill(s *snapshots.Snapshot) error {
	if !s.HasUnread() {
		return nil
	}
	if !v.kept.has(s.Number) {
		s.Unread = v.unread
		if v.missed[s.Number] {
			s.Unread = missedCut
		}
		return nil
	}
	r, err := v.kept.get(s.Number)
	if err == nil {
		err = r.fill(s, v.series)
	}
	if err != nil {
		return fmt.Errorf("%s: %w; remove that file to have the values read again", v.kept.path, err)
	}
	return nil
}
