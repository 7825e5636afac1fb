package heapcodec

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// The source of a loop does not show what stands behind its interfaces and function values. The rewriter has
// followed the candidates in the loop's package, and this file finds the values that are not among those.

// A Callee is a function, or the type of a value in an interface, through which a loop may run code.
type Callee struct {
	Name   string
	isType bool
	// inTest says that a function is written in a test file, and inLibrary that a struct of the standard library holds it.
	inTest, inLibrary bool
}

func (s *scanner) noteCallee(c Callee) {
	if !slices.Contains(s.result.Callees, c) {
		s.result.Callees = append(s.result.Callees, c)
	}
}

// noteType is for a value of type held in an interface of type box.
func (s *scanner) noteType(held, box *layout) {
	named := held.Type
	if held.kind == reflect.Pointer && held.Name() == "" {
		named = named.Elem()
	}
	errorType := reflect.TypeFor[error]()
	switch {
	case box.NumMethod() == 0 && held.NumMethod() == 0:
	case held.Implements(errorType) && errorType.Implements(box.Type): // an error's methods only describe it
	case named.PkgPath() == "os" && named.Name() == "File": // it is a standard stream, or else a problem
	case named.PkgPath() != "":
		name, _, _ := strings.Cut(named.Name(), "[")
		s.noteCallee(Callee{Name: checkpoint.Qualify(named.PkgPath(), name), isType: true})
	case named.Kind() == reflect.Struct: // it has its methods from its fields
		for _, f := range s.layoutOf(named).fields {
			if f.kind != reflect.Interface {
				s.noteType(f.layout, s.layoutOf(reflect.TypeFor[any]()))
			}
		}
	}
}

// noteFunction is for the function value that closure points to.
func (s *scanner) noteFunction(closure unsafe.Pointer, inLibrary bool) {
	function := runtime.FuncForPC(*(*uintptr)(closure))
	file, _ := function.FileLine(function.Entry())
	s.noteCallee(Callee{Name: function.Name(), inTest: strings.HasSuffix(file, "_test.go"), inLibrary: inLibrary})
}

// Doubts adds to doubts the names of the callees that the loop's analysis has not accounted for, one for each package.
func (i *Image) Doubts(doubts []string, callees ...Callee) []string {
	for _, c := range callees {
		path := checkpoint.PackageOf(c.Name)
		if i.loop.Dynamic && !i.accountsFor(c, path) && !slices.ContainsFunc(doubts, func(doubt string) bool { return checkpoint.PackageOf(doubt) == path }) {
			doubts = append(doubts, c.Name)
		}
	}
	return doubts
}

func (i *Image) accountsFor(c Callee, path string) bool {
	switch {
	case runtimepath.IsMachinery(path):
		return true
	case i.isHome(path) && c.isType:
		return slices.Contains(i.loop.Types, c.Name[strings.LastIndex(c.Name, ".")+1:])
	case i.isHome(path):
		return !c.inLibrary && (!c.inTest || i.loop.Test)
	}
	return checkpoint.IsStandard(path) && checkpoint.IsHarmless(c.Name)
}
