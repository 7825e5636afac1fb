package golden

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/build"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"

	"github.com/ddgen/ddgen/rewrite"
)

const wantPrefix = "want/"

// A testCase is one archive of testdata.
type testCase struct {
	name    string
	path    string
	archive *txtar.Archive
}

func readCases(t *testing.T) []*testCase {
	paths, err := filepath.Glob(filepath.Join("testdata", "*.txtar"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases in testdata: %v", err)
	}
	haveCgo := strings.TrimSpace(goCommand(t, ".", "env", "CGO_ENABLED")) == "1"
	var cases []*testCase
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		if strings.HasPrefix(name, "cgo") && !haveCgo {
			t.Logf("leaving out %s: cgo is off", name)
			continue
		}
		if strings.HasPrefix(name, "go1.") && !slices.Contains(build.Default.ReleaseTags, name) {
			t.Logf("leaving out %s: this Go is older", name)
			continue
		}
		cases = append(cases, &testCase{name, path, archive})
	}
	return cases
}

// A workspace holds cases as modules beside ddgen's own, so that one go command builds them all.
type workspace struct {
	dir   string
	cases []*testCase
}

func newWorkspace(t *testing.T, cases []*testCase) *workspace {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	ddgen, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	work := fmt.Sprintf("go %s.0\nuse %q\n", strings.TrimPrefix(version.Lang(runtime.Version()), "go"), ddgen)
	for _, c := range cases {
		work += "use ./" + c.name + "\n"
		write(t, filepath.Join(dir, c.name, "go.mod"), []byte("module example/"+c.name+"\ngo 1.26\n"))
		for _, file := range c.archive.Files {
			data := file.Data
			if strings.HasPrefix(file.Name, "crlf") {
				data = append([]byte("\uFEFF"), bytes.ReplaceAll(bytes.TrimSpace(data), []byte("\n"), []byte("\r\n"))...)
			}
			if !strings.HasPrefix(file.Name, wantPrefix) {
				write(t, filepath.Join(dir, c.name, file.Name), data)
			}
		}
	}
	write(t, filepath.Join(dir, "go.work"), []byte(work))
	return &workspace{dir, cases}
}

func (w *workspace) patterns(suffix string) []string {
	var patterns []string
	for _, c := range w.cases {
		patterns = append(patterns, "./"+c.name+suffix)
	}
	return patterns
}

// rewritten is what the rewriter made of a workspace, by case.
type rewritten struct {
	files       map[string][]byte // by absolute path
	diagnostics map[string][]string
}

// rewrite rewrites every variant of every package, and checks that the variants agree.
func (w *workspace) rewrite(t *testing.T, options rewrite.Options) rewritten {
	config := &packages.Config{Mode: rewrite.LoadMode | packages.NeedForTest, Dir: w.dir, Env: environment(), Tests: true}
	pkgs, err := packages.Load(config, w.patterns("/...")...)
	if err != nil {
		t.Fatal(err)
	}
	all := rewritten{map[string][]byte{}, map[string][]string{}}
	outputs := map[string][]byte{} // nil for files that stay as they are
	for _, pkg := range pkgs {
		if strings.HasSuffix(pkg.ID, ".test") {
			continue
		}
		result, err := rewrite.Package(pkg, options)
		if err != nil {
			t.Fatal(err)
		}
		changed := map[string][]byte{}
		for _, file := range result.Files {
			changed[file.Name], all.files[file.Name] = file.Source, file.Source
		}
		for _, name := range pkg.GoFiles {
			if earlier, ok := outputs[name]; ok && !bytes.Equal(earlier, changed[name]) {
				t.Errorf("%s: its output depends on the variant of its package", name)
			}
			outputs[name] = changed[name]
		}
		for _, skipped := range result.Skipped {
			name, file := w.split(skipped.Position.Filename)
			if pkg.ForTest == "" || strings.HasSuffix(file, "_test.go") {
				all.diagnostics[name] = append(all.diagnostics[name], fmt.Sprintf("%s:%d: %s\n", file, skipped.Position.Line, skipped.Reason))
			}
		}
	}
	return all
}

// split returns the case that path belongs to, and its name there.
func (w *workspace) split(path string) (name, file string) {
	name, file, _ = strings.Cut(filepath.ToSlash(strings.TrimPrefix(path, w.dir))[1:], "/")
	return name, file
}

// build builds the program of each case, and returns their folder.
func (w *workspace) build(t *testing.T, flags ...string) string {
	programs := t.TempDir()
	arguments := append([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", programs}, flags...)
	goCommand(t, w.dir, append(arguments, w.patterns("")...)...)
	return programs
}

// run returns what a case's program prints, with the case's folder as $DIR, and its status if it fails.
func (w *workspace) run(t *testing.T, programs, name string) string {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, filepath.Join(programs, name))
	command.Env = append(os.Environ(), "DDGEN_OUT="+t.TempDir())
	output, err := command.Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		output = fmt.Appendln(output, exit)
	} else if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(output), filepath.ToSlash(filepath.Join(w.dir, name)), "$DIR")
}

func environment() []string {
	return append(os.Environ(), "GOWORK=", "GOFLAGS=")
}

func goCommand(t *testing.T, dir string, arguments ...string) string {
	t.Helper()
	output, err := tryGo(dir, arguments...)
	if err != nil {
		t.Fatalf("go %s: %v\n%s", arguments[0], err, output)
	}
	return output
}

func tryGo(dir string, arguments ...string) (string, error) {
	command := exec.Command("go", arguments...)
	command.Dir, command.Env = dir, environment()
	output, err := command.CombinedOutput()
	return string(output), err
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666)); err != nil {
		t.Fatal(err)
	}
}
