// Package site describes the places in a program at which events happen.
//
// The rewriter encodes each site as a string constant. A constant needs no
// initialisation, so a site is usable before any variable initialiser has run
// and never changes the order in which they run.
package site

import (
	"path"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// A Site is one operation in the original source.
// Package, Function and Ordinal identify it from build to build.
type Site struct {
	Package  string // import path
	Function string // enclosing top-level declaration, such as "main" or "Pool.run"
	Ordinal  int    // counts the sites of Function from 0, in source order
	File     string // base name
	Line     int
	Column   int
	Name     string // the operand, the variable that a make fills, or the function that a go starts
	Source   string // the text of the line, trimmed

	// Operation is the method of package sync/atomic or of sync.Map that it calls, such as "Add", or "".
	Operation string
	// Library says that it is not in the user's code.
	Library bool
}

// A Text is an encoded Site:
//
//	package|function|ordinal|file|line|column|name|source
//
// If it has an Operation, a colon and that follow the column. In a library, an L precedes the ordinal.
type Text string

const fields = 8

// Encode returns the text of s.
func (s Site) Encode() Text {
	escape := strings.NewReplacer("%", "%25", "|", "%7C").Replace
	column := strconv.Itoa(s.Column)
	if s.Operation != "" {
		column += ":" + s.Operation
	}
	ordinal := strconv.Itoa(s.Ordinal)
	if s.Library {
		ordinal = "L" + ordinal
	}
	// A running program encodes sites too. The race detector would see package fmt's pool, and sees no concatenation.
	return Text(escape(s.Package) + "|" + escape(s.Function) + "|" + ordinal + "|" + escape(s.File) + "|" +
		strconv.Itoa(s.Line) + "|" + column + "|" + escape(s.Name) + "|" + s.Source)
}

// InLibrary is the [Site.Library] of t, without decoding the rest.
func (t Text) InLibrary() bool {
	_, rest, _ := strings.Cut(string(t), "|")
	_, rest, _ = strings.Cut(rest, "|")
	return strings.HasPrefix(rest, "L")
}

// Decode is the inverse of [Site.Encode]. It reports whether t is well formed.
func (t Text) Decode() (Site, bool) {
	part := strings.SplitN(string(t), "|", fields)
	if len(part) != fields {
		return Site{}, false
	}
	wellFormed := true
	number := func(digits string) int {
		n, err := strconv.Atoi(digits)
		wellFormed = wellFormed && err == nil
		return n
	}
	column, operation, _ := strings.Cut(part[5], ":")
	ordinal, library := strings.CutPrefix(part[2], "L")
	s := Site{
		Package: unescape(part[0]), Function: unescape(part[1]), Ordinal: number(ordinal),
		File: unescape(part[3]), Line: number(part[4]), Column: number(column),
		Name: unescape(part[6]), Source: part[7], Operation: operation, Library: library,
	}
	return s, wellFormed
}

func unescape(field string) string {
	return strings.ReplaceAll(strings.ReplaceAll(field, "%7C", "|"), "%25", "%")
}

// Qualify returns a name of a package as people write it elsewhere, such as http.Client.Do. The package is named as its path suggests,
// without a major version or a "go" that is set off.
func Qualify(importPath, name string) string {
	short := path.Base(importPath)
	if _, err := strconv.Atoi(strings.TrimPrefix(short, "v")); err == nil && short != importPath {
		short = path.Base(path.Dir(importPath))
	}
	short = strings.TrimPrefix(short, "go-")
	if end := strings.IndexAny(short, ".-"); end > 0 && (short[end] == '.' || short[end:] == "-go") {
		short = short[:end]
	}
	return short + "." + name
}

// OwnMark stands for an import path or a folder in the list by which a program knows the user's code.
// The list is a plain word for the linker, and gives no path away.
func OwnMark(name string) string { return "." + strconv.FormatUint(wire.MixString(0, name), 36) + "." }

// Address tells constants apart without reading them.
func (t Text) Address() uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.StringData(string(t))))) }
