package instrument

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/gotext"
	"github.com/ddgen/ddgen/rewrite"
)

// ImportsCopy reports whether pkg imports a copy of the runtime, as twins and rewritten trees do.
func ImportsCopy(pkg *gotool.Package) bool {
	return slices.ContainsFunc(pkg.Imports, func(id string) bool { return isCopy(gotool.PathOf(id)) })
}

func isCopy(importPath string) bool {
	return strings.HasSuffix(importPath, "/"+runtimepath.CopyFolder+"/rt")
}

// dropCopies makes the package import ddgen's own runtime in place of a copy, so that the program links only one.
func (u *unit) dropCopies(result *rewrite.Result) {
	if !ImportsCopy(u.pkg.Package) {
		return
	}
	for _, name := range u.pkg.Abs(u.pkg.GoFiles, u.pkg.CgoFiles) {
		if i := slices.IndexFunc(result.Files, func(f rewrite.File) bool { return f.Name == name }); i >= 0 {
			result.Files[i].Source, _ = redirect(result.Files[i].Source)
		} else if source, changed := redirect(u.files[name]); changed {
			result.Files = append(result.Files, rewrite.File{Name: name, Source: source})
		}
	}
}

func redirect(source []byte) (_ []byte, changed bool) {
	edits := gotext.ReplaceImports(source, func(imported string) string {
		if isCopy(imported) {
			return bundle.Entry
		}
		return imported
	})
	return gotext.Apply(source, edits...), len(edits) > 0
}
