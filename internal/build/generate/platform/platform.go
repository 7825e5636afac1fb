// Package platform finds the builds that a Go file is part of.
package platform

import (
	"bytes"
	"fmt"
	"go/build"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/version"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/twin"
	"github.com/ddgen/ddgen/internal/gotext"
)

// A Build is what decides which files the go command compiles.
type Build struct {
	GOOS, GOARCH string
	Cgo          bool
	Tags         string // separated by commas
	Language     string // of the toolchain, such as go1.26
}

func (b Build) String() string {
	text := b.GOOS + "/" + b.GOARCH
	if b.Cgo {
		text += " with cgo"
	}
	if b.Tags != "" {
		text += " -tags " + b.Tags
	}
	return text
}

// ports has every GOOS and GOARCH, in order of preference. It is fixed, so that every machine makes the same choice.
var ports = strings.Fields(`linux/amd64 darwin/arm64 windows/amd64 freebsd/amd64
	linux/arm64 linux/386 linux/arm linux/loong64 linux/mips linux/mips64 linux/mips64le linux/mipsle
	linux/ppc64 linux/ppc64le linux/riscv64 linux/s390x darwin/amd64 windows/386 windows/arm64
	freebsd/386 freebsd/arm freebsd/arm64 freebsd/riscv64 netbsd/amd64 netbsd/386 netbsd/arm netbsd/arm64
	openbsd/amd64 openbsd/386 openbsd/arm openbsd/arm64 openbsd/ppc64 openbsd/riscv64 dragonfly/amd64
	solaris/amd64 illumos/amd64 aix/ppc64 plan9/amd64 plan9/386 plan9/arm js/wasm wasip1/wasm
	android/arm64 android/amd64 android/386 android/arm ios/arm64 ios/amd64`)

const (
	maxTags    = 10 // of one file, whose combinations are searched
	maxSystems = 3  // that are offered for one file
)

// A File is what a Go file says about the builds that it is part of.
type File struct {
	name string
	text []byte
	cgo  bool
	tags []string // that -tags can set
}

// Read reads the constraints of the file with this base name.
func Read(name string, text []byte) *File {
	f := &File{name: name, text: text}
	if syntax, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly); err == nil {
		f.cgo = gotext.Imports(syntax, "C")
	}
	tags := Tags(twin.Condition(text))
	f.tags = slices.DeleteFunc(tags, func(tag string) bool { return !settable(tag) })
	f.tags = f.tags[:min(len(f.tags), maxTags)]
	return f
}

// Tags returns the tags that a condition names, sorted. The condition may be nil.
func Tags(condition constraint.Expr) []string {
	tags := map[string]bool{}
	if condition != nil {
		condition.Eval(func(tag string) bool { tags[tag] = true; return false }) // Eval visits every tag
	}
	return slices.Sorted(maps.Keys(tags))
}

func settable(tag string) bool {
	reserved := []string{twin.Tag, "ignore", "cgo", "unix", "gc", "gccgo", "zos", "hurd", "nacl"}
	return !version.IsValid(tag) && !slices.Contains(reserved, tag) &&
		!slices.ContainsFunc(ports, func(port string) bool { return slices.Contains(strings.Split(port, "/"), tag) })
}

// In reports whether the file is part of a build.
func (f *File) In(b Build) bool {
	context := build.Context{
		GOOS: b.GOOS, GOARCH: b.GOARCH, CgoEnabled: b.Cgo, Compiler: "gc", BuildTags: strings.Split(b.Tags, ","),
		OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(f.text)), nil },
	}
	for minor := 1; version.Compare(fmt.Sprint("go1.", minor), b.Language) <= 0; minor++ {
		context.ReleaseTags = append(context.ReleaseTags, fmt.Sprint("go1.", minor))
	}
	match, err := context.MatchFile("", f.name)
	return (match || err != nil) && (b.Cgo || !f.cgo) // the go command reports a broken file in every build
}

// Builds returns a few builds with the file that this machine can type-check, best
// first, with as few tags as will do. They do not depend on the host, except for one
// with cgo, which needs the host's C compiler.
func (f *File) Builds(host Build) []Build {
	for _, tags := range f.tagSets() {
		builds := f.onPorts(Build{Tags: tags, Language: host.Language})
		host.Cgo, host.Tags = true, tags
		if f.In(host) {
			builds = slices.Insert(builds, min(1, len(builds)), host)
		}
		if len(builds) > 0 {
			return builds
		}
	}
	return nil
}

// Buildable reports whether any build with a toolchain of that language has the file.
func (f *File) Buildable(language string) bool {
	return slices.ContainsFunc(f.tagSets(), func(tags string) bool {
		return len(f.onPorts(Build{Tags: tags, Language: language})) > 0 ||
			len(f.onPorts(Build{Tags: tags, Language: language, Cgo: true})) > 0
	})
}

// onPorts returns b for the first few operating systems on which it has the file.
func (f *File) onPorts(b Build) (builds []Build) {
	for _, port := range ports {
		b.GOOS, b.GOARCH, _ = strings.Cut(port, "/")
		if len(builds) < maxSystems && !slices.ContainsFunc(builds, func(other Build) bool { return other.GOOS == b.GOOS }) && f.In(b) {
			builds = append(builds, b)
		}
	}
	return builds
}

// tagSets returns every combination of the file's tags, smallest first.
func (f *File) tagSets() []string {
	sets := []string{""}
	for _, tag := range f.tags {
		for _, without := range sets {
			sets = append(sets, strings.TrimPrefix(without+","+tag, ","))
		}
	}
	slices.SortStableFunc(sets, func(a, b string) int { return strings.Count(a, ",") - strings.Count(b, ",") })
	return sets
}

// terms returns all that a build needs to have the file: its constraint, and what its name and its use of cgo add to that.
func (f *File) terms() []constraint.Expr {
	terms := twin.Terms(twin.Condition(f.text))
	for _, tag := range nameTags(f.name) {
		terms = append(terms, &constraint.TagExpr{Tag: tag})
	}
	if f.cgo {
		terms = append(terms, &constraint.TagExpr{Tag: "cgo"})
	}
	return terms
}

// nameTags returns the system and the architecture that a file's name ends with. Only go/build knows all their names, so it is asked.
func nameTags(name string) []string {
	stem, _, _ := strings.Cut(name, ".")
	words := strings.Split(strings.TrimSuffix(stem, "_test"), "_")[1:]
	bare := Read(name, []byte("package p"))
	for count := range min(len(words), 2) + 1 {
		if tags := words[len(words)-count:]; bare.In(Build{GOOS: "none", GOARCH: "none", Tags: strings.Join(tags, ",")}) {
			return tags
		}
	}
	return nil
}

// AnyOf returns a condition that holds in the builds which have any of the twins.
func AnyOf(twins []*File) constraint.Expr {
	var either constraint.Expr
	var seen []string
	for _, f := range twins {
		condition := gotext.And(f.terms()...)
		switch {
		case condition.String() == twin.Tag: // all the others need that tag too
			return condition
		case slices.Contains(seen, condition.String()):
		case either == nil:
			either = condition
		default:
			either = &constraint.OrExpr{X: either, Y: condition}
		}
		seen = append(seen, condition.String())
	}
	return either
}
