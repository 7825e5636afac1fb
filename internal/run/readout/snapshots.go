package readout

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/valuefile"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/scratch"
)

// Snapshots has the values that the snapshots of one process could not read.
type Snapshots struct {
	*cache
	series *snapshots.Series
	// earlier is how much of the file earlier replays wrote. The cuts that they missed count as not yet tried.
	earlier int64
}

// OpenSnapshots returns the values that are kept with a run.
func OpenSnapshots(run *history.Run, series *snapshots.Series) *Snapshots {
	header := series.Process.Trace.Header
	c := openCache(run, series.Process, wire.ValuesSuffix, fmt.Sprintf("ddgen values 1 %d %q", header.Started.UnixNano(), header.BuildID), math.MaxInt64)
	c.unread = noReplay
	return &Snapshots{cache: c, series: series, earlier: c.size}
}

func (v *Snapshots) has(number uint64) bool { return v.cuts[number].size > 0 && !v.cuts[number].missed }

func (v *Snapshots) missed(number uint64) bool {
	return v.cuts[number].missed && v.cuts[number].offset >= v.earlier
}

const missedCut = "the replay could not bring every goroutine to the cut; some may wait for each other where no event shows it"

// Replay reads what is not yet kept of the snapshots with these numbers, or of all if there are none.
// A replay that fails is no error: its values stay unread, and note tells the user.
func (v *Snapshots) Replay(numbers []uint64, trust bool, note func(format string, args ...any)) error {
	plan, planned, err := v.plan(numbers)
	if err != nil || len(planned) == 0 {
		return err
	}
	dir, err := scratch.New("values")
	if err != nil {
		return err
	}
	defer dir.Remove()
	asked := job.Values{Plan: filepath.Join(dir.Path, "plan")}
	if err := os.WriteFile(asked.Plan, plan, 0o600); err != nil {
		return err
	}
	note("replaying %s to read the maps, slices and pointers of %s; --no-replay leaves them out",
		display.Clean(v.process.ID), display.Count(len(planned), "snapshot"))
	heading := v.heading + notLegacy + "\n"
	v.earlier = int64(len(heading)) + v.size - v.start
	start := io.MultiReader(strings.NewReader(heading), io.NewSectionReader(v.file, v.start, v.size-v.start))
	// A goroutine may log on its way from the cut to its variables. In the recorded order it would wait for others that are held.
	options := rerun.Options{Trust: trust, Note: note, Job: job.Job{Replay: job.Replay{Unfollowed: loggingPackages(v.process)}}}
	failure, interrupt := v.replay(asked, start, options)
	if interrupt != nil && !errors.As(interrupt, new(launch.Interrupted)) {
		return interrupt
	}
	err = v.load(v.draft)
	if err == nil && slices.ContainsFunc(planned, v.has) {
		err = v.load(v.keep(note))
	}
	if err != nil {
		return fmt.Errorf("cannot read what the replay wrote: %w", err)
	}
	// The program ends itself after its last cut, so a failure counts only if some are left.
	if left := slices.DeleteFunc(planned, v.has); interrupt == nil && len(left) > 0 {
		note("warning: values stay unread in %s: %s", display.Count(len(left), "snapshot"), v.explain(left, failure))
	}
	return interrupt
}

func loggingPackages(p *history.Process) (paths []string) {
	for _, site := range p.Sites() {
		if site.InLogging() && !slices.Contains(paths, site.Actual().Package) {
			paths = append(paths, site.Actual().Package)
		}
	}
	return paths
}

// explain returns why a replay has left some snapshots unread.
func (v *Snapshots) explain(left []uint64, failure error) string {
	why := "the replay ended before the cut"
	if slices.ContainsFunc(left, v.missed) {
		v.unread = why
		return missedCut
	} else if failure != nil {
		why = strings.TrimSpace(failure.Error())
	}
	v.unread, _, _ = strings.Cut(why, "\n")
	return why
}

// plan says where a replay must hold each goroutine, for the snapshots that need one.
func (v *Snapshots) plan(numbers []uint64) (plan []byte, planned []uint64, err error) {
	if len(numbers) == 0 {
		numbers = v.series.Numbers()
	}
	numbers = slices.DeleteFunc(slices.Clone(numbers), v.has)
	if len(numbers) == 0 {
		return nil, nil, nil
	}
	held := make([]uint64, len(v.run.Goroutines)) // the cut of each in the plan so far
	for s, err := range v.series.Snapshots(numbers...) {
		if err != nil {
			return nil, nil, err
		}
		if !s.HasUnread() {
			continue
		}
		cut := valuefile.Cut{Number: s.Number}
		for _, g := range slices.Concat(s.Goroutines, s.Folded) {
			cut.Stops, held[g.Index] = append(cut.Stops, stopOf(s, g)), g.Cut
		}
		for g, events := range s.Cuts() {
			if events != held[g.Index] { // it has ended
				cut.Stops, held[g.Index] = append(cut.Stops, valuefile.Stop{Event: eventOf(g, events)}), events
			}
		}
		for _, m := range s.Transit {
			if m.From.Exists() && m.Value.HasUnread() {
				cut.Messages = append(cut.Messages, eventOf(m.From.Goroutine, m.From.Seq))
			}
		}
		plan, planned = cut.Append(plan), append(planned, s.Number)
	}
	return plan, planned, nil
}

func eventOf(g *history.Goroutine, seq uint64) valuefile.Event {
	return valuefile.Event{Goroutine: g.Number(), Seq: seq}
}

func stopOf(s *snapshots.Snapshot, g *snapshots.Goroutine) valuefile.Stop {
	stop := valuefile.Stop{Event: eventOf(g.Goroutine, g.Shown), Mode: valuefile.Anywhere, Visit: g.Visit}
	switch {
	case g.InCondWait || g.State == snapshots.Starting:
		stop.Mode = valuefile.Passive
	case g.Vars != nil:
		stop.Mode, stop.Place = valuefile.AtPlace, valuefile.Place{Line: uint64(g.At.Line), Column: uint64(g.At.Column), Ordinal: uint64(g.At.Ordinal)}
		if g.Vars.HasUnread() {
			stop.Mode = valuefile.Reading
		}
	case g.Goroutine == s.Taker && s.Trigger == snapshots.ByCall:
		stop.Mode = valuefile.AtPlace
	}
	return stop
}

// Fill replaces the unread parts of a snapshot with what is kept, and says in it why any are left.
func (v *Snapshots) Fill(s *snapshots.Snapshot) error {
	switch {
	case !s.HasUnread():
	case v.missed(s.Number):
		s.Unread = missedCut
	case !v.has(s.Number):
		s.Unread = v.unread
	default:
		if err := v.fill(s, v.cuts[s.Number]); err != nil {
			return fmt.Errorf("%s: %w; remove that file to have the values read again", v.path, err)
		}
	}
	return nil
}

func (v *Snapshots) fill(s *snapshots.Snapshot, at cut) error {
	line := make([]byte, at.size)
	if _, err := v.file.ReadAt(line, at.offset); err != nil {
		return err
	}
	values := parseCut(line)
	for _, g := range s.Goroutines {
		if !g.Vars.HasUnread() {
			continue
		}
		replayed, err := v.parseValue(values[strconv.FormatUint(g.Number(), 10)], at.channels)
		if err != nil {
			return err
		}
		fillVariables(g, replayed)
	}
	for _, m := range s.Transit {
		if !m.Value.HasUnread() || !m.From.Exists() {
			continue
		}
		replayed, err := v.parseValue(values[eventOf(m.From.Goroutine, m.From.Seq).Key()], at.channels)
		if err != nil {
			return err
		}
		if replayed != nil && agree(m.Value, replayed) {
			m.Value = replayed
		} else {
			s.Unread = "the replay sent other messages than the recording"
		}
	}
	return nil
}

func fillVariables(g *snapshots.Goroutine, replayed *captured.Value) {
	switch {
	case g.InCondWait:
		g.Unread = "its variables cannot be reached within Cond.Wait"
	case replayed == nil || !slices.Equal(replayed.Keys, g.Vars.Keys) || len(replayed.Items) != len(g.Vars.Items):
		g.Unread = "in the replay it did not come to this operation while the others stood still"
	default:
		for i, recorded := range g.Vars.Items {
			if !agree(recorded, replayed.Items[i]) {
				g.Differs = append(g.Differs, g.Vars.Keys[i])
			} else if recorded.HasUnread() {
				g.Vars.Items[i] = replayed.Items[i]
			}
		}
	}
}

// agree reports whether a replayed value has all that was read of the recorded one.
func agree(recorded, replayed *captured.Value) bool {
	switch {
	case recorded.Kind == captured.Unread:
		return true
	case recorded.Kind == captured.Channel && replayed.Kind == captured.Channel:
		// A channel that uninstrumented code made has no number until its first event.
		return recorded.Channel == replayed.Channel || !recorded.Channel.Exists() || !replayed.Channel.Exists()
	case recorded.Kind != replayed.Kind || recorded.Text != replayed.Text || !slices.Equal(recorded.Keys, replayed.Keys):
		return false
	}
	items := replayed.Items
	if n := len(recorded.Items); n > 0 && n < len(items) && recorded.Items[n-1].Kind == captured.Unread {
		items = items[:n] // a long array was cut
	}
	return slices.EqualFunc(recorded.Items, items, agree)
}
