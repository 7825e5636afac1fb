// Package twincheck ends a program that was built from twins which are out of date.
//
// The tagged build compiles a twin and leaves its original out, so the compiler never sees an edit.
// But 'ddgen gen' gives each package a check file, which embeds the Go files of its folder. The go command
// therefore builds and tests anew after any edit, and the program knows its sources wherever it runs.
package twincheck

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"strings"
)

// What a twin's name adds to its original's.
const (
	Suffix     = ".ddgen.go"
	TestSuffix = ".ddgen_test.go"
)

// The names of the check files, which pass for twins. Go initialises a package's files in the
// order of their names, so these come before any code that may be stale.
const (
	CheckFile     = "0.sources.go" + Suffix
	TestCheckFile = "0.sources_test.go" + TestSuffix
)

// A Package is what a check file says of its folder.
type Package struct {
	Path    string            // the import path
	Command string            // that brings its twins up to date
	Tests   bool              // this is the check file of its tests
	Plain   map[string]string // the digest of each file that needed no twin
}

// Digest identifies a file's text, whichever line ends a checkout has given it. It is FNV-1a,
// spelled out because a package that the runtime imports cannot be instrumented.
func Digest(text []byte) string {
	hash := uint64(14695981039346656037)
	for i, b := range text {
		if b != '\r' || i+1 == len(text) || text[i+1] != '\n' {
			hash = (hash ^ uint64(b)) * 1099511628211
		}
	}
	return fmt.Sprintf("%016x", hash)
}

// Origin returns the line by which a twin names the text that it was made from.
func Origin(original []byte) string {
	return "// 'ddgen gen' made it from an original with the digest " + Digest(original) + "."
}

// failed is the status with which ddgen says that it could not do its work.
const failed = 125

// Check ends the process if the package's twins were not made from the files in folder.
func Check(folder fs.FS, p Package) {
	info, _ := debug.ReadBuildInfo()
	faults := p.faults(folder, info != nil && info.Path == p.Path+".test")
	if len(faults) == 0 {
		return
	}
	for _, fault := range faults {
		fmt.Fprintf(os.Stderr, "ddgen: %s/%s\n", p.Path, fault)
	}
	fmt.Fprintf(os.Stderr, "ddgen: the twins that -tags ddgen builds are out of date; run: %s\n", p.Command)
	os.Exit(failed)
}

// faults says what is out of date, a line for each file. tested says whether the program is the package's own test.
func (p Package) faults(folder fs.FS, tested bool) (faults []string) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return []string{" cannot be read: " + err.Error()}
	}
	present, originals := map[string]bool{}, []string{}
	for _, entry := range entries {
		if name := entry.Name(); IsSource(name) && entry.Type().IsRegular() {
			present[name] = true
			if name != CheckFile && name != TestCheckFile {
				originals = append(originals, originalOf(name))
			}
		}
	}
	for name := range p.Plain {
		originals = append(originals, name)
	}
	slices.Sort(originals)
	// A package that had no tests has no check file for them, so the other one looks out for the first.
	tests := p.Tests || tested && !present[TestCheckFile]
	for _, name := range slices.Compact(originals) {
		if IsTest(name) && !tests || !IsTest(name) && p.Tests {
			continue
		}
		if fault := p.fault(folder, name, present); fault != "" {
			faults = append(faults, name+" "+fault)
		}
	}
	return faults
}

func (p Package) fault(folder fs.FS, name string, present map[string]bool) string {
	const changed = "has changed since 'ddgen gen' read it"
	if !present[name] {
		return "has been removed or renamed since 'ddgen gen' read it"
	}
	text, err := fs.ReadFile(folder, name)
	if err != nil {
		return "cannot be read: " + err.Error()
	}
	switch {
	case present[Name(name)]:
		twin, _ := fs.ReadFile(folder, Name(name)) // one that cannot be read names no origin
		if !bytes.Contains(twin, []byte(Origin(text))) {
			return changed
		}
		return ""
	case p.Plain[name] == Digest(text), Ignored(text):
		return ""
	case bytes.Contains(text, []byte(`"github.com/ddgen/ddgen/rt`)): // ddgen is building, and has just rewritten the file itself
		return ""
	case p.Plain[name] != "":
		return changed
	}
	return "has no twin"
}

// IsSource reports whether the go command takes a file of that name for Go code.
func IsSource(name string) bool {
	return strings.HasSuffix(name, ".go") && name[0] != '.' && name[0] != '_'
}

// IsTest reports whether only tests are built with the file.
func IsTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

// Ignored reports whether a file is a script that no package is built with.
func Ignored(text []byte) bool {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if !bytes.HasPrefix(line, []byte("//")) && len(line) > 0 {
			return false
		}
		if string(line) == "//go:build ignore" {
			return true
		}
	}
	return false
}

// Name returns the name of a file's twin. It starts with the whole name, which
// keeps the platform suffix and the file's place in the order of initialisation.
func Name(original string) string {
	if IsTest(original) {
		return original + TestSuffix
	}
	return original + Suffix
}

// originalOf undoes [Name], and returns any other name as it is.
func originalOf(name string) string {
	for _, suffix := range []string{Suffix, TestSuffix} {
		if original := strings.TrimSuffix(name, suffix); strings.HasSuffix(original, ".go") && Name(original) == name {
			return original
		}
	}
	return name
}
