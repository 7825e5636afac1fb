package ddgen_test

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

// TestAPI lists all that other modules can name. A release may add lines to the list, and never changes one.
func TestAPI(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes},
		".", "./clock/...", "./logging/...", "./replay/...", "./rewrite/...", "./rt/...", "./snapshot/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot load the packages: %v", err)
	}
	var lines []string
	for _, pkg := range loaded {
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); object.Exported() {
				for _, line := range describe(object) {
					lines = append(lines, strings.TrimPrefix(pkg.PkgPath, "github.com/ddgen/")+": "+line+"\n")
				}
			}
		}
	}
	slices.Sort(lines)
	historytest.Golden(t, "api.txt", strings.Join(lines, ""))
}

// describe returns a line for an object, and one for each of its exported fields and methods.
func describe(object types.Object) []string {
	short := func(p *types.Package) string {
		if p == object.Pkg() {
			return ""
		}
		return p.Name()
	}
	lines := []string{types.ObjectString(object, short)}
	if constant, ok := object.(*types.Const); ok {
		lines[0] += " = " + constant.Val().String()
	}
	if _, ok := object.(*types.TypeName); !ok {
		return lines
	}
	if fields, ok := object.Type().Underlying().(*types.Struct); ok {
		lines[0], _, _ = strings.Cut(lines[0], "{")
		for field := range fields.Fields() {
			if field.Exported() {
				lines = append(lines, fmt.Sprintf("field %s.%s %s", object.Name(), field.Name(), types.TypeString(field.Type(), short)))
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if method.Obj().Exported() {
			signature := strings.TrimPrefix(types.TypeString(method.Type(), short), "func")
			lines = append(lines, fmt.Sprintf("method %s.%s%s", object.Name(), method.Obj().Name(), signature))
		}
	}
	return lines
}
