// Package bundle turns the runtime's embedded sources into trees that any user's module can compile.
package bundle

import (
	"bytes"
	"fmt"
	"go/build/constraint"
	"go/format"
	"go/token"
	"hash/crc32"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ddgen/ddgen"
	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/gotext"
)

const (
	// Entry is the package that rewritten code imports.
	Entry = runtimepath.Module + "/rt"

	// language is set file by file: a go line that high would lift the user's own.
	language = "go1.26"
	goMod    = "module " + runtimepath.Module + "\n\ngo 1.13\n"
)

// Contains reports whether the import path names a package of the runtime, or its external tests.
func Contains(importPath string) bool {
	dir, ok := strings.CutPrefix(strings.TrimSuffix(importPath, "_test"), runtimepath.Module+"/")
	if !ok || dir == "internal" || slices.Contains(strings.Split(dir, "/"), "testdata") {
		return false
	}
	info, err := fs.Stat(ddgen.Runtime, dir)
	return err == nil && info.IsDir()
}

// InCopy reports whether the import path names a package of a copy that [Rerooted] has made.
func InCopy(importPath string) bool {
	return strings.Contains(importPath+"/", "/"+runtimepath.CopyFolder+"/")
}

// IsRuntime reports whether the import path names a package of the runtime or of a copy, which is never rewritten.
func IsRuntime(importPath string) bool { return Contains(importPath) || InCopy(importPath) }

// Module returns the runtime as a module that requires nothing, by slash-separated name.
func Module() (map[string][]byte, error) {
	files, err := Rerooted("", "")
	files["go.mod"] = []byte(goMod)
	return files, err
}

// Rerooted returns the runtime with no go.mod, as packages under the import path root, or under their own if that is empty.
// Unless tag is empty, every file is built only with that tag.
func Rerooted(root, tag string) (map[string][]byte, error) {
	var needed constraint.Expr = &constraint.TagExpr{Tag: language}
	if tag != "" {
		needed = &constraint.AndExpr{X: &constraint.TagExpr{Tag: tag}, Y: needed}
	}
	files := map[string][]byte{}
	err := fs.WalkDir(ddgen.Runtime, ".", func(name string, entry fs.DirEntry, err error) error {
		switch extension := path.Ext(name); {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case strings.HasSuffix(name, "_test.go") || extension != ".go" && extension != ".s":
			return nil
		}
		source, err := ddgen.Runtime.ReadFile(name)
		if err == nil {
			files[name], err = constrain(source, needed)
		}
		if err == nil && root != "" && path.Ext(name) == ".go" {
			files[name], err = reroot(files[name], root)
		}
		if err != nil {
			return fmt.Errorf("the embedded runtime: %s: %w", name, err)
		}
		return nil
	})
	return files, err
}

// constrain adds needed to the //go:build line of a Go or assembly file.
func constrain(source []byte, needed constraint.Expr) ([]byte, error) {
	for t := range gotext.Tokens(source) {
		if t.Kind != token.COMMENT {
			break
		} else if constraint.IsGoBuild(t.Text) {
			present, err := constraint.Parse(t.Text)
			if err != nil {
				return nil, err
			}
			return gotext.Apply(source, t.Replace("//go:build "+gotext.And(needed, present).String())), nil
		}
	}
	return fmt.Appendf(nil, "//go:build %s\n\n%s", needed, source), nil
}

func reroot(source []byte, root string) ([]byte, error) {
	source = gotext.Apply(source, gotext.ReplaceImports(source, func(imported string) string {
		if dir, ok := strings.CutPrefix(imported, runtimepath.Module+"/"); ok {
			return root + "/" + dir
		}
		return imported
	})...)
	// A program may link several copies, and a function's symbol can have only one definition.
	unique := fmt.Appendf(nil, "%s%08x", hiddenSymbol, crc32.ChecksumIEEE([]byte(root)))
	return format.Source(bytes.ReplaceAll(source, []byte(hiddenSymbol), unique))
}

// hiddenSymbol begins the symbols of the functions with which the runtime starts goroutines that Go takes for its own.
const hiddenSymbol = " runtime.ddgenHidden"
