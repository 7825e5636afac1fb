// Package ids spells the ids of goroutines and objects. They are made from how each came to be, and so hold
// from run to run. A run's history and the debugger in a live process both use it, so that they agree.
//
// Within its process, an id is one of
//
//	main          the main goroutine
//	TestPut/big   a test's goroutine; TestPut~2 when it runs again
//	main.2        the second goroutine that main started
//	main.2L       the second that a library started on main
//	main.2f       the second that uninstrumented code started on a call from main
//	by-Serve.2    the second that an uninstrumented Serve started, for nobody known
//	main:3        the third object that main made
//	main:t3       the third that main was the first to touch
//	main:L3       the third that a library made or first touched on main
//	main:3.2      the goroutine of that timer's second firing
//	x1kq0c7vd2m9  a hash in place of a long path
//
// What libraries do is counted apart, so that the ids of the user's own goroutines and objects do not depend on it.
// Counts begin at 1. Ids hold only printable characters, and none that JSON must escape.
package ids

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Main is the id of the main goroutine.
const Main = "main"

// Child returns the id of the nth goroutine that a goroutine or a timer has started.
func Child(parent string, n int) string { return shorten(parent + "." + strconv.Itoa(n)) }

// LibraryChild returns the id of the nth goroutine that a library's go statement has started on parent.
func LibraryChild(parent string, n int) string { return shorten(parent + "." + strconv.Itoa(n) + "L") }

// Adopted returns the id of the nth goroutine that uninstrumented code has started on a call from parent.
func Adopted(parent string, n int) string { return shorten(parent + "." + strconv.Itoa(n) + "f") }

// Parentless returns the id of the nth goroutine that functions with one [Starter] have started for nobody known.
func Parentless(function string, n int) string {
	return "by-" + Starter(function) + "." + strconv.Itoa(n)
}

// Starter turns net/http.(*Server).Serve into Serve.
func Starter(function string) string {
	function, _, _ = strings.Cut(function, ".func")
	return Escape(cmp.Or(function[strings.LastIndexByte(function, '.')+1:], "unknown"))
}

// Test returns the id of the goroutine of a test's nth run. The name must not be empty.
func Test(name string, n int) string {
	if 'a' <= name[0] && name[0] <= 'z' { // as every other kind of id begins
		return Numbered(fmt.Sprintf("%%%02X", name[0])+Escape(name[1:]), n)
	}
	return Numbered(Escape(name), n)
}

// Numbered tells the nth of several with one name from the first.
func Numbered(name string, n int) string {
	if n == 1 {
		return name
	}
	return name + "~" + strconv.Itoa(n)
}

// A Series is a sequence in which a goroutine's objects are counted.
type Series uint8

// The series.
const (
	Made    Series = iota // by the user's code
	Touched               // first, by the user's code
	Library               // made or first touched by a library
	NumSeries
)

// SeriesOf returns the series of an object, given how and where it was declared.
func SeriesOf(made, library bool) Series {
	switch {
	case library:
		return Library
	case made:
		return Made
	}
	return Touched
}

// AppendObject makes the id of a goroutine, with which text ends, that of its nth object of a series.
func AppendObject(text []byte, series Series, n int) []byte {
	return strconv.AppendInt(append(text, [NumSeries]string{":", ":t", ":L"}[series]...), int64(n), 10)
}

// shorten hashes a path that has too many steps after its root.
func shorten(path string) string {
	const maxSteps = 16 // in bytes
	root := 0
	for root < len(path) && !beginsStep(path[root:]) {
		root++
	}
	if len(path)-root <= maxSteps {
		return path
	}
	// This is FNV-1a. Programs could not have package hash/fnv instrumented if the runtime imported it.
	hash := uint64(14695981039346656037)
	for i := range len(path) {
		hash = (hash ^ uint64(path[i])) * 1099511628211
	}
	return "x" + strconv.FormatUint(hash, 36)
}

func beginsStep(text string) bool {
	return text[0] == ':' || len(text) > 1 && text[0] == '.' && '0' <= text[1] && text[1] <= '9'
}

// Escape writes as %XX the bytes of name that mean something in an id or do not print.
func Escape(name string) string {
	var escaped strings.Builder
	for len(name) > 0 {
		r, size := utf8.DecodeRuneInString(name)
		if beginsStep(name) || strings.ContainsRune(`%@~"\ `, r) || r == utf8.RuneError || !unicode.IsPrint(r) {
			for _, b := range []byte(name[:size]) {
				fmt.Fprintf(&escaped, "%%%02X", b)
			}
		} else {
			escaped.WriteString(name[:size])
		}
		name = name[size:]
	}
	return escaped.String()
}
