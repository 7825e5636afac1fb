package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/report/cutreport"
)

// causalCommand completes a command that asks about the order of events. Its last argument, after so many others, is RUN.
func causalCommand(command *cobra.Command, operands int, answer func(page *cutreport.Page, operands []string) error) *cobra.Command {
	var asJSON, all, unfold bool
	command.Long += "\n\n" + runHelp
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) < operands || len(args) > operands+1 {
			return errors.New("usage: " + command.UseLine())
		}
		return nil
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		return withRun(command, args[operands:], func(run *history.Run, _ string) error {
			page := &cutreport.Page{Page: display.NewPage(command.OutOrStdout(), run, all), Resolver: cuts.Resolver{Run: run}, JSON: asJSON, Unfold: unfold}
			return cleanError(cmp.Or(answer(page, args[:operands]), page.Flush()))
		})
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().BoolVar(&all, "all", false, "shorten no list")
	addUnfoldFlag(command, &unfold)
	return command
}

func newWhyCommand() *cobra.Command {
	return causalCommand(&cobra.Command{
		Use:   "why [flags] EVENT [RUN]",
		Short: "Print the chain of causes that led to an event, and its reset line",
		Long: `Why follows an event back, from each goroutine to the one that prompted it: the sender
of the value that it last got, the goroutine that let it take a lock, the one that started it.
Then it prints the reset line: the latest event of each goroutine that happens before the event.

EVENT is an id from 'ddgen events', such as main.2@7. A function may stand for its only
goroutine, and last for the number: worker@last.`,
		Example: "  ddgen why main@last",
	}, 1, func(page *cutreport.Page, operands []string) error { return page.Why(operands[0]) })
}

func newOrderCommand() *cobra.Command {
	return causalCommand(&cobra.Command{
		Use:   "order [flags] EVENT EVENT [RUN]",
		Short: "Say whether one event happens before another, and how",
		Long: `Order says whether one of two events happens before the other, and prints a chain of
events that makes it so. If they are concurrent, it prints the last event that precedes both.

EVENT is an id from 'ddgen events', such as main.2@7.`,
		Example: "  ddgen order main.1@4 main.2@7",
	}, 2, func(page *cutreport.Page, operands []string) error { return page.Order(operands[0], operands[1]) })
}

func newCutsCommand() *cobra.Command {
	var at, save string
	command := &cobra.Command{
		Use:   "cuts [flags] [RUN]",
		Short: "List a run's saved cuts, print a cut, or save one",
		Long: `A cut is a global state of a run: some first events of each goroutine, with every cause
of each. Cuts lists those that have been saved in the run. With --at it prints one: where
each goroutine stands, and the messages in transit.

Wherever ddgen takes a cut, it is one of

` + cuts.Forms,
		Example: "  ddgen cuts --at reset:main.2@7\n  ddgen cuts --at 1.5s --save slowdown",
	}
	command.Flags().StringVar(&at, "at", "", "print this `CUT`")
	command.Flags().StringVar(&save, "save", "", "also save it in the run under this `NAME`")
	return causalCommand(command, 0, func(page *cutreport.Page, _ []string) error {
		switch given := command.Flags().Changed; {
		case given("save") && !given("at"):
			return errors.New("--save needs --at, to say which cut")
		case !given("at"):
			return page.List()
		case given("save"):
			cut, err := page.Resolve(at)
			if err == nil {
				err = cuts.Save(page.Run, cuts.Saved{Name: save, About: at, Cut: cut})
			}
			if err != nil {
				return err
			}
			return page.Cut(save)
		}
		return page.Cut(at)
	})
}
