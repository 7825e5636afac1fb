package build

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/logging/trace"
)

// failOnLeak returns the exit status of a test binary that passed: 1 if it, or a child of it, left goroutines blocked
// for good. It is the binary that fails, so that the go command's verdict and its JSON name the package.
func failOnLeak(program launch.Program, dir string, output io.Writer) (int, error) {
	paths, err := trace.List(dir)
	paths = slices.DeleteFunc(paths, func(path string) bool { return !belongsTo(program, path) })
	if err != nil || len(paths) == 0 {
		return 0, err
	}
	run, err := history.OpenTraces(dir, paths)
	if err != nil {
		return 0, err
	}
	defer run.Close()
	report, err := findings.Of(run, findings.Options{SkipWarnings: true})
	if err != nil {
		return 0, err
	}
	leaks, err := report.Leaks()
	if err != nil {
		return 0, fmt.Errorf("cannot look for leaks: %w", err)
	}
	for _, leak := range leaks {
		where := cmp.Or(append(leak.Positions, leak.Process)...)
		fmt.Fprintf(output, "%s: %s: %s (--fail-on-leak)\n", filepath.Base(where), leak.Kind, leak.Title)
	}
	return min(len(leaks), 1), nil
}

// belongsTo reports whether the trace at path is of program, or of a process that ran in its package's folder.
// One that cannot be opened is still being begun, by another package's tests.
func belongsTo(program launch.Program, path string) bool {
	file, err := trace.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Header.Dir == program.Dir || slices.Index(file.Header.Args, program.Path) == 0
}
