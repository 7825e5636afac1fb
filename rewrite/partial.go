package rewrite

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/dave/dst"
)

// canShow reports whether a stop can pass v, which refers to memory, and keep none of that alive.
// If that holds only for some fields of a struct, the stop passes those:
//
//	ddgen.With(site, "request", struct{ id int }{request.id})
func (s *survey) canShow(stop stop, v *types.Var, at point) bool {
	flow := stop.function.flow
	live := flow.live(v, at)
	if !live && s.contentOf(v.Type()).pointer {
		return false
	}
	dead := slices.DeleteFunc(slices.Clone(s.referencesOf(v)), func(r reference) bool {
		return flow.live(r.variable, at) || flow.isFresh(r.variable, at)
	})
	if len(dead) == 0 {
		return true
	}
	if !live || len(dead[0].path) == 0 {
		return false
	}
	part := s.partOf(v, dead, stop.site.Node.Pos())
	if part == nil {
		return false
	}
	if stop.site.partly == nil {
		stop.site.partly = map[string]dst.Expr{}
	}
	stop.site.partly[v.Name()] = part
	return true
}

// partOf returns a literal with those fields of the struct v that hold none of the dead references,
// or nil if there are none or the file has no names for their types at pos.
func (s *survey) partOf(v *types.Var, dead []reference, pos token.Pos) dst.Expr {
	whole := v.Type().Underlying().(*types.Struct)
	var fields []*types.Var
	literal := &dst.CompositeLit{}
	for i := range whole.NumFields() {
		field := whole.Field(i)
		holdsDead := slices.ContainsFunc(dead, func(r reference) bool { return r.path[0] == i })
		// A field that is not declared in every build might have another type in the next.
		if !holdsDead && field.Name() != "_" && field.Pkg() == s.pkg && s.isShownGlobal(field) {
			fields = append(fields, types.NewField(token.NoPos, s.pkg, field.Name(), field.Type(), false))
			literal.Elts = append(literal.Elts, member(dst.NewIdent(v.Name()), field.Name()))
		}
	}
	if len(fields) == 0 {
		return nil
	}
	literal.Type = s.spell(types.NewStruct(fields, nil), pos)
	if literal.Type == nil {
		return nil
	}
	return literal
}
