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
	series  *snapshots.Series
	consent rerun.Consent
	// earlier is how much of the file earlier replays wrote. The cuts that they missed count as not yet tried.
	earlier int64
	// differs has the variables to which the latest replay gave other values than the recording.
	differs map[goroutineAt][]string
}

// goroutineAt names a goroutine in one snapshot.
type goroutineAt struct{ goroutine, snapshot uint64 }

// OpenSnapshots returns the values that are kept with a run, if a replay of the consent's mode has read them.
func OpenSnapshots(run *history.Run, series *snapshots.Series, consent rerun.Consent) *Snapshots {
	header := series.Process.Trace.Header
	heading := fmt.Sprintf("ddgen values 2 %s %d %q", consent.Mode(), header.Started.UnixNano(), header.BuildID)
	c := openCache(run, series.Process, wire.ValuesSuffix, heading, math.MaxInt64)
	c.unread = noReplay
	return &Snapshots{cache: c, series: series, consent: consent, earlier: c.size, differs: map[goroutineAt][]string{}}
}

func (v *Snapshots) has(number uint64) bool { return v.cuts[number].size > 0 && !v.cuts[number].missed }

func (v *Snapshots) missed(number uint64) bool {
	return v.cuts[number].missed && v.cuts[number].offset >= v.earlier
}

const missedCut = "the replay could not bring every goroutine to the cut; some may wait for each other where no event shows it"

// Replay reads what is not yet kept of the snapshots with these numbers, or of all if there are none.
// A replay that fails is no error: its values stay unread, and note tells the user.
// If it differs from the recording, so do those that it read before.
func (v *Snapshots) Replay(numbers []uint64, note func(format string, args ...any)) error {
	plan, planned, err := v.plan(numbers)
	if err != nil || len(planned) == 0 {
		return err
	}
	// A goroutine may log on its way from the cut to its variables. In the recorded order it would wait for others that are held.
	options := rerun.Options{Consent: v.consent, Note: note, Job: job.Job{Replay: job.Replay{Unfollowed: loggingPackages(v.process)}}}
	warn := func(left []uint64, why string) {
		note("warning: values stay unread in %s: %s", display.Count(len(left), "snapshot"), why)
	}
	if _, err := rerun.Program(v.process, options); err != nil {
		warn(planned, v.leaveUnread(err))
		return nil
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
	heading := v.heading + "\n"
	v.earlier = int64(len(heading)) + v.size - v.start
	start := io.MultiReader(strings.NewReader(heading), io.NewSectionReader(v.file, v.start, v.size-v.start))
	failure, interrupt := v.replay(asked, start, options)
	if interrupt != nil && !errors.As(interrupt, new(launch.Interrupted)) {
		return interrupt
	}
	err = v.load(v.draft)
	if difference := v.difference(planned, failure); difference != nil {
		_ = v.load(v.path) // what earlier replays have read, if any
		v.earlier = v.size
		warn(planned, v.leaveUnread(difference))
		return interrupt
	}
	if err == nil && slices.ContainsFunc(planned, v.has) {
		err = v.load(v.keep(note))
	}
	if err != nil {
		return fmt.Errorf("cannot read what the replay wrote: %w", err)
	}
	if left := slices.DeleteFunc(planned, v.has); interrupt == nil && len(left) > 0 {
		warn(left, v.explain(left, failure))
	}
	return interrupt
}

// difference returns how the replay that wrote the contents differed from the recording, or nil if it did not.
func (v *Snapshots) difference(planned []uint64, failure error) error {
	contradiction := v.compare(slices.DeleteFunc(slices.Clone(planned), func(number uint64) bool { return !v.has(number) }))
	// The program ends itself after its last cut, so an early end counts only if it did not come to them all.
	endedShort := slices.ContainsFunc(planned, func(number uint64) bool { return !v.has(number) && !v.missed(number) })
	if differed, ok := errors.AsType[*rerun.Failure](failure); ok && (differed.Reported || endedShort) {
		return failure
	}
	return contradiction
}

// compare holds what was read for some snapshots against the values that the trace has of them, and returns the first contradiction.
func (v *Snapshots) compare(numbers []uint64) (first error) {
	if len(numbers) == 0 {
		return nil
	}
	for s, err := range v.series.Snapshots(numbers...) {
		if err != nil || v.fill(s, v.cuts[s.Number]) != nil { // either comes up again when the snapshot is printed
			continue
		}
		var what []string
		for _, g := range s.Goroutines {
			if len(g.Differs) > 0 {
				v.differs[goroutineAt{g.Number(), s.Number}], what = g.Differs, append(what, g.Differs...)
			}
		}
		if s.Unread == otherMessages {
			what = append(what, "a message")
		}
		if first == nil && len(what) > 0 {
			first = fmt.Errorf("the replay differs from the recording at snapshot %d, in %s", s.Number, display.Clean(display.Few(what)))
		}
	}
	return first
}

const otherMessages = "the replay sent other messages than the recording"

// leaveUnread takes an error for the reason why values are not there, and returns its text.
func (v *Snapshots) leaveUnread(reason error) string {
	why := strings.TrimSpace(reason.Error())
	v.unread, _, _ = strings.Cut(why, "\n")
	return why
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
	v.unread = "the replay ended before the cut"
	if slices.ContainsFunc(left, v.missed) {
		return missedCut
	} else if failure != nil {
		return v.leaveUnread(failure)
	}
	return v.unread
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
		for _, g := range s.Goroutines {
			g.Differs = v.differs[goroutineAt{g.Number(), s.Number}]
		}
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
			s.Unread = otherMessages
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
