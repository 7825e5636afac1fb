package library

import (
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/runtime/promotion"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

func TestTablesAgreeWithTheStandardLibraryAndRt(t *testing.T) {
	paths := slices.AppendSeq([]string{typed.DefaultRuntime, "testing"}, maps.Keys(consumers))
	for name := range recordedFunctions {
		paths = append(paths, name.Path)
	}
	pkgs, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, paths...)
	if err != nil || packages.PrintErrors(pkgs) > 0 {
		t.Fatal(err)
	}
	scopes := map[string]*types.Scope{}
	for _, pkg := range pkgs {
		scopes[pkg.PkgPath] = pkg.Types.Scope()
	}
	method := func(of types.Type, name string) types.Object {
		object, _, _ := types.LookupFieldOrMethod(of, true, nil, name)
		return object
	}
	// A stand-in's method must have the type of the original, which a program can keep as a value.
	compare := func(standIn string, original types.Object) {
		signature := scopes[typed.DefaultRuntime].Lookup(standIn).Type().(*types.Signature)
		found := method(signature.Results().At(0).Type(), original.Name())
		if found == nil || signature.TypeParams() == nil && !types.Identical(found.Type(), original.Type()) {
			t.Errorf("rt.%s has %v in place of %v", standIn, found, original)
		}
	}

	for name, row := range recordedFunctions {
		switch original := scopes[name.Path].Lookup(name.Name); {
		case original == nil && name.Path == "sync/atomic" && strings.HasSuffix(name.Name, "Pointer"): // no arithmetic
		case original == nil || scopes[typed.DefaultRuntime].Lookup(row.StandIn) == nil:
			t.Errorf("%v or rt.%s does not exist", name, row.StandIn)
		case row.Route != ThroughWrapper && Mentions[name.Path] == "":
			t.Errorf("nothing keeps the import of %v in use", name)
		case row.Route == ThroughPackage:
			compare(row.StandIn, original)
		}
	}
	for name, row := range recordedTypes {
		path, declared, _ := strings.Cut(name, ".")
		for selected := range strings.FieldsSeq(row.methods) {
			of := scopes[path].Lookup(declared).Type()
			compare(row.StandIn, method(of, selected))
			if selected == "Read" || row.StandIn == "TypeMethods" || row.StandIn == "Weak" {
				continue
			}
			// An interface may have any recorded method.
			standIn, _ := Indirect(selected, method(of, selected).Type().(*types.Signature))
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
			if _, recorded := recordedFunctions[typed.Name{Path: path, Name: name}]; ok && function.Exported() && !recorded && !strings.HasPrefix(name, "New") {
				t.Errorf("%s.%s is not recorded", path, name)
			}
		}
	}
}
