package console

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
)

// maxLine bounds a command.
const maxLine = 1 << 20

// Run reads commands to their end: from a script with a name, or if that is "" from the standard input, with
// the line editor if it can. It returns how many lines of a script have failed. A signal ends a script.
func (c *Console) Run(ctx context.Context, name string, script io.Reader) (failed int, err error) {
	if name == "" && isTerminal(os.Stdin) && isTerminal(os.Stdout) {
		return 0, c.interact()
	}
	ctx, release := launch.Interruptible(ctx)
	defer release()
	return c.runScript(ctx, display.Clean(cmp.Or(name, "-")), script)
}

// runScript executes lines until they end, one quits, or ctx ends. A line that fails
// has changed nothing, so its error is noted, and the next follows. failed counts those.
func (c *Console) runScript(ctx context.Context, name string, script io.Reader) (failed int, err error) {
	lines := bufio.NewScanner(script)
	lines.Buffer(nil, maxLine)
	number := 0
	for ctx.Err() == nil && scan(ctx, lines) {
		number++
		if strings.ContainsRune(lines.Text(), 0) {
			return failed, fmt.Errorf("%s:%d: this is not UTF-8 text; if it is UTF-16, save it as UTF-8", name, number)
		}
		for line := range strings.SplitSeq(display.PlainLines(lines.Text()), "\n") {
			if err := c.Execute(ctx, line); errors.Is(err, errQuit) {
				return failed, nil
			} else if err != nil {
				failed++
				c.note(fmt.Sprintf("%s:%d: %v", name, number, err))
			}
		}
	}
	switch {
	case ctx.Err() != nil:
		return failed, context.Cause(ctx)
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return failed, fmt.Errorf("%s:%d: the line is longer than %d MiB", name, number+1, maxLine>>20)
	}
	return failed, lines.Err()
}

// scan gives up waiting for a line when ctx ends. lines must not be used after that.
func scan(ctx context.Context, lines *bufio.Scanner) bool {
	scanned := make(chan bool, 1)
	go func() { scanned <- lines.Scan() }()
	select {
	case ok := <-scanned:
		return ok
	case <-ctx.Done():
		return false
	}
}
