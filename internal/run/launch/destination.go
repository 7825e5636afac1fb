package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Destination is where the user wants a run.
type Destination struct {
	Out     string // empty for the store
	Replace bool   // a run that is already in Out may be removed
}

// Check reports whether [Destination.Open] would refuse, and changes nothing.
func (d Destination) Check() error {
	if d.Out == "" {
		if d.Replace {
			return errors.New("--replace needs --out")
		}
		return nil
	}
	traces, err := d.traces()
	if err == nil && len(traces) > 0 && !d.Replace {
		return fmt.Errorf("%s already holds a run; name another folder, or add --replace", d.Out)
	}
	return err
}

// Open returns the absolute path of a folder that holds no run.
func (d Destination) Open() (string, error) {
	if err := d.Check(); err != nil {
		return "", err
	}
	if d.Out == "" {
		dir, err := Store().NewRun()
		if err != nil {
			return "", fmt.Errorf("cannot store the run: %w; --out names another folder", err)
		}
		return dir, nil
	}
	dir, err := filepath.Abs(d.Out)
	if err == nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(dir), 0o777), os.MkdirAll(dir, 0o700))
	}
	if err == nil {
		err = checkWritable(dir)
	}
	if err != nil {
		return "", fmt.Errorf("--out: %w", err)
	}
	traces, err := d.traces()
	if len(traces) > 0 {
		_ = os.Remove(filepath.Join(dir, wire.MissingFile)) // only a collected run has one
	}
	for _, name := range traces {
		err = errors.Join(err, removeProcess(name))
	}
	return dir, err
}

// Close ends the run in dir, and reports whether any process recorded into it.
// If so it becomes the latest run; if not, it leaves the store.
func (d Destination) Close(dir string) (recorded bool) {
	traces, _ := Destination{Out: dir}.traces()
	recorded = len(traces) > 0
	switch {
	case recorded && d.Out != "":
		_ = Store().SetLatest(dir) // the run is whole, and its name is printed
	case !recorded && d.Out == "":
		_ = os.Remove(dir)
	}
	return recorded
}

// checkWritable finds an unwritable folder before the program has run for nothing.
func checkWritable(dir string) error {
	file, err := scratch.CreateTemp(dir, ".probe-")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

var traceName = regexp.MustCompile(`-\d+(\.\d+)?` + regexp.QuoteMeta(wire.TraceSuffix) + `$`)

// traces lists the files in Out that ddgen wrote as traces. Go's own execution traces are often named alike.
func (d Destination) traces() ([]string, error) {
	names, err := trace.List(d.Out)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("--out: %w", err)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !startsAsTrace(name) }), nil
}

func startsAsTrace(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(wire.Magic))
	n, _ := file.Read(start)
	return string(start[:n]) == wire.Magic || n == 0 && traceName.MatchString(name)
}

// programDrafts returns what a process has left if it was killed while it copied its program.
func programDrafts(stem string) (paths []string) {
	pid, _, _ := strings.Cut(stem[strings.LastIndexByte(stem, '-')+1:], ".")
	entries, _ := os.ReadDir(filepath.Dir(stem)) // it has just been read
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), wire.ProgramSuffix+"."+pid) {
			paths = append(paths, filepath.Join(filepath.Dir(stem), entry.Name()))
		}
	}
	return paths
}

// removeProcess removes a trace, last, and the files that belong to it.
func removeProcess(name string) error {
	stem := strings.TrimSuffix(name, wire.TraceSuffix)
	files := []string{stem + wire.CrashSuffix, stem + wire.ValuesSuffix, stem + wire.StatesSuffix, stem + wire.IndexSuffix, stem + wire.RouteSuffix}
	if file, err := trace.Open(name); err == nil { // a damaged trace names no program
		if strings.HasSuffix(file.Header.Program, wire.ProgramSuffix) {
			files = append(files, filepath.Join(filepath.Dir(name), file.Header.Program))
		}
		file.Close()
	} else {
		files = append(files, programDrafts(stem)...)
	}
	for _, path := range append(files, name) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("--replace: %w", err)
		}
	}
	return nil
}
