package rerun

import (
	"fmt"
	"os"

	"github.com/ddgen/ddgen/logging/trace"
)

// connectInput gives a live replay a standard input of the kind that it had, since programs ask. A hermetic one gets the null device.
//
// Recorded reads never reach it. Where the recording had data, any other read must
// not pass for the end of that data, so it waits, and the stall is reported.
func (a *Attempt) connectInput() error {
	switch {
	case !a.options.Live:
		return nil
	case a.options.Stdin != "":
		file, err := os.Open(a.options.Stdin)
		if err != nil {
			return fmt.Errorf("--stdin: %w", err)
		}
		a.Task.Streams.In, a.files = file, []*os.File{file}
		return nil
	case wasPiped(a.process.Trace):
		reader, writer, err := os.Pipe()
		if err != nil {
			return err
		}
		a.Task.Streams.In, a.files, a.starved = reader, []*os.File{reader, writer}, true
		return nil
	}
	if own, ok := a.options.Streams.In.(*os.File); ok {
		if info, err := own.Stat(); err == nil && info.Mode()&os.ModeDevice != 0 {
			a.Task.Streams.In = own
		}
	}
	return nil
}

func wasPiped(file *trace.File) bool {
	cursor := file.Cursor(1)
	for r := cursor.Next(); r != nil && r.Seq <= 1; r = cursor.Next() {
		if r.Kind == trace.Piped {
			return true
		}
	}
	return false
}
