package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote/agent"
	"github.com/ddgen/ddgen/internal/remote/cluster"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/ui/console"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
)

const debugHelp = `Debug is a console that halts a whole program in a consistent state, steps it forwards and
backwards, and shows and changes its variables and its messages. Its 'help' lists the commands.

  ddgen debug [RUN]                           a recorded run; the latest by default
  ddgen debug run [go flags] PACKAGE [ARGS]   a program, built as by 'ddgen run'
  ddgen debug test [go flags] [PACKAGE]       the tests of one package
  ddgen debug exec PROGRAM [ARGS]             what 'ddgen build' has made
  ddgen debug attach [PROCESS...]             running programs that have DDGEN_LISTEN=1: all, or those
                                              with an id or a name; with --nats, on every machine

The program starts halted at its beginning, unless the console attaches. A change to a recorded
run branches into a new run, which has only the recorded input unless you give --live.
The exit status is 0, or 125 if a line of a script has failed.`

// A debugging is one use of the debug command.
type debugging struct {
	command                      *cobra.Command
	build                        *build.Options
	destination                  *launch.Destination
	agents                       agent.Settings
	script, model, process, feed string
	binary, at                   string
	noIndex, unfold              bool
	consent                      rerun.Consent
}

func newDebugCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "debug [flags] [RUN | run ... | test ... | exec ... | attach ...]",
		Short:   "Halt, step, inspect and change a whole program, forwards and backwards",
		Long:    debugHelp,
		Example: "  ddgen debug run ./cmd/server -port 8080\n  ddgen debug --script steps.txt /tmp/run",

		DisableFlagParsing: true, DisableFlagsInUseLine: true,
	}
	d := &debugging{command: command, build: addBuildFlags(command), destination: addRecordFlags(command)}
	addSettingFlags(command)
	flags := command.Flags()
	flags.StringVar(&d.script, "script", "", "read the commands from `FILE`, and end with it")
	flags.StringVar(&d.at, "at", "", "begin at this `CUT` of a recorded run; see 'ddgen cuts --help'")
	flags.StringVar(&d.model, "model", "", "take the names of abstract events from the model in `FILE`")
	flags.StringVar(&d.process, "process", "", "debug the process of a recorded run that has this `ID`")
	flags.StringVar(&d.feed, "stdin", "", "give the program `FILE` as its standard input; a replay needs --live for that")
	d.agents.AddConsoleFlags(flags)
	flags.StringVar(&d.binary, "binary", "", "replay a recorded run with the build in `FILE`, such as one made for Delve")
	flags.BoolVar(&d.noIndex, "no-index", false, "never replay a whole run to index its checkpoints")
	addConsentFlags(command, &d.consent)
	addUnfoldFlag(command, &d.unfold)
	command.RunE = func(_ *cobra.Command, args []string) error {
		action, err := d.parse(args)
		if err != nil {
			return explainFlagError(command, err)
		}
		return passOnStatus(d.run(action))
	}
	return command
}

// An opener begins a session.
type opener func(context.Context, debugengine.Options) (*debugengine.Session, error)

func (d *debugging) parse(args []string) (opener, error) {
	flags := d.command.Flags()
	// Only ddgen's flags come before the first word, and only they follow a run or attach.
	parse := func(args []string, interspersed bool) error {
		flags.SetInterspersed(interspersed)
		err := flags.Parse(args)
		if help, _ := flags.GetBool("help"); help {
			return pflag.ErrHelp
		}
		return err
	}
	if err := parse(args, false); err != nil {
		return nil, err
	}
	word, rest := flags.Arg(0), flags.Args()[min(1, flags.NArg()):]
	var open opener
	var err error
	switch word {
	case "attach":
		err := parse(rest, true)
		if err == nil && !d.agents.Given() {
			err = d.refuse("no NATS server is named; give --nats URL or set DDGEN_NATS", agent.ConsoleFlagNames()...)
		}
		return d.attach, err
	case string(cmdline.Run), string(cmdline.Test):
		var line *cmdline.Line
		line, err = cmdline.Parse(cmdline.Verb(word), rest, flags)
		open = func(ctx context.Context, options debugengine.Options) (*debugengine.Session, error) {
			if err := d.refuseReplayFlags(); err != nil {
				return nil, err
			}
			return debugengine.Build(ctx, line, *d.build, options)
		}
	case "exec":
		open, err = d.exec, parse(rest, false)
		if flags.NArg() == 0 {
			err = cmp.Or(err, errors.New("exec needs a program"))
		}
	default:
		open, err = d.openRun, parse(flags.Args(), true)
		if flags.NArg() > 1 {
			err = cmp.Or(err, errors.New("give one run, or say run, test, exec or attach"))
		}
	}
	return open, cmp.Or(err, d.refuse("it is for attach", agent.ConsoleFlagNames()...))
}

func (d *debugging) run(open opener) (err error) {
	script := os.Stdin
	if d.script != "" && d.script != "-" {
		script, err = openInput("--script", d.script)
		if err != nil {
			return err
		}
		defer script.Close()
	}
	if err := cmp.Or(exportSettings(d.command.Flags()), d.destination.Check()); err != nil {
		return err
	}
	options := debugengine.Options{
		Program: launch.Streams{Out: os.Stdout, Err: os.Stderr}, Destination: *d.destination,
		Replay: rerun.Options{Stdin: d.feed, Binary: d.binary, Consent: d.consent}, NoIndex: d.noIndex, Unfold: d.unfold,
	}
	// The program is outside the terminal's process group, and would be stopped if it read from there.
	if info, err := os.Stdin.Stat(); err == nil && script != os.Stdin && info.Mode()&os.ModeCharDevice == 0 {
		options.Program.In = os.Stdin
	}
	if d.feed != "" {
		file, err := openInput("--stdin", d.feed)
		if err != nil {
			return err
		}
		defer file.Close()
		options.Program.In = file
	}
	if d.model != "" {
		options.Model, err = model.Read(d.model)
		if err != nil {
			return err
		}
	}
	c, err := console.New(os.Stdout, os.Stderr, options, func(options debugengine.Options) (*debugengine.Session, error) {
		ctx, release := launch.Interruptible(d.command.Context())
		defer release()
		return open(ctx, options)
	})
	if err != nil {
		return err
	}
	defer c.Close()
	if d.at != "" {
		if err := c.Execute(d.command.Context(), "goto "+d.at); err != nil {
			return fmt.Errorf("--at: %w", err)
		}
	}
	failed, err := c.Run(d.command.Context(), d.script, script)
	if err == nil && failed > 0 {
		return exitStatus(statusFailed)
	}
	return err
}

func openInput(flag, path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s: %s is a folder", flag, path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return file, nil
}

// refuse reports a flag that has no meaning for this kind of session.
func (d *debugging) refuse(why string, names ...string) error {
	for _, name := range names {
		if d.command.Flags().Changed(name) {
			return fmt.Errorf("--%s does not apply: %s", name, why)
		}
	}
	return nil
}

func (d *debugging) refuseBuildFlags() error {
	return d.refuse("the program is built already", "deps", "skip", "calls", "net")
}

func (d *debugging) refuseReplayFlags() error {
	return d.refuse("it is for a recorded run", "process", "binary", "at")
}

func (d *debugging) exec(ctx context.Context, options debugengine.Options) (*debugengine.Session, error) {
	if err := cmp.Or(d.refuseBuildFlags(), d.refuseReplayFlags()); err != nil {
		return nil, err
	}
	return debugengine.Exec(ctx, d.command.Flags().Args(), options)
}

func (d *debugging) attach(ctx context.Context, options debugengine.Options) (*debugengine.Session, error) {
	if err := cmp.Or(d.refuseBuildFlags(), d.refuse("the program runs already", "out", "stdin", "process", "binary", "at", "live")); err != nil {
		return nil, err
	}
	group, err := cluster.Connect(ctx, d.agents, d.command.Flags().Args())
	if err != nil {
		return nil, err
	}
	return debugengine.Attach(group, options)
}

func (d *debugging) openRun(_ context.Context, options debugengine.Options) (*debugengine.Session, error) {
	if err := d.refuseBuildFlags(); err != nil {
		return nil, err
	}
	run, err := openRun(d.command, d.command.Flags().Args())
	if err != nil {
		return nil, err
	}
	processes, err := rerun.Choose(run, d.process)
	switch {
	case err != nil:
	case len(processes) > 1:
		err = fmt.Errorf("the run has %d processes, and the console takes one; name it as in --process %s", len(processes), display.ShellWord(display.Clean(processes[0].ID)))
	case sameFolder(d.destination.Out, filepath.Dir(processes[0].Trace.Path)):
		err = errors.New("--out is for a branch, and must not be the run itself")
	default:
		noteUnusedStdin(d.command, d.consent)
		return debugengine.Open(run, processes[0], options)
	}
	run.Close()
	return nil, err
}

func sameFolder(a, b string) bool {
	first, _ := os.Stat(a) // SameFile is false for what does not exist
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
