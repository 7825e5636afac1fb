// Package eventlist prints events, one a line.
package eventlist

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"

	"github.com/ddgen/ddgen/internal/history"
)

// A Format appends an event's line, without the newline.
type Format func(line []byte, e *history.Event) []byte

// Write prints events. What came before an error is still written.
// Live vectors that differ from the computed ones are an error, after the last line.
func Write(w io.Writer, events iter.Seq2[*history.Event, error], format Format) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var line []byte
	differing, first := 0, ""
	for e, err := range events {
		if err == nil {
			line = append(format(line[:0], e), '\n')
			_, err = out.Write(line)
		}
		if err != nil {
			return cmp.Or(out.Flush(), err)
		}
		if e.Differs() {
			differing, first = differing+1, cmp.Or(first, e.ID())
		}
	}
	if err := out.Flush(); err != nil || differing == 0 {
		return err
	}
	return fmt.Errorf("the live vector differs from the computed one at %d of these events, first at %s; "+
		"unless the trace is damaged or still being written, that is a fault in ddgen: please report it", differing, first)
}
