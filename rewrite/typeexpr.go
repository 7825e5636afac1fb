package rewrite

import (
	"go/token"
	"go/types"

	"github.com/dave/dst"
	"github.com/dave/dst/decorator"
)

// typeExpr returns an expression that means t at pos, or nil if the file has none.
func (f *finder) typeExpr(t types.Type, pos token.Pos) dst.Expr {
	text := types.TypeString(t, func(pkg *types.Package) string {
		for _, spec := range f.file.Syntax.Imports {
			if name := f.Info.PkgNameOf(spec); name != nil && name.Imported() == pkg && name.Name() != "." && name.Name() != "_" {
				return name.Name()
			}
		}
		return ""
	})
	if meant, err := types.Eval(f.Fset, f.Types, pos, text); err != nil || !meant.IsType() || !types.Identical(meant.Type, t) {
		return nil
	}
	return parseExpr(text)
}

// parseExpr returns the syntax of an expression that the type checker has accepted.
func parseExpr(text string) dst.Expr {
	file, _ := decorator.Parse("package p; var _ = " + text)
	return file.Decls[0].(*dst.GenDecl).Specs[0].(*dst.ValueSpec).Values[0]
}

// instantiate adds type arguments to those that function has.
func instantiate(function dst.Expr, arguments []dst.Expr) dst.Expr {
	if len(arguments) == 0 {
		return function
	}
	if indexed, ok := function.(*dst.IndexExpr); ok {
		function, arguments = indexed.X, append([]dst.Expr{indexed.Index}, arguments...)
	}
	if len(arguments) == 1 {
		return &dst.IndexExpr{X: function, Index: arguments[0]}
	}
	return &dst.IndexListExpr{X: function, Indices: arguments}
}
