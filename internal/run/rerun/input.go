package rerun

import (
	"fmt"
	"os"
	"os/exec"

	"github.com/ddgen/ddgen/logging/trace"
)

// connectInput gives the program a standard input of the kind that it had, since programs ask.
//
// Recorded reads never reach it. Where the recording had data, any other read must
// not pass for the end of that data, so it waits, and the stall is reported.
func (a *attempt) connectInput(command *exec.Cmd) (disconnect func(), err error) {
	switch {
	case a.Stdin != "":
		file, err := os.Open(a.Stdin)
		if err != nil {
			return nil, fmt.Errorf("--stdin: %w", err)
		}
		command.Stdin = file
		return func() { file.Close() }, nil
	case wasPiped(a.process.Trace):
		reader, writer, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		command.Stdin, a.starved = reader, true
		return func() { reader.Close(); writer.Close() }, nil
	}
	if own, ok := a.Streams.In.(*os.File); ok {
		if info, err := own.Stat(); err == nil && info.Mode()&os.ModeDevice != 0 {
			command.Stdin = own
		}
	}
	return func() {}, nil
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
