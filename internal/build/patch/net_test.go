package patch

import (
	"bytes"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readNet(t *testing.T, system string) Sources {
	context := build.Default
	context.GOOS, context.CgoEnabled = system, false
	pkg, err := context.Import("net", "", 0)
	if err != nil {
		t.Fatal(err)
	}
	sources := Sources{}
	for _, name := range pkg.GoFiles {
		sources[name], err = os.ReadFile(filepath.Join(pkg.Dir, name))
		if err != nil {
			t.Fatal(err)
		}
	}
	return sources
}

// The script net.txtar compiles the patch and runs it.
func TestNetKeepsLines(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "freebsd"} {
		sources := readNet(t, system)
		changed, err := Net(sources, system)
		if err != nil || changed[netHost] == nil {
			t.Fatalf("%s: %v", system, err)
		}
		for name, text := range changed {
			if _, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution); err != nil {
				t.Error(err)
			}
			lines := strings.Split(string(text), "\n")
			for i, line := range strings.Split(strings.TrimSpace(string(sources[name])), "\n") {
				if !strings.Contains(strings.ReplaceAll(lines[i], "plain", ""), strings.ReplaceAll(line, "plain", "")) {
					t.Fatalf("on %s, line %d of %s has become %q", system, i+1, name, lines[i])
				}
			}
		}
	}
}

func TestNetNamesWhatDoesNotFit(t *testing.T) {
	sources := readNet(t, "linux")
	for name, text := range sources {
		sources[name] = bytes.ReplaceAll(text, []byte("func (fd *netFD) Read("), []byte("func (fd *netFD) Take("))
	}
	if _, err := Net(sources, "linux"); err == nil || err.Error() != "package net has no func (*netFD) Read" {
		t.Errorf("got %v", err)
	}
}
