package explore

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/rerun"
)

// A Report is the result of a search.
type Report struct {
	Runs int    `json:"runs"` // schedules, without those that confirmed and shrank findings
	Seed uint64 `json:"seed"`
	// Tests counts those that were to be searched, and Reached those of them that some schedule ran.
	Tests    int                `json:"tests,omitempty"`
	Reached  int                `json:"reached,omitempty"`
	Findings []*Finding         `json:"findings"`
	Accepted []findings.Finding `json:"accepted"` // found, and in the baseline; they have no run
	Guards   []*Guard           `json:"guards,omitempty"`
	Notes    []string           `json:"notes"` // what was not searched, or ran uncontrolled
	// Undecided counts the schedules that neither passed nor showed a finding.
	Undecided int `json:"undecided,omitempty"`
	// Unsound, if there is no finding, says why that is not to be taken for a pass.
	Unsound string `json:"-"`

	took     time.Duration
	doubtful int // of the undecided, those that failed
}

// A tally counts what limits the worth of a search.
type tally struct {
	marks       map[schedule.Mark]int
	overdue     int
	abandoned   map[string]int // by reason, where that was no finding
	abandonedIn map[string]string
	foreign     []string
	peers       []string
	guards      []*Guard
	briefs      int
}

func (c *tally) add(t *trial) {
	if c.marks == nil {
		c.marks, c.abandoned, c.abandonedIn = map[schedule.Mark]int{}, map[string]int{}, map[string]string{}
	}
	for mark := range t.journal.Marks {
		c.marks[mark]++
	}
	if t.overdue {
		c.overdue++
	}
	c.guards, c.peers = addGuards(c.guards, t.guards), append(c.peers, t.journal.Peers...)
	slices.Sort(c.peers)
	c.peers = slices.Compact(c.peers)
	if t.isCutOff() {
		c.briefs++
	} else if t.abandoned != "" && len(t.findings) == 0 {
		c.abandoned[t.abandoned]++
		c.abandonedIn[t.abandoned] = t.target.Name
	}
	for _, pattern := range t.foreign {
		if !slices.Contains(c.foreign, pattern) {
			c.foreign = append(c.foreign, pattern)
		}
	}
}

// shrinkTime is for all findings together, unless a quarter of the budget is more.
const shrinkTime = 20 * time.Second

func (s *explorer) report(ctx context.Context, took time.Duration) (*Report, error) {
	r := &Report{Runs: s.runs, Seed: s.Seed, Findings: []*Finding{}, Accepted: []findings.Finding{}, Guards: s.tally.guards, took: took}
	for _, target := range s.targets {
		if target.test != "" && !target.isSubtest {
			r.Tests, r.Reached = r.Tests+1, r.Reached+min(target.runs, 1)
		}
	}
	left, deadline := s.found(), time.Now().Add(max(shrinkTime, s.Budget/4))
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(s.Timeout))
	defer cancel()
	s.Progress(Progress{Runs: s.runs, Findings: left, Shrinking: left > 0})
	for _, b := range s.bugs {
		switch {
		case b.confirmed == nil && !b.isSighted():
		case s.Accepted[b.finding.Fingerprint]:
			b.finding.Run = ""
			r.Accepted = append(r.Accepted, b.finding)
		default:
			effort, cancel := context.WithTimeout(ctx, time.Until(deadline)/time.Duration(left))
			f, err := s.keep(ctx, effort, b)
			cancel()
			if err != nil {
				return nil, err
			}
			r.Findings = append(r.Findings, f)
			left--
		}
	}
	r.Findings = mergeFindings(r.Findings)
	// The less delay a failure needs, the likelier it is to come by itself.
	slices.SortStableFunc(r.Findings, func(a, b *Finding) int { return cmp.Compare(a.Delay, b.Delay) })
	r.Notes = s.notes()
	s.countUndecided(r)
	if s.Near != nil && len(r.Findings)+len(r.Accepted) == 0 {
		return r, s.judgeNear(ctx, r)
	}
	return r, nil
}

// countUndecided counts the schedules that did not pass and are in no finding, and says if they leave the search without a result.
func (s *explorer) countUndecided(r *Report) {
	var unconfirmed *bug
	for _, b := range s.bugs {
		if b.unconfirmed() {
			unconfirmed = b
		}
		if b.unconfirmed() || b.unexplained() {
			r.doubtful = min(r.Runs, r.doubtful+b.count)
		}
	}
	r.Undecided = r.doubtful + s.tally.overdue
	for _, count := range s.tally.abandoned {
		r.Undecided += count
	}
	switch {
	case len(r.Findings) > 0:
	case r.Runs == 0:
		r.Unsound = "no schedule ended within --budget"
	case unconfirmed != nil && unconfirmed.unwaited != nil:
		r.Unsound = "a failure may come from a wait for a child that was too long to make, so search again with a longer --timeout: " + unconfirmed.String()
	case unconfirmed != nil:
		r.Unsound = "there was no time to confirm a failure, so search again with a longer --budget: " + unconfirmed.String()
	case len(r.Accepted) == 0 && !s.judged.Load():
		r.Unsound = "no schedule came to its end, so nothing is known; what is searched must end by itself, within --timeout and the limit on steps"
	}
}

func (b *bug) unconfirmed() bool {
	return b.confirmed == nil && !b.isSighted() && b.dismissed == 0 && b.count > 0
}

// unexplained reports whether the failure did not come again, and no short cut accounts for each time that it showed.
func (b *bug) unexplained() bool {
	return b.confirmed == nil && !b.isSighted() && b.dismissed > 0 && (b.explained < b.dismissed || b.count > b.dismissed)
}

func (s *explorer) notes() []string {
	notes := []string{}
	note := func(count int, noun, format string, args ...any) {
		if count > 0 {
			notes = append(notes, display.Count(count, noun)+" "+fmt.Sprintf(format, args...))
		}
	}
	list := func(heading string, names []string) {
		if len(names) > 0 {
			notes = append(notes, heading+": "+some(names))
		}
	}
	var unrun, retired, patient, realTime, realSockets []string
	for _, t := range s.targets {
		if t.runs == 0 && !t.isSubtest {
			unrun = append(unrun, t.Name)
		} else if t.slow >= maxSlow {
			retired = append(retired, t.Name)
		}
		if t.realSockets {
			realSockets = append(realSockets, t.Name)
		}
		if t.realTime {
			realTime = append(realTime, t.Name)
		} else if t.patient {
			patient = append(patient, t.Name)
		}
	}
	note(len(unrun), "test", "never ran before the search ended: %s", some(unrun))
	list(fmt.Sprintf("given up after %d schedules that did not end", maxSlow), retired)
	list("run in real time, for the sake of I/O or uninstrumented code", patient)
	list("run by the real clock, since they do not pass in virtual time", realTime)
	list("run with real sockets, and so with no faults or delays, since a child or other code may reach those", realSockets)
	list("connections to these addresses were real, since the program does not listen there", s.tally.peers)
	note(s.tally.briefs, "schedule", "ran only the first steps of something long")
	for _, why := range slices.Sorted(maps.Keys(s.tally.abandoned)) {
		note(s.tally.abandoned[why], "schedule", "%s, and told nothing (such as one of %s)", why, display.Clip(s.tally.abandonedIn[why], maxName))
	}
	note(s.tally.overdue, "schedule", "kept running until a timer beyond --max-delay fired, and told nothing")
	note(s.tally.marks[schedule.Uncontrolled], "schedule", "ran partly uncontrolled, while goroutines computed at length or waited for I/O or uninstrumented code")
	note(s.tally.marks[schedule.SkippedEarly], "schedule", "skipped time while I/O or uninstrumented code may have been under way")
	for _, b := range s.bugs {
		if b.unconfirmed() {
			note(b.count, "schedule", "showed a failure that there was no time to confirm: %s", b)
		} else if b.unexplained() {
			note(b.count, "schedule", "showed a failure that did not come again when run alone and without short cuts: %s", b)
		}
	}
	list("these ran uncontrolled, since the build left them out", s.tally.foreign)
	return notes
}

func (b *bug) String() string {
	return display.Clean(fmt.Sprintf("%s: %s (%s)", b.finding.Kind, b.finding.Title, display.Clip(b.target.Name, maxName)))
}

// maxName bounds the name of a target, which lists all its tests.
const maxName = 120

func some(names []string) string { return display.Clean(display.List(names, 6)) }

// WriteText prints the report. name returns what commands call the run in a folder.
func (r *Report) WriteText(w io.Writer, name func(run string) string) error {
	var text strings.Builder
	command := func(f *Finding) string { return rerun.Command(name(f.Run), f.Live) }
	for _, f := range r.Findings {
		shown := f.Finding
		shown.Remarks = append(slices.Concat(shown.Remarks, f.alsoLines(command)),
			fmt.Sprintf("seen in %s of %s, first in number %s", display.Number(f.Schedules), display.Count(r.Runs, "schedule"), display.Number(f.Schedule)))
		text.WriteString(shown.Text(findings.Style{Color: display.WantsColor(w), Replay: command(f)}) + "\n")
	}
	text.WriteString(guardsText(r.Guards))
	result := display.Count(len(r.Findings), "finding")
	switch {
	case len(r.Findings) > 0:
	case r.doubtful > 0:
		result = "no finding, but " + display.Number(r.doubtful) + " of them showed a failure that is not confirmed"
	case len(r.Guards) > 0:
		result = "no finding"
	case r.Undecided > 0:
		result = "none of them failed, but " + display.Number(r.Undecided) + " did not pass either"
	default:
		result = "none of them failed, which says nothing of the schedules that were not run"
	}
	if len(r.Accepted) > 0 {
		result = display.Count(len(r.Findings), "new finding") + ", and " + display.Number(len(r.Accepted)) + " in the baseline"
	}
	reach := ""
	if r.Tests > 0 {
		reach = fmt.Sprintf(", reaching %s of %s", display.Number(r.Reached), display.Count(r.Tests, "test"))
	}
	fmt.Fprintf(&text, "ran %s in %v with --seed %d%s: %s\n", display.Count(r.Runs, "schedule"), r.took.Round(100*time.Millisecond), r.Seed, reach, result)
	for _, note := range r.Notes {
		text.WriteString("note: " + note + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// All returns the findings, each followed by the others of its bug.
func (r *Report) All() (all []*Finding) {
	for _, f := range r.Findings {
		all = append(append(all, f), f.Also...)
	}
	return all
}
