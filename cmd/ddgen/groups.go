package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/query/predicate"
	"github.com/ddgen/ddgen/internal/ui/report/groupreport"
)

// A groupQuery is one use of the groups command.
type groupQuery struct {
	asJSON, all, list, molecules, follow, noReplay bool
	shape                                          int
	open, where                                    string
	wanted                                         filter.Filter

	command *cobra.Command
}

func newGroupsCommand() *cobra.Command {
	q := new(groupQuery)
	q.command = &cobra.Command{
		Use:   "groups [flags] [RUN]",
		Short: "Fold a run into interaction groups, and point out the odd ones",
		Long: `Groups divides a run into atomic interaction groups: the smallest sets of events that
begin and end at consistent cuts, with no message going in or out. Groups that do the
same things at the same lines have one shape, and are counted together. The odd ones come first.

A molecule is a larger group, which also keeps whole each round of a goroutine's loop and
each critical section: a request with its reply, or an item's way through a pipeline.

A group's id is that of its first event. The filters of 'ddgen events' choose the groups
that have an event which passes them. --where chooses those at whose end a predicate holds;
see 'ddgen find --help'. If that names variables, the program is replayed to read them.

RUN is a run's folder, one trace, or the name of a stored run. It defaults to the latest.`,
		Example: `  ddgen groups --molecules
  ddgen groups --open main.2@7
  ddgen groups --list --object jobs --limit 20
  ddgen groups --list --where 'balance < 0' --limit 1
  ddgen groups --follow`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return cleanError(passOnInterrupt(q.answer(args))) },
	}
	flags := q.command.Flags()
	flags.BoolVar(&q.asJSON, "json", false, "print a JSON object a line for each group, or with --open for each event")
	flags.BoolVar(&q.list, "list", false, "print a line for each group, with the groups that it follows")
	flags.IntVar(&q.shape, "shape", 0, "list the groups of shape `N`")
	flags.StringVar(&q.open, "open", "", "print the events of the group that holds this `EVENT`")
	flags.BoolVar(&q.molecules, "molecules", false, "use molecules in place of atomic groups")
	flags.BoolVar(&q.follow, "follow", false, "list each group once it is complete, until the run ends")
	flags.BoolVar(&q.all, "all", false, "shorten no list")
	flags.StringVar(&q.where, "where", "", "only the groups at whose end this `PREDICATE` holds")
	flags.BoolVar(&q.noReplay, "no-replay", false, "never run the program for --where, and use only the values that are kept with the run")
	addTrustFlag(q.command)
	addFilterFlags(q.command, &q.wanted)
	flags.Lookup("limit").Usage = "stop after `N` groups"
	q.command.MarkFlagsMutuallyExclusive("open", "list", "follow")
	q.command.MarkFlagsMutuallyExclusive("open", "shape", "follow")
	q.command.MarkFlagsMutuallyExclusive("open", "where", "follow")
	return q.command
}

// cleanError makes an error that may quote a run or the user safe for a terminal.
func cleanError(err error) error {
	_, isStatus := errors.AsType[exitStatus](err)
	if _, isFault := errors.AsType[*predicate.Error](err); err == nil || isStatus || isFault { // a fault is clean, and has several lines
		return err
	}
	return errors.New(display.Clean(err.Error()))
}

func (q *groupQuery) answer(args []string) error {
	if q.follow {
		return q.followRun(args)
	}
	var where *predicate.Predicate
	if q.command.Flags().Changed("where") {
		var err error
		where, err = predicate.Parse(q.where)
		if err != nil {
			return err
		}
	}
	run, err := openRun(q.command, args)
	if err != nil {
		return err
	}
	defer run.Close()
	page, err := q.read(run, slices.ContainsFunc(run.Processes, (*history.Process).Running))
	if err != nil {
		return err
	}
	if q.command.Flags().Changed("open") {
		n, err := (&cuts.Resolver{Run: run, Graph: page.Partition.Graph}).Event(q.open)
		if err != nil {
			return err
		}
		if page.Chosen != nil {
			return errors.New("--open prints one whole group, and takes no filter")
		}
		return page.WriteGroup(q.command.OutOrStdout(), page.Partition.Of(n), q.asJSON)
	}
	if q.command.Flags().Changed("shape") {
		if q.shape < 1 || q.shape > len(page.Shapes) {
			return fmt.Errorf("--shape: there is no shape %d; the run has %d", q.shape, len(page.Shapes))
		}
		q.list = true
		page.Keep(func(g groups.Group) bool { return page.Of(g).Number == q.shape })
	}
	var status exitStatus
	if where != nil {
		status, err = q.keepWhere(page, where)
		if err != nil {
			return err
		}
	}
	limitGroups(page, q.wanted.Limit)
	if err := q.print(page); err != nil || status == 0 {
		return err
	}
	return status
}

// read divides run into groups, and chooses those that pass the filters, but for the limit.
func (q *groupQuery) read(run *history.Run, live bool) (*groupreport.Page, error) {
	if q.wanted.Limit < 0 {
		return nil, errors.New("the limit must not be negative")
	}
	unlimited := q.wanted
	unlimited.Limit = 0
	selection, err := unlimited.Select(run)
	if err != nil {
		return nil, err
	}
	var observe func(eventgraph.Node, *history.Event)
	passes := []bool{false} // by Node
	if !selection.KeepsAll() {
		observe = func(_ eventgraph.Node, e *history.Event) { passes = append(passes, selection.Keeps(e)) }
	}
	graph, err := eventgraph.Load(run, observe)
	if err != nil {
		return nil, err
	}
	divide := groups.Atoms
	if q.molecules {
		divide = groups.Molecules
	}
	page := groupreport.NewPage(divide(graph))
	page.Molecules, page.All = q.molecules, q.all
	if live {
		page.Provisional = page.Partition.Provisional()
	}
	if observe != nil {
		page.Keep(func(g groups.Group) bool {
			return slices.ContainsFunc(page.Partition.Events(g), func(n eventgraph.Node) bool { return passes[n] })
		})
	}
	return page, nil
}

// limitGroups keeps only the first groups of the page, unless most is 0, and returns how many that is.
func limitGroups(page *groupreport.Page, most int) (kept int) {
	if most > 0 {
		page.Keep(func(groups.Group) bool {
			kept++
			return kept <= most
		})
	}
	return min(kept, most)
}

func (q *groupQuery) print(page *groupreport.Page) error {
	switch out := q.command.OutOrStdout(); {
	case q.asJSON:
		return page.WriteJSON(out)
	case q.list || q.follow:
		return page.WriteList(out)
	default:
		return page.WriteSummary(out)
	}
}
