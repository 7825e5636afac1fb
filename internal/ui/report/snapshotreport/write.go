package snapshotreport

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/readout"
	"github.com/ddgen/ddgen/internal/run/rerun"
)

// Last names the snapshot with the highest number.
const Last = "last"

// A Request says which snapshots of a run to print, and how.
type Request struct {
	rerun.Consent
	Process  string   // an id, or "" for all
	Names    []string // none for a list, one for a snapshot in full, two for a difference; each is a number or [Last]
	JSON     bool
	All      bool // shorten no value and no list
	Unfold   bool // show the goroutines and messages of libraries too
	NoReplay bool // leave unread what only a replay can read
	Note     func(format string, args ...any)
}

// A writer is the state of [Write].
type writer struct {
	Request
	run      *history.Run
	out      page
	wrong    int    // snapshots with problems
	evidence string // the first of those problems
}

// Write prints the snapshots that a request names. It fails at the end if one of them disagrees with the run's history.
func Write(w io.Writer, run *history.Run, request Request) error {
	q := &writer{Request: request, run: run, out: page{Page: display.NewPage(w, run, request.All), unfold: request.Unfold}}
	return cmp.Or(q.write(), q.out.Flush())
}

func (q *writer) write() error {
	all, err := q.choose()
	if err != nil {
		return err
	}
	for i, series := range all {
		if i > 0 && !q.JSON {
			q.out.Printf("\n")
		}
		if err := q.print(series); err != nil {
			return err
		}
	}
	if q.wrong > 0 {
		return fmt.Errorf("do not trust %s, on which the protocol and the run's history disagree; this is a fault in ddgen\n  %s",
			display.Count(q.wrong, "snapshot"), q.evidence)
	}
	return nil
}

// choose returns the processes whose snapshots are wanted.
func (q *writer) choose() ([]*snapshots.Series, error) {
	all, err := snapshots.Open(q.run)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, series := range all {
		ids = append(ids, series.Process.ID)
		if series.Process.ID == q.Process {
			return []*snapshots.Series{series}, nil
		}
	}
	const none = "the run has no snapshots; record it with --snapshot-every MESSAGES, or add a //ddgen:snapshot comment"
	switch {
	case len(all) == 0 && q.Names != nil:
		return nil, errors.New(none)
	case len(all) == 0:
		q.Note(none)
	case q.Process != "":
		return nil, fmt.Errorf("--process: no process %q has snapshots; these have: %s", q.Process, strings.Join(ids, ", "))
	case len(all) > 1 && q.Names != nil:
		return nil, fmt.Errorf("several processes have snapshots; name one with --process: %s", strings.Join(ids, ", "))
	}
	return all, nil
}

// numbers returns in order the snapshots that the user has named.
func (q *writer) numbers(series *snapshots.Series) (numbers []uint64, err error) {
	have := series.Numbers()
	for _, word := range q.Names {
		number, err := strconv.ParseUint(word, 10, 64)
		if err != nil {
			number = have[len(have)-1]
		}
		if !slices.Contains(have, number) {
			return nil, fmt.Errorf("there is no snapshot %d; the first is %d and the last %d", number, have[0], have[len(have)-1])
		}
		numbers = append(numbers, number)
	}
	if len(numbers) == 2 && numbers[0] >= numbers[1] {
		return nil, fmt.Errorf("--diff: snapshot %d does not come before %d; name the earlier one first", numbers[0], numbers[1])
	}
	return numbers, nil
}

func (q *writer) print(series *snapshots.Series) error {
	series.Unfold = q.Unfold
	numbers, err := q.numbers(series)
	if err != nil {
		return err
	}
	if !q.JSON && numbers == nil {
		q.out.Printf("%s: %s\n%s", series.Process.ID, display.Count(len(series.Numbers()), "snapshot"),
			row("number", "algorithm", "trigger", "events", "goroutines", "in transit", "control", "pause", ""))
		return q.each(series, nil, func(s *snapshots.Snapshot) error {
			_, err := q.out.Write(Row(s))
			return err
		})
	}
	values := readout.OpenSnapshots(q.run, series, q.Consent)
	defer values.Close()
	if !q.NoReplay {
		if err := values.Replay(numbers, q.Note); err != nil {
			return err
		}
	}
	var earlier *snapshots.Snapshot
	return q.each(series, numbers, func(s *snapshots.Snapshot) error {
		err := values.Fill(s)
		switch {
		case err != nil:
		case q.JSON:
			_, err = q.out.Write(JSON(s))
		case len(numbers) == 1:
			q.out.full(s)
		case earlier != nil:
			q.out.diff(earlier, s)
		default:
			earlier = s
		}
		return err
	})
}

// each calls print for each snapshot, and counts those that are wrong.
func (q *writer) each(series *snapshots.Series, numbers []uint64, print func(*snapshots.Snapshot) error) error {
	for s, err := range series.Snapshots(numbers...) {
		if err != nil {
			return err
		}
		if len(s.Problems) > 0 {
			q.wrong++
			q.evidence = cmp.Or(q.evidence, fmt.Sprintf("in snapshot %d, %s", s.Number, s.Problems[0]))
		}
		if err := print(s); err != nil {
			return err
		}
	}
	return nil
}

// WriteCount ends a page about a run with a line about its snapshots, if it has any.
func WriteCount(w io.Writer, run *history.Run, name string) error {
	count, err := snapshots.Count(run)
	if err == nil && count > 0 {
		_, err = fmt.Fprintf(w, "\n%s: ddgen snapshots %s\n", display.Count(count, "snapshot"), display.ShellWord(name))
	}
	return err
}
