package rewrite

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ddgen/ddgen/internal/gotext"
)

const (
	runtimeName    = "ddgen"
	constantPrefix = "site_"
)

// identifiers returns the names under root that a new declaration could hide or
// be hidden by. That is all of them but those after a dot.
func identifiers(root ast.Node) map[string]bool {
	names := map[string]bool{}
	for _, name := range unqualified(root) {
		names[name.Name] = true
	}
	return names
}

func unqualified(root ast.Node) (names []*ast.Ident) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			names = append(names, node)
		case *ast.SelectorExpr:
			names = append(names, unqualified(node.X)...)
			return false
		}
		return true
	})
	return names
}

// chooseNames names package rt and the site constants. It reports whether the
// file already imports rt under that name.
func (e *editor) chooseNames(options Options) (imported bool) {
	inFile, nearby := identifiers(e.file.Syntax), e.packageNames(options.ReadFile)
	taken := func(name string) bool {
		return inFile[name] || nearby[name] || e.Types.Scope().Lookup(name) != nil
	}

	e.runtime = e.usableImport(options.Runtime)
	imported = e.runtime != ""
	if !imported {
		e.runtime = runtimeName
		for n := 2; taken(e.runtime); n++ {
			e.runtime = fmt.Sprint(runtimeName, n)
		}
	}

	prefix, n := constantPrefix+stem(e.file.Name)+"_", 0
	for _, site := range e.file.sites {
		for n++; taken(fmt.Sprint(prefix, n)); {
			n++
		}
		e.constants[site] = fmt.Sprint(prefix, n)
	}
	return imported
}

// usableImport returns the name under which the file imports path, provided
// that the name means nothing else anywhere in the file.
func (e *editor) usableImport(path string) string {
	for _, spec := range e.file.Syntax.Imports {
		imported := e.Info.PkgNameOf(spec)
		if gotext.ImportPath(spec) != path || imported == nil || imported.Name() == "_" || imported.Name() == "." {
			continue
		}
		meansOther := func(name *ast.Ident) bool { return name.Name == imported.Name() && e.Info.ObjectOf(name) != imported }
		if !slices.ContainsFunc(unqualified(e.file.Syntax), meansOther) {
			return imported.Name()
		}
	}
	return ""
}

// stem turns a file's name into part of an identifier that no other file of
// the folder has.
func stem(filename string) string {
	base := strings.TrimSuffix(filepath.Base(filename), ".go")
	legal := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, base)
	if legal != base {
		return fmt.Sprintf("%s_%06x", legal, crc32.ChecksumIEEE([]byte(base))>>8)
	}
	return legal
}

// packageNames returns the top-level names in the package's folder that look
// like generated ones. Tests and files for other platforms count, so that a
// file's output is the same in every build that it is part of.
func (s *source) packageNames(readFile func(string) ([]byte, error)) map[string]bool {
	if s.declaredNearby != nil {
		return s.declaredNearby
	}
	s.declaredNearby = map[string]bool{}
	folder := filepath.Dir(s.files[0].Name)
	// What cannot be read or parsed is in no build, so errors do not matter.
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".go") {
			continue
		}
		text, _ := readFile(filepath.Join(folder, entry.Name()))
		if !bytes.Contains(text, []byte(runtimeName)) && !bytes.Contains(text, []byte(constantPrefix)) {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
		if err != nil || syntax.Name.Name != s.Types.Name() {
			continue
		}
		for _, declaration := range syntax.Decls {
			if !isSiteTable(declaration) { // it may be in an earlier output for this very file
				for _, name := range gotext.Declared(declaration) {
					s.declaredNearby[name] = true
				}
			}
		}
	}
	return s.declaredNearby
}
