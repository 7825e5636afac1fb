// Package listing prints events, one a line.
package listing

import (
	"bufio"
	"cmp"
	"io"
	"iter"

	"github.com/ddgen/ddgen/internal/history"
)

// A Format appends an event's line, without the newline.
type Format func(line []byte, e *history.Event) []byte

// Write prints events. What came before an error is still written.
func Write(w io.Writer, events iter.Seq2[*history.Event, error], format Format) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var line []byte
	for e, err := range events {
		if err == nil {
			line = append(format(line[:0], e), '\n')
			_, err = out.Write(line)
		}
		if err != nil {
			return cmp.Or(out.Flush(), err)
		}
	}
	return out.Flush()
}
