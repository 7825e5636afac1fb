package rewrite

import (
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/runtime/promotion"
)

// checkTables compares the tables of library.go with the standard library and with rt.
func checkTables(t *testing.T, pkgs []*packages.Package, runtime *types.Package) {
	scopes := map[string]*types.Scope{}
	for pkg := range packages.Postorder(pkgs) {
		scopes[pkg.PkgPath] = pkg.Types.Scope()
	}
	method := func(of types.Type, name string) types.Object {
		object, _, _ := types.LookupFieldOrMethod(of, true, nil, name)
		return object
	}
	// A stand-in's method must have the type of the original, which a program can keep as a value.
	compare := func(standIn string, original types.Object) {
		signature := runtime.Scope().Lookup(standIn).Type().(*types.Signature)
		found := method(signature.Results().At(0).Type(), original.Name())
		if found == nil || signature.TypeParams() == nil && !types.Identical(found.Type(), original.Type()) {
			t.Errorf("rt.%s has %v in place of %v", standIn, found, original)
		}
	}

	for name, row := range recordedFunctions {
		switch original := scopes[name.importPath].Lookup(name.name); {
		case original == nil && name.importPath == "sync/atomic" && strings.HasSuffix(name.name, "Pointer"): // no arithmetic
		case original == nil || runtime.Scope().Lookup(row.standIn) == nil:
			t.Errorf("%v or rt.%s does not exist", name, row.standIn)
		case row.route != throughWrapper && mentions[name.importPath] == "":
			t.Errorf("nothing keeps the import of %v in use", name)
		case row.route == throughPackage:
			compare(row.standIn, original)
		}
	}
	for name, row := range recordedTypes {
		for selected := range strings.FieldsSeq(row.methods) {
			of := scopes[name.importPath].Lookup(name.name).Type()
			compare(row.standIn, method(of, selected))
			if selected == "Read" || row.standIn == "TypeMethods" {
				continue
			}
			// An interface may have any recorded method.
			standIn, _ := indirectStandIn(selected, method(of, selected).Type().(*types.Signature))
			if standIn == "" || promotion.Named(selected) == nil {
				t.Errorf("%s of %v is not recorded behind an interface", selected, name)
			} else {
				compare(standIn, method(of, selected))
			}
		}
	}
	for path, names := range consumers {
		for name := range strings.FieldsSeq(names) {
			first, selected, isMethod := strings.Cut(name, ".")
			object := scopes[path].Lookup(first)
			if isMethod && object != nil {
				object = method(object.Type(), selected)
			}
			if object == nil || !strings.Contains(object.Type().String(), "io.Reader") {
				t.Errorf("%s.%s does not take an io.Reader", path, name)
			}
		}
	}

	for _, path := range []string{"math/rand", "math/rand/v2", "sync/atomic"} {
		for _, name := range scopes[path].Names() {
			function, ok := scopes[path].Lookup(name).(*types.Func)
			if _, recorded := recordedFunctions[libraryName{path, name}]; ok && function.Exported() && !recorded && !strings.HasPrefix(name, "New") {
				t.Errorf("%s.%s is not recorded", path, name)
			}
		}
	}
}
