// Package console is the debugger's command line. It parses commands, hands them to
// package debugengine, and prints what comes back. Start with [Console.Execute] and the table of commands.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
)

// A Console is one dialogue. It must be used by one goroutine at a time, and closed.
type Console struct {
	out, err io.Writer // for the answers, and for notes
	session  *debugengine.Session
	hasModel bool
	unfolded bool
}

// New returns a console on the session that start begins. It adds to the options what shows the session's events.
func New(out, errOut io.Writer, options debugengine.Options, start func(debugengine.Options) (*debugengine.Session, error)) (_ *Console, err error) {
	c := &Console{out: out, err: errOut, hasModel: options.Model != nil, unfolded: options.Unfold}
	options.Events, options.Progress = c.show, errOut
	c.session, err = start(options)
	if err != nil {
		return nil, err
	}
	c.sayMissing(fewRows)
	return c, nil
}

// Close closes the session.
func (c *Console) Close() { c.session.Close() }

// errQuit is the error of the command that ends the dialogue.
var errQuit = errors.New("quit")

// advice has what the console adds to some of the engine's errors.
var advice = map[error]string{
	debugengine.ErrEndedWithTrace: "; 'back' and 'goto' return into it",
	debugengine.ErrNoSelection:    "; 'goroutine' with a name selects another",
}

// Execute carries out one line. If ctx ends meanwhile, the program halts where it is, and the dialogue can go on.
func (c *Console) Execute(ctx context.Context, line string) error {
	name, args := cutWord(line)
	if name == "" || name[0] == '#' || strings.HasPrefix(name, "//") {
		return nil
	}
	cmd, err := commandNamed(name)
	if err != nil {
		return err
	}
	if cmd.name == "processes" {
		defer c.sayMissing(0)
	} else if slices.Contains(movingCommands, cmd) || slices.Contains(lookingCommands, cmd) {
		defer c.sayMissing(fewRows)
	}
	if required := cmd.arguments != "" && cmd.arguments[0] != '['; args == "" && required || args != "" && cmd.arguments == "" {
		err = errUsage
	} else {
		err = cmd.run(c, ctx, args)
	}
	switch {
	case err == nil || errors.Is(err, errQuit):
		return err
	case errors.Is(err, errUsage):
		return fmt.Errorf("usage: %s; see 'help %s'", cmd.usage(), cmd.name)
	case errors.Is(err, remote.ErrGone):
		err = cmp.Or(c.session.Reap(ctx), err)
	}
	text := cmd.name + ": " + err.Error()
	for known, more := range advice {
		if errors.Is(err, known) {
			text += more
		}
	}
	return errors.New(cleanLines(text))
}

// say prints a line of an answer. Whatever the program's text in it holds, it stays text.
func (c *Console) say(format string, args ...any) {
	fmt.Fprintln(c.out, display.Clean(fmt.Sprintf(format, args...)))
}

func (c *Console) sayLines(text string) {
	for line := range strings.Lines(text) {
		c.say("%s", strings.TrimSuffix(line, "\n"))
	}
}

func (c *Console) note(text string) { fmt.Fprintln(c.err, "ddgen: "+cleanLines(text)) }

func cleanLines(text string) string {
	return strings.Join(mapped(strings.Split(strings.TrimRight(text, "\n"), "\n"), display.Clean), "\n")
}

func mapped[T, U any](list []T, f func(T) U) (results []U) {
	for _, item := range list {
		results = append(results, f(item))
	}
	return results
}

// cutWord returns the first word of text, and the rest without the space around it.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}
