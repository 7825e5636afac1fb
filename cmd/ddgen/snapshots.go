package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/deep"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/ui/report/snapshotreport"
)

// A snapshotQuery is one use of the snapshots command.
type snapshotQuery struct {
	asJSON, all, noReplay bool
	process, number, diff string

	words    []string // that name snapshots
	run      *history.Run
	out      *bufio.Writer
	errs     io.Writer
	wrong    int // snapshots with problems
	evidence string
}

func newSnapshotsCommand() *cobra.Command {
	q := new(snapshotQuery)
	command := &cobra.Command{
		Use:   "snapshots [flags] [RUN]",
		Short: "List a run's snapshots, print one, or compare two",
		Long: `Snapshots prints the global states that were taken during a run: where each goroutine
was, its variables, and the messages in transit. Record them with --snapshot-every,
a //ddgen:snapshot comment or package snapshot.

Maps, slices and what lies behind pointers are read by replaying the program to the
snapshot, once. The program really runs: it writes its files and opens its connections again.

RUN is a run's folder, one trace, or the name of a stored run. It defaults to the latest.`,
		Example: "  ddgen run --snapshot-every 1000 . && ddgen snapshots\n  ddgen snapshots --number last\n  ddgen snapshots --diff 3,4",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if err := q.check(command); err != nil {
				return err
			}
			q.run, err = openRun(command, args)
			if err != nil {
				return err
			}
			defer q.run.Close()
			q.out, q.errs = bufio.NewWriterSize(command.OutOrStdout(), 64<<10), command.ErrOrStderr()
			return passOnStatus(cmp.Or(q.answer(), q.out.Flush()))
		},
	}
	flags := command.Flags()
	flags.BoolVar(&q.asJSON, "json", false, "print a JSON object a line")
	flags.StringVar(&q.number, "number", "", "print snapshot `N` in full; N may be last")
	flags.StringVar(&q.diff, "diff", "", "print what changed between the snapshots `A,B`")
	flags.StringVar(&q.process, "process", "", "only the process with this `ID`")
	flags.BoolVar(&q.all, "all", false, "shorten no value and no list")
	flags.BoolVar(&q.noReplay, "no-replay", false, "never run the program, and leave unread what only a replay can read")
	addTrustFlag(command)
	return command
}

// lastSnapshot stands for the highest number.
const lastSnapshot = "last"

func (q *snapshotQuery) check(command *cobra.Command) error {
	flag := "--number"
	switch given := command.Flags().Changed; {
	case given("diff") && (given("number") || q.asJSON):
		return errors.New("--diff goes with neither --number nor --json")
	case given("diff"):
		flag, q.words = "--diff", strings.Split(q.diff, ",")
		if len(q.words) != 2 {
			return fmt.Errorf("--diff: %q is not two snapshots; name them as in --diff 3,4", q.diff)
		}
	case given("number"):
		q.words = []string{q.number}
	}
	for _, word := range q.words {
		if _, err := strconv.ParseUint(word, 10, 64); err != nil && word != lastSnapshot {
			return fmt.Errorf("%s: %q is neither a snapshot's number nor %s", flag, word, lastSnapshot)
		}
	}
	return nil
}

func (q *snapshotQuery) note(format string, args ...any) {
	fmt.Fprintf(q.errs, "ddgen: "+format+"\n", args...)
}

func (q *snapshotQuery) answer() error {
	all, err := q.choose()
	if err != nil {
		return err
	}
	for i, series := range all {
		if i > 0 && !q.asJSON {
			_ = q.out.WriteByte('\n') // Flush has the error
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
func (q *snapshotQuery) choose() ([]*snapshots.Series, error) {
	all, err := snapshots.Open(q.run)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, series := range all {
		ids = append(ids, series.Process.ID)
		if series.Process.ID == q.process {
			return []*snapshots.Series{series}, nil
		}
	}
	const none = "the run has no snapshots; record it with --snapshot-every MESSAGES, or add a //ddgen:snapshot comment"
	switch {
	case len(all) == 0 && q.words != nil:
		return nil, errors.New(none)
	case len(all) == 0:
		q.note(none)
	case q.process != "":
		return nil, fmt.Errorf("--process: no process %q has snapshots; these have: %s", q.process, strings.Join(ids, ", "))
	case len(all) > 1 && q.words != nil:
		return nil, fmt.Errorf("several processes have snapshots; name one with --process: %s", strings.Join(ids, ", "))
	}
	return all, nil
}

// numbers returns in order the snapshots that the user has named.
func (q *snapshotQuery) numbers(series *snapshots.Series) (numbers []uint64, err error) {
	have := series.Numbers()
	for _, word := range q.words {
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

func (q *snapshotQuery) print(series *snapshots.Series) error {
	numbers, err := q.numbers(series)
	if err != nil {
		return err
	}
	if !q.asJSON && numbers == nil {
		_, _ = q.out.Write(snapshotreport.Heading(series)) // Flush has the error
		return q.each(series, nil, func(s *snapshots.Snapshot) ([]byte, error) { return snapshotreport.Row(s), nil })
	}
	values := deep.Open(q.run, series, q.note)
	defer values.Close()
	if !q.noReplay {
		if err := values.Replay(numbers...); errors.Is(err, deep.ErrInterrupted) {
			return launch.Interrupted{Signal: syscall.SIGINT}
		} else if err != nil {
			return err
		}
	}
	page := snapshotreport.NewPage(q.run, q.all)
	var earlier *snapshots.Snapshot
	return q.each(series, numbers, func(s *snapshots.Snapshot) ([]byte, error) {
		switch err := values.Fill(s); {
		case err != nil:
			return nil, err
		case q.asJSON:
			return snapshotreport.JSON(s), nil
		case len(numbers) == 1:
			return page.Full(s), nil
		case earlier != nil:
			return page.Diff(earlier, s), nil
		}
		earlier = s
		return nil, nil
	})
}

// each prints what text makes of each snapshot, and counts those that are wrong.
func (q *snapshotQuery) each(series *snapshots.Series, numbers []uint64, text func(*snapshots.Snapshot) ([]byte, error)) error {
	for s, err := range series.Snapshots(numbers...) {
		if err != nil {
			return err
		}
		if len(s.Problems) > 0 {
			q.wrong++
			q.evidence = cmp.Or(q.evidence, fmt.Sprintf("in snapshot %d, %s", s.Number, s.Problems[0]))
		}
		made, err := text(s)
		if err == nil {
			_, err = q.out.Write(made)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mentionSnapshots ends a page about a run with a line about its snapshots, if it has any.
func mentionSnapshots(w io.Writer, run *history.Run, name string) error {
	count, err := snapshots.Count(run)
	if err == nil && count > 0 {
		_, err = fmt.Fprintf(w, "\n%s: ddgen snapshots %s\n", display.Count(count, "snapshot"), shellWord(name))
	}
	return err
}
