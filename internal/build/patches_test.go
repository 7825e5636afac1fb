package build

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/build/gotool"
)

// planOf returns the plan of a build that has those standard packages, each with an empty file.
func planOf(t *testing.T, options Options, notes *bytes.Buffer, importPaths ...string) *Plan {
	t.Helper()
	p := &Plan{line: new(cmdline.Line), options: options, progress: newProgress(notes), noted: map[string]bool{}}
	p.source.Go = &gotool.Go{Env: gotool.Env{GOOS: "linux", GOMOD: "go.mod", GOVERSION: "go1.99"}}
	for _, importPath := range importPaths {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "empty.go"), []byte("package empty\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		p.source.Packages = append(p.source.Packages, &gotool.Package{ImportPath: importPath, Dir: dir, GoFiles: []string{"empty.go"}, Standard: true, DepOnly: true})
	}
	if err := p.choose(); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWantedPatches(t *testing.T) {
	for _, test := range []struct {
		options Options
		want    string
	}{
		{Options{}, "runtime io os os/signal net"},
		{Options{Net: NetOff}, "runtime io os os/signal"},
		{Options{Deps: []string{"none"}, Net: NetOff}, "runtime"},
		{Options{Deps: []string{"io"}}, "runtime io net"},
		{Options{Skip: []string{"io"}}, "runtime os os/signal net"},
	} {
		var got []string
		for _, wanted := range planOf(t, test.options, new(bytes.Buffer), "runtime", "io", "os", "os/signal", "net").wantedPatches() {
			got = append(got, wanted.Package)
		}
		if got := strings.Join(got, " "); got != test.want {
			t.Errorf("%+v: got %s, want %s", test.options, got, test.want)
		}
	}
}

func TestPatchIsLeftOutInOneLine(t *testing.T) {
	const start = "ddgen: io.Pipe is not recorded: the patch of package io is left out under go1.99: "
	for goflags, why := range map[string]string{"": "it has no function Pipe()", "-coverpkg=fmt,io": "the package is covered"} {
		var notes bytes.Buffer
		p := planOf(t, Options{}, &notes, "io")
		p.goflags = strings.Fields(goflags)
		if err := p.applyPatches(t.Context()); err != nil || notes.String() != start+why+"\n" || len(p.overlay) != 0 {
			t.Errorf("got %v, %q and the overlay %v", err, &notes, p.overlay)
		}
	}
}
