package rerun

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/scratch"
)

const trustAdvice = "add --trust if you would run a program from its source"

// IsSealed reports whether the user recorded process on this machine.
func IsSealed(process *history.Process) bool {
	sealed, _ := launch.Keyring().Check(process.Trace.Path, "")
	return sealed
}

// Program returns the executable that replays a process: that of the options, or else the run's copy.
//
// Whatever starts a stored program must get it here, since this is where the user's consent is checked.
func Program(process *history.Process, options Options) (launch.Program, error) {
	path, err := findBinary(process, options.Binary)
	if err != nil {
		return launch.Program{}, err
	}
	legacy, err := launch.IsLegacy(path)
	switch {
	case options.Binary == "": // a copy that cannot be used fails when it is started
	case errors.Is(err, launch.ErrNoRuntime):
		return launch.Program{}, fmt.Errorf("--binary: %s does not record; make it with 'ddgen build' or 'ddgen test -c'", options.Binary)
	case err != nil:
		return launch.Program{}, fmt.Errorf("--binary: %w", err)
	}
	if !options.Trust {
		if err := checkSeal(process, path, options.Binary != ""); err != nil {
			return launch.Program{}, err
		}
	}
	if !options.Live {
		if err := checkClosed(process); err != nil {
			return launch.Program{}, err
		}
	}
	path, err = filepath.Abs(path)
	return launch.Program{Path: path, Legacy: legacy}, err
}

func checkSeal(process *history.Process, path string, edited bool) error {
	name := display.Clean(process.ID)
	switch header, program := launch.Keyring().Check(process.Trace.Path, path); {
	case !header && edited:
		return fmt.Errorf("%s was not recorded by you on this machine, and would choose the program's arguments and folder; %s", name, trustAdvice)
	case !header:
		return fmt.Errorf("%s was not recorded by you on this machine, and a replay executes the program that came with it; %s", name, trustAdvice)
	case !program && !edited:
		return fmt.Errorf("the program that is kept with %s has changed since it was recorded, and a replay executes it; %s", name, trustAdvice)
	}
	return nil
}

func findBinary(process *history.Process, edited string) (string, error) {
	if edited != "" {
		return edited, nil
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
	return path, nil
}

// makeExecutable replaces a binary that cannot be executed where it is by a copy in the scratch folder.
// Archives and uploads lose the execute bit, and the run may be read-only or on a file system that executes nothing.
func (a *Attempt) makeExecutable() error {
	if isExecutable(a.Task.Path) {
		return nil
	}
	path, err := a.binaryAs(filepath.Base(a.Task.Path), func(from, to string) error { return scratch.Copy(from, to, 0o700) })
	if err != nil {
		return fmt.Errorf("%s cannot be executed, and cannot be copied: %w", a.Task.Path, err)
	}
	a.Task.Path = path
	return nil
}

// binaryAs gives the binary another name, in a folder of its own.
func (a *Attempt) binaryAs(name string, place func(from, to string) error) (string, error) {
	dir, err := os.MkdirTemp(a.scratch.Path, "exe-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, place(a.Task.Path, path)
}

func isExecutable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}
