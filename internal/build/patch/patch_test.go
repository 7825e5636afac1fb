package patch

import (
	"bytes"
	"go/build"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// readStandard returns a package of the toolchain in use.
func readStandard(t *testing.T, importPath, system string) Sources {
	t.Helper()
	context := build.Default
	context.GOOS, context.CgoEnabled = system, false
	pkg, err := context.Import(importPath, "", 0)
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

// declarationLines returns the line on which each declaration of a file ends.
func declarationLines(t *testing.T, name string, text []byte) (lines []int) {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for _, declaration := range file.Decls {
		if line := positions.Position(declaration.End()).Line; line != positions.Position(file.Package).Line {
			lines = append(lines, line)
		}
	}
	return lines
}

var standardPatches = []struct {
	patch    *Patch
	old, new string // a later Go's change
	misfit   string
}{
	{Runtime, "func Stack(buf ", "func Stack(out ", "it has no function Stack(buf, all)"},
	{Net, "func (fd *netFD) Read(", "func (fd *netFD) Take(", "it has no function (*netFD).Read"},
	{IO, "		nr := copy(b, bw)\n		p.rdCh <- nr", "		p.rdCh <- copy(b, bw)\n		nr := 0", `(*pipe).read has no "p.rdCh <- nr"`},
	{IO, "	case bw := <-p.wrCh:", "	case <-p.timeout:\n	case bw := <-p.wrCh:", `(*pipe).read has no "select case bw := <-p.wrCh: case <-p.done:"`},
	{IO, "	return a.err\n", "	a.Lock()\n	return a.err\n", `(*onceError).Load has one more "a.Lock()" than expected`},
	{OS, "type file struct", "type handle struct", "it has no struct file"},
	{CryptoRandom, "func Read(", "func Fill(", "it has no function Read"},
	{CryptoCoin, "func MaybeReadByte(", "func Skip(", "it has no function MaybeReadByte"},
	{Environment, "func Getenv(", "func Lookup(", "it has no function Getenv"},
	{Signal, "(signal_recv())", "(next())", `loop has no "signal_recv()"`},
}

// The scripts compile the patched packages and run them.
func TestPatchesFitAndKeepLines(t *testing.T) {
	for _, test := range standardPatches {
		for _, system := range []string{"linux", "darwin", "freebsd"} {
			requireFit(t, test.patch, readStandard(t, test.patch.Package, system), system)
		}
	}
}

func requireFit(t *testing.T, patch *Patch, sources Sources, system string) {
	t.Helper()
	changed, err := patch.Apply(sources, system)
	if err != nil || len(changed) == 0 {
		t.Fatalf("%s on %s: %v", patch.Package, system, err)
	}
	for name, text := range changed {
		after := declarationLines(t, name, text)
		if sources[name] == nil {
			continue
		}
		if before := declarationLines(t, name, sources[name]); !slices.Equal(before, after[:len(before)]) {
			t.Errorf("%s on %s: the lines of %s have moved", patch.Package, system, name)
		}
	}
}

// These are for Linux alone, and some have steps of their own.
func TestEdgePatchesFitAndKeepLines(t *testing.T) {
	for _, patch := range ByPackage(append([]*Patch{Syscall, Environment, Poll, Fcntl, Files, OS, Signal}, InputSources...)) {
		importPath := patch.Package
		if strings.Contains(importPath, ".") {
			importPath = "cmd/vendor/" + importPath
		}
		requireFit(t, patch, readStandard(t, importPath, "linux"), "linux")
	}
	requireFit(t, Environment, readStandard(t, "syscall", "windows"), "windows")
}

func TestPatchesNameWhatDoesNotFit(t *testing.T) {
	for _, test := range standardPatches {
		sources := readStandard(t, test.patch.Package, "linux")
		for name, text := range maps.Clone(sources) {
			sources[name] = bytes.ReplaceAll(text, []byte(test.old), []byte(test.new))
		}
		if _, err := test.patch.Apply(sources, "linux"); err == nil || !strings.Contains(err.Error(), test.misfit) {
			t.Errorf("%s: got %v, want %s", test.patch.Package, err, test.misfit)
		}
	}
}

func TestReadyReader(t *testing.T) {
	changed, err := ReadyReader.Apply(Sources{"raw.go": []byte("package readyreader\nfunc isRawConnSupported() bool {\n\treturn true\n}\n")}, "linux")
	if err != nil || !strings.Contains(string(changed["raw.go"]), "bool {return false;\n") {
		t.Errorf("got %q, %v", changed, err)
	}
	if _, err := ReadyReader.Apply(Sources{"raw.go": []byte("package readyreader\n")}, "linux"); err == nil {
		t.Error("it fits a package that lacks the function")
	}
}
