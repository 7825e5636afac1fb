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
	var differing differences
	for e, err := range events {
		if err == nil {
			differing.count(e)
			line = append(format(line[:0], e), '\n')
			_, err = out.Write(line)
		}
		if err != nil {
			return cmp.Or(out.Flush(), err)
		}
	}
	return cmp.Or(out.Flush(), differing.err())
}

// differences counts the events whose two vectors differ.
type differences struct {
	events int
	first  string
}

func (d *differences) count(e *history.Event) {
	if e.Differs() {
		d.events++
		if d.events == 1 {
			d.first = e.ID()
		}
	}
}

func (d *differences) err() error {
	if d.events == 0 {
		return nil
	}
	return fmt.Errorf("the live vector differs from the computed one at %d of these events, first at %s; "+
		"unless the trace is damaged or still being written, that is a fault in ddgen: please report it", d.events, d.first)
}
