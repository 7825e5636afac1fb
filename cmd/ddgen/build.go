package main

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/rewrite"
)

func newBuildCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "build [flags] [go flags] [-o FILE] [PACKAGES]",
		Short: "Build a program that records itself",
		Long: `Build is 'go build' for a program that records each time it runs: into the folder
that DDGEN_OUT names, or else into the store. Flags with one dash go to the go command.`,
		Example: "  ddgen build -o server ./cmd/server\n  DDGEN_OUT=/tmp/run ./server",
	}
	options := addBuildFlags(command)
	return likeGo(command, cmdline.Build, func(ctx context.Context, line *cmdline.Line) error {
		plan, err := build.Prepare(ctx, line, *options)
		if err != nil {
			return err
		}
		defer plan.Close()
		return plan.Build(ctx)
	})
}

// likeGo makes command take the arguments of a go command, mixed with its own two-dash flags.
func likeGo(command *cobra.Command, verb cmdline.Verb, action func(context.Context, *cmdline.Line) error) *cobra.Command {
	command.DisableFlagParsing = true
	command.DisableFlagsInUseLine = true
	command.RunE = runWithLine(func(flags *pflag.FlagSet, args []string) (*cmdline.Line, error) {
		return cmdline.Parse(verb, args, flags)
	}, action)
	return command
}

// runWithLine is the RunE of a command that parses its own arguments into a go command line.
// A signal cancels action's context.
func runWithLine(
	parse func(*pflag.FlagSet, []string) (*cmdline.Line, error),
	action func(context.Context, *cmdline.Line) error,
) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		line, err := parse(command.Flags(), args)
		if err != nil {
			return explainFlagError(command, err)
		}
		ctx, release := launch.Interruptible(command.Context())
		defer release()
		return passOnStatus(action(ctx, line))
	}
}

// passOnStatus turns the end of a go command, which has had its say, into ddgen's own.
func passOnStatus(err error) error {
	if failure, ok := errors.AsType[*gotool.Failure](err); ok {
		return exitStatus(failure.Status)
	}
	if interrupted, ok := errors.AsType[launch.Interrupted](err); ok {
		return exitStatus(interrupted.Status())
	}
	return err
}

// addBuildFlags defines the flags of every command that instruments code.
func addBuildFlags(command *cobra.Command) *build.Options {
	options := &build.Options{Stdout: os.Stdout, Stderr: os.Stderr}
	command.Flags().StringSliceVar(&options.Deps, "deps", nil,
		"of the dependencies and the standard library, instrument only what matches `PATTERN[,...]`, or none")
	addCallsFlag(command, &options.Calls)
	command.Flags().StringSliceVar(&options.Skip, "skip", nil, "leave as they are the packages and the files that match `PATTERN[,...]`")
	net := command.Flags().VarPF((*netFlag)(&options.Net), "net", "", "record connections, with the bytes that they bring; --net=false leaves them out")
	net.NoOptDefVal = "true"
	return options
}

// netFlag is the value of --net.
type netFlag build.NetMode

func (n *netFlag) String() string { return strconv.FormatBool(build.NetMode(*n) != build.NetOff) }
func (*netFlag) Type() string     { return "bool" }

func (n *netFlag) Set(text string) error {
	on, err := strconv.ParseBool(text)
	*n = netFlag(build.NetOff)
	if on {
		*n = netFlag(build.NetOn)
	}
	return err
}

// callPatterns is the value of --calls.
type callPatterns []string

func addCallsFlag(command *cobra.Command, patterns *[]string) {
	command.Flags().Var((*callPatterns)(patterns), "calls",
		"also record each call and return of the functions that match `PATTERN[,...]`, such as transfer or 'Pool.*'")
}

func (c *callPatterns) Set(text string) error {
	for pattern := range strings.SplitSeq(text, ",") {
		pattern = strings.TrimSpace(pattern)
		if err := rewrite.CheckCalls(pattern); err != nil {
			return err
		}
		*c = append(*c, pattern)
	}
	return nil
}

func (c *callPatterns) GetSlice() []string { return *c }
func (c *callPatterns) String() string     { return strings.Join(*c, ",") }
func (*callPatterns) Type() string         { return "patterns" }
