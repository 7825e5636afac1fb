package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxLine bounds a command.
const maxLine = 1 << 20

// Script executes lines until they end, one quits, or ctx ends. A line that fails
// has changed nothing, so its error is noted, and the next follows. failed counts those.
func (s *Session) Script(ctx context.Context, name string, script io.Reader) (failed int, err error) {
	lines := bufio.NewScanner(script)
	lines.Buffer(nil, maxLine)
	number := 0
	for ctx.Err() == nil && scan(ctx, lines) {
		number++
		if strings.ContainsRune(lines.Text(), 0) {
			return failed, fmt.Errorf("%s:%d: this is not UTF-8 text; if it is UTF-16, save it as UTF-8", name, number)
		}
		for line := range strings.SplitSeq(strings.TrimPrefix(lines.Text(), "\ufeff"), "\r") {
			if err := s.Execute(ctx, line); errors.Is(err, ErrQuit) {
				return failed, nil
			} else if err != nil {
				failed++
				s.note("%s:%d: %v", name, number, err)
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
