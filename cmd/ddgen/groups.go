package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/query/groupquery"
	"github.com/ddgen/ddgen/internal/query/predicate"
	"github.com/ddgen/ddgen/internal/ui/report/groupreport"
)

// A groupQuery is one use of the groups command.
type groupQuery struct {
	groupquery.Options
	asJSON, all, list, follow bool
	shape                     int
	open, where               string
	values                    predicate.Options // of where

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

Libraries are folded, and their own locks join no groups. --unfold and --json divide every event.

A group's id is that of its first event. The filters of 'ddgen events' choose the groups
that have an event which passes them. --where chooses those at whose end a predicate holds;
see 'ddgen find --help'. If that names variables, the program is replayed to read them.

` + runHelp,
		Example: `  ddgen groups --molecules
  ddgen groups --open main.2@7
  ddgen groups --list --object jobs --limit 20
  ddgen groups --list --where 'balance < 0' --limit 1
  ddgen groups --follow`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return cleanError(q.answer(args)) },
	}
	flags := q.command.Flags()
	flags.BoolVar(&q.asJSON, "json", false, "print a JSON object a line for each group, or with --open for each event")
	flags.BoolVar(&q.list, "list", false, "print a line for each group, with the groups that it follows")
	flags.IntVar(&q.shape, "shape", 0, "list the groups of shape `N`")
	flags.StringVar(&q.open, "open", "", "print the events of the group that holds this `EVENT`")
	flags.BoolVar(&q.Molecules, "molecules", false, "use molecules in place of atomic groups")
	flags.BoolVar(&q.follow, "follow", false, "list each group once it is complete, until the run ends")
	flags.BoolVar(&q.all, "all", false, "shorten no list")
	flags.StringVar(&q.where, "where", "", "only the groups at whose end this `PREDICATE` holds")
	flags.BoolVar(&q.values.NoReplay, "no-replay", false, "never run the program for --where, and use only the values that are kept with the run")
	addConsentFlags(q.command, &q.values.Consent)
	addFilterFlags(q.command, &q.Filter)
	flags.Lookup("limit").Usage = "stop after `N` groups"
	q.command.MarkFlagsMutuallyExclusive("open", "list", "follow")
	q.command.MarkFlagsMutuallyExclusive("open", "shape", "follow")
	q.command.MarkFlagsMutuallyExclusive("open", "where", "follow")
	return q.command
}

func (q *groupQuery) answer(args []string) (err error) {
	q.Filter.Unfold = q.Filter.Unfold || q.asJSON
	if q.follow {
		f := groupquery.Follower{Options: q.Options, Note: noteTo(q.command), Write: q.print}
		f.Path, err = findRun(args)
		if err != nil {
			return err
		}
		f.Open = func() (*history.Run, error) { return openRun(q.command, []string{f.Path}) }
		return f.Follow()
	}
	given := q.command.Flags().Changed
	var where *predicate.Predicate
	if given("where") {
		where, err = predicate.Parse(q.where)
		if err != nil {
			return err
		}
	}
	return withRun(q.command, args, func(run *history.Run, _ string) error {
		selection, err := groupquery.Select(run, q.Options)
		if err != nil {
			return err
		}
		if given("open") {
			return q.printGroup(selection)
		}
		if given("shape") {
			q.list = true
			err = selection.KeepShape(q.shape)
		}
		settled := true
		if err == nil && where != nil {
			q.values.Note = noteTo(q.command)
			settled, err = selection.KeepWhere(where, q.values)
		}
		if err != nil {
			return err
		}
		selection.Limit(q.Filter.Limit)
		if err := q.print(selection); err != nil || settled {
			return err
		}
		return exitStatus(statusUnknown)
	})
}

func (q *groupQuery) printGroup(selection *groupquery.Selection) error {
	graph := selection.Partition.Graph
	event, err := (&cuts.Resolver{Run: graph.Run, Graph: graph}).Event(q.open)
	if err != nil {
		return err
	}
	if selection.Chosen != nil {
		return errors.New("--open prints one whole group, and takes no filter")
	}
	if !selection.Partition.Holds(event) {
		event = graph.ShownAs(event)
	}
	if !selection.Partition.Holds(event) {
		return fmt.Errorf("%s is inside a library, and so in no group; add --unfold", q.open)
	}
	return groupreport.NewPage(q.command.OutOrStdout(), selection, q.all).WriteGroup(selection.Partition.Of(event), q.asJSON)
}

func (q *groupQuery) print(selection *groupquery.Selection) error {
	switch page := groupreport.NewPage(q.command.OutOrStdout(), selection, q.all); {
	case q.asJSON:
		return page.WriteJSON()
	case q.list || q.follow:
		return page.WriteList()
	default:
		return page.WriteSummary()
	}
}
