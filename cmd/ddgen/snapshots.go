package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/ui/report/snapshotreport"
)

func newSnapshotsCommand() *cobra.Command {
	var request snapshotreport.Request
	command := &cobra.Command{
		Use:   "snapshots [flags] [RUN]",
		Short: "List a run's snapshots, print one, or compare two",
		Long: `Snapshots prints the global states that were taken during a run: where each goroutine
was, its variables, and the messages in transit. Record them with --snapshot-every,
a //ddgen:snapshot comment or package snapshot.

Maps, slices and what lies behind pointers are read by replaying the program to the
snapshot, once. That changes nothing outside it, unless you give --live.

` + runHelp,
		Example: "  ddgen run --snapshot-every 1000 . && ddgen snapshots\n  ddgen snapshots --number last\n  ddgen snapshots --diff 3,4",
	}
	flags := command.Flags()
	flags.BoolVar(&request.JSON, "json", false, "print a JSON object a line")
	number := flags.String("number", "", "print snapshot `N` in full; N may be last")
	diff := flags.String("diff", "", "print what changed between the snapshots `A,B`")
	flags.StringVar(&request.Process, "process", "", "only the process with this `ID`")
	flags.BoolVar(&request.All, "all", false, "shorten no value and no list")
	flags.BoolVar(&request.NoReplay, "no-replay", false, "never run the program, and leave unread what only a replay can read")
	addUnfoldFlag(command, &request.Unfold)
	addConsentFlags(command, &request.Consent)
	command.PreRunE = func(*cobra.Command, []string) error {
		flag := "--number"
		switch given := flags.Changed; {
		case given("diff") && (given("number") || request.JSON):
			return errors.New("--diff goes with neither --number nor --json")
		case given("diff"):
			flag, request.Names = "--diff", strings.Split(*diff, ",")
			if len(request.Names) != 2 {
				return fmt.Errorf("--diff: %q is not two snapshots; name them as in --diff 3,4", *diff)
			}
		case given("number"):
			request.Names = []string{*number}
		}
		for _, word := range request.Names {
			if _, err := strconv.ParseUint(word, 10, 64); err != nil && word != snapshotreport.Last {
				return fmt.Errorf("%s: %q is neither a snapshot's number nor %s", flag, word, snapshotreport.Last)
			}
		}
		return nil
	}
	return readsRun(command, func(run *history.Run, _ string) error {
		request.Note = noteTo(command)
		return snapshotreport.Write(command.OutOrStdout(), run, request)
	})
}
