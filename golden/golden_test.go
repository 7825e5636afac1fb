package golden

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"go/build"
	"go/format"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/txtar"

	"github.com/ddgen/ddgen/internal/testenv/longtest"
	"github.com/ddgen/ddgen/rewrite"
)

var update = flag.Bool("update", false, "refresh the want/ files in testdata")

// resolvedName matches a name from a case's own line directive, which gains its folder from Go 1.27 on.
var resolvedName = regexp.MustCompile(`\$DIR/(\w+\.y)`)

func TestCases(t *testing.T) {
	w := newWorkspace(t, readCases(t))
	result := w.rewrite(t, rewrite.Options{})
	overlaid := result
	if slices.Contains(build.Default.ReleaseTags, "go1.27") {
		overlaid = w.rewrite(t, rewrite.Options{AbsoluteNames: true})
	}
	instrumented := w.build(t, "-overlay", overlay(t, overlaid.files))
	native := "" // want/stdout holds what the native program prints, so a short test need not build it
	if *update || longtest.Enabled() {
		native = w.build(t)
	}

	for _, c := range w.cases {
		t.Run(c.name, func(t *testing.T) {
			got := &txtar.Archive{Comment: c.archive.Comment}
			got.Files = slices.DeleteFunc(slices.Clone(c.archive.Files), func(f txtar.File) bool {
				return strings.HasPrefix(f.Name, wantPrefix)
			})
			add := func(name, text string) {
				if text != "" {
					got.Files = append(got.Files, txtar.File{Name: wantPrefix + name, Data: []byte(text)})
				}
			}
			stdout := w.run(t, instrumented, c.name)
			if native != "" {
				want := w.run(t, native, c.name)
				if diff := udiff.Unified("native", "instrumented", want, stdout); diff != "" {
					t.Errorf("the instrumented program behaves differently:\n%s", diff)
				}
				stdout = want
			}
			add("stdout", resolvedName.ReplaceAllString(stdout, "$1"))
			add("diagnostics", strings.Join(result.diagnostics[c.name], ""))
			for _, path := range slices.Sorted(maps.Keys(result.files)) {
				if name, file := w.split(path); name == c.name {
					add(file, string(result.files[path]))
				}
			}
			if *update {
				write(t, c.path, txtar.Format(got))
			} else if diff := udiff.Unified("want", "got", string(txtar.Format(c.archive)), string(txtar.Format(got))); diff != "" {
				t.Errorf("run go test ./golden -update if this is intended:\n%s", diff)
			}
		})
	}

	t.Run("gofmt changes nothing", func(t *testing.T) {
		for path, source := range result.files {
			original, _ := os.ReadFile(path)
			if formatted, _ := format.Source(original); !bytes.Equal(formatted, original) {
				continue // what is not rewritten stays as it was written
			}
			if formatted, _ := format.Source(source); !bytes.Equal(formatted, source) {
				t.Error(udiff.Unified(path, "gofmt", string(source), string(formatted)))
			}
		}
	})

	var before map[string]bool
	if longtest.Enabled() {
		before = w.vet(t)
	}
	for path, source := range result.files {
		write(t, path, source)
	}
	t.Run("vet finds nothing new", func(t *testing.T) {
		longtest.Require(t)
		for finding := range w.vet(t) {
			if !before[finding] {
				t.Error(finding)
			}
		}
	})
	t.Run("rewriting again changes nothing", func(t *testing.T) {
		for path, source := range w.rewrite(t, rewrite.Options{}).files {
			t.Error(udiff.Unified(path, path, string(result.files[path]), string(source)))
		}
	})
}

func overlay(t *testing.T, files map[string][]byte) string {
	dir := t.TempDir()
	replace := map[string]string{}
	for path, source := range files {
		replace[path] = filepath.Join(dir, fmt.Sprint(len(replace), ".go"))
		write(t, replace[path], source)
	}
	text, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "overlay.json"), text)
	return filepath.Join(dir, "overlay.json")
}

var column = regexp.MustCompile(`(:\d+):\d+:`)

// vet returns go vet's findings, without their columns.
func (w *workspace) vet(t *testing.T, flags ...string) map[string]bool {
	output, err := tryGo(w.dir, slices.Concat([]string{"vet"}, flags, w.patterns("/..."))...)
	findings := map[string]bool{}
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "#") {
			findings[column.ReplaceAllString(line, "$1:")] = true
		}
	}
	if err != nil && !column.MatchString(output) {
		t.Fatalf("go vet: %v\n%s", err, output)
	}
	return findings
}

func only(t *testing.T, names ...string) []*testCase {
	return slices.DeleteFunc(readCases(t), func(c *testCase) bool { return !slices.Contains(names, c.name) })
}

func (c *testCase) want(name string) string {
	for _, file := range c.archive.Files {
		if file.Name == wantPrefix+name {
			return string(file.Data)
		}
	}
	return ""
}

// TestCases covers overlays.
func TestPositionsInPlace(t *testing.T) {
	w := newWorkspace(t, only(t, "lines", "cgo"))
	for path, source := range w.rewrite(t, rewrite.Options{}).files {
		write(t, path, source)
	}
	programs := w.build(t)
	for _, c := range w.cases {
		if diff := udiff.Unified("want", "got", c.want("stdout"), w.run(t, programs, c.name)); diff != "" {
			t.Errorf("%s:\n%s", c.name, diff)
		}
	}
}

func TestPositionsInTwins(t *testing.T) {
	w := newWorkspace(t, only(t, "lines", "cgo"))
	for path, source := range w.rewrite(t, rewrite.Options{Renamed: true}).files {
		write(t, path+".ddgen.go", append([]byte("// A header\n// of any length.\n\n"), source...))
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
	}
	programs := w.build(t)
	// Whether a relative name in a line directive gains its folder is up to the compiler.
	withoutFolder := strings.NewReplacer("$DIR/", "").Replace
	for _, c := range w.cases {
		got := w.run(t, programs, c.name)
		if diff := udiff.Unified("want", "got", withoutFolder(c.want("stdout")), withoutFolder(got)); diff != "" {
			t.Errorf("%s:\n%s", c.name, diff)
		}
		t.Logf("%s: positions have their folder: %v", c.name, got == c.want("stdout"))
	}
}

func TestAbsoluteNames(t *testing.T) {
	w := newWorkspace(t, only(t, "line-directives"))
	programs := w.build(t, "-overlay", overlay(t, w.rewrite(t, rewrite.Options{AbsoluteNames: true}).files))
	want := regexp.MustCompile(`(?m)^\w+\.y`).ReplaceAllString(w.cases[0].want("stdout"), "$$DIR/$0")
	if diff := udiff.Unified("want", "got", want, w.run(t, programs, "line-directives")); diff != "" {
		t.Error(diff)
	}
}

func TestOperationsAddedToRewrittenFile(t *testing.T) {
	w := newWorkspace(t, only(t, "range"))
	path := filepath.Join(w.dir, "range", "main.go")
	first := w.rewrite(t, rewrite.Options{}).files[path]
	write(t, path, bytes.Replace(first, []byte("\treturn c\n"), []byte("\tclose(make(chan int))\n\treturn c\n"), 1))
	second := w.rewrite(t, rewrite.Options{}).files[path]
	write(t, path, second)

	for text, added := range map[string]int{"ddgen.Close(": 1, "ddgen.Made(": 1, "ddgen.RecvOK(": 0, "ddgen/rt\"": 0, "|fill|": 2} {
		if got := bytes.Count(second, []byte(text)) - bytes.Count(first, []byte(text)); got != added {
			t.Errorf("the second rewriting added %s %d times, want %d", text, got, added)
		}
	}
	for ordinal := range 5 {
		if got := bytes.Count(second, fmt.Appendf(nil, "|fill|%d|", ordinal)); got != 1 {
			t.Errorf("%d sites of fill have ordinal %d, want 1", got, ordinal)
		}
	}
	if diff := udiff.Unified("want", "got", w.cases[0].want("stdout"), w.run(t, w.build(t), "range")); diff != "" {
		t.Error(diff)
	}
}
