package ddgen_test

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

// promised matches, for each package, the names that the docs show or that generated code calls. A member is TYPE.NAME.
var promised = map[string]string{
	"rt":       `.*`,
	"snapshot": `.*`,
	"rewrite":  `Package|LoadMode|Analyzer|Options|Result(\.Files|\.Skipped)?|File(\.Name|\.Source)?|(Skipped|Site)(\..*)?|Kind|const Kind`,
	"logging/trace": `List|Open|File(\.(Causal|Close|Damage|Exit|Header|Path|Site|Version))?|` +
		`(Record|Ref|Want|Site|Header|Exit)(\.[A-Z]\w*)?|(Kind|Class|Flags)(\.String)?|const (Kind|Class|Flags)`,
}

// TestAPI lists the Go names that last. A release may add lines to the list, and never changes one.
func TestAPI(t *testing.T) {
	var lines []string
	for dir, names := range promised {
		loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, "./"+dir)
		if err != nil || packages.PrintErrors(loaded) > 0 {
			t.Fatalf("cannot load %s: %v", dir, err)
		}
		scope, wanted := loaded[0].Types.Scope(), regexp.MustCompile("^("+names+")$")
		for _, name := range scope.Names() {
			for key, line := range describe(scope.Lookup(name)) {
				if !wanted.MatchString(key) {
					continue
				}
				// Generated code only passes such values on, so their types may move.
				if internalType.MatchString(line) && dir != "rt" {
					t.Errorf("%s: %s has a type that other modules cannot name", dir, line)
				}
				lines = append(lines, dir+": "+internalType.ReplaceAllString(line, "opaque")+"\n")
			}
		}
	}
	slices.Sort(lines)
	historytest.Golden(t, "api.txt", strings.Join(lines, ""))
}

var internalType = regexp.MustCompile(`\binternal\.\w+`)

// describe returns a line for an exported object and for each of its exported fields and methods, by their keys in promised.
func describe(object types.Object) map[string]string {
	if !object.Exported() {
		return nil
	}
	short := func(p *types.Package) string {
		switch {
		case p == object.Pkg():
			return ""
		case strings.HasPrefix(p.Path(), runtimepath.Module) && strings.Contains(p.Path(), "/internal/"):
			return "internal"
		}
		return p.Name()
	}
	name, line := object.Name(), types.ObjectString(object, short)
	if constant, ok := object.(*types.Const); ok {
		line += " = " + constant.Val().String()
		if named, ok := constant.Type().(*types.Named); ok && named.Obj().Pkg() == object.Pkg() {
			name = "const " + named.Obj().Name()
		}
	}
	lines := map[string]string{name: line}
	if typeName, ok := object.(*types.TypeName); !ok || typeName.IsAlias() {
		return lines
	}
	if fields, ok := object.Type().Underlying().(*types.Struct); ok {
		lines[name], _, _ = strings.Cut(line, "{")
		for field := range fields.Fields() {
			if key := name + "." + field.Name(); field.Exported() {
				lines[key] = fmt.Sprintf("field %s %s", key, types.TypeString(field.Type(), short))
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if key := name + "." + method.Obj().Name(); method.Obj().Exported() {
			lines[key] = "method " + key + strings.TrimPrefix(types.TypeString(method.Type(), short), "func")
		}
	}
	return lines
}
