package rerun

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"github.com/ddgen/ddgen/internal/base/seal"
	"github.com/ddgen/ddgen/internal/base/verdict"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

// ErrUntrusted is wrapped by the error for a run from elsewhere to whose execution the user has not consented.
var ErrUntrusted = errors.New("add --trust if you would run a program from its source")

var trusted atomic.Bool

// Trust says whether the user lets this command execute runs that came from elsewhere.
func Trust(consent bool) { trusted.Store(consent) }

// Program returns the executable that replays a process: edited if that is not empty, and else the run's copy.
//
// Whatever starts a stored program must get its path here, since this is where the user's consent is checked.
func Program(process *history.Process, edited string) (string, error) {
	path, err := findBinary(process, edited)
	if err != nil || trusted.Load() {
		return path, err
	}
	name := display.Clean(process.ID)
	switch header, program := seal.Check(process.Trace.Path, path); {
	case !header && edited != "":
		return "", fmt.Errorf("%s was not recorded by you on this machine, and would choose the program's arguments and folder; %w", name, ErrUntrusted)
	case !header:
		return "", fmt.Errorf("%s was not recorded by you on this machine, and a replay executes the program that came with it; %w", name, ErrUntrusted)
	case !program && edited == "":
		return "", fmt.Errorf("the program that is kept with %s has changed since it was recorded, and a replay executes it; %w", name, ErrUntrusted)
	}
	return path, nil
}

func findBinary(process *history.Process, edited string) (string, error) {
	if edited != "" {
		contents, err := os.ReadFile(edited)
		if err != nil {
			return "", fmt.Errorf("--binary: %w", err)
		}
		if !bytes.Contains(contents, []byte(verdict.FileVariable)) {
			return "", fmt.Errorf("--binary: %s does not record; make it with 'ddgen build' or 'ddgen test -c'", edited)
		}
		return filepath.Abs(edited)
	}
	const remedy = "build the program with ddgen and name it with --binary"
	header := process.Trace.Header
	if here := runtime.GOOS + "/" + runtime.GOARCH; header.Platform != here {
		return "", fmt.Errorf("the run was recorded on %s, and this is %s; %s", display.Clean(header.Platform), here, remedy)
	}
	path := filepath.Join(filepath.Dir(process.Trace.Path), header.Program)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("the run has no copy of its program; %s", remedy)
	}
	return filepath.Abs(path)
}
