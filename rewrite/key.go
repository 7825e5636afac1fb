package rewrite

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// An insertion is a key that goes into a map and may hold an address: a pointer, a channel or a uintptr.
type insertion struct {
	key ast.Expr
	// If the compiler reads the key after a call that follows it, either after
	// is the last operand of the statement, or byAddress is set.
	after     ast.Expr
	byAddress bool
	elided    dst.Expr // the type of a literal that is written without one
}

// noteKey turns
//
//	m[k] = v
//
// into
//
//	m[ddgen.Key(site, k)] = v
//
// A call that follows could change k before the compiler reads it. Then k stays
// where it is, and is read again; or, if the call has several results, it is read
// through its address:
//
//	m[x.k] = ddgen.KeyAfter(site, f(), x.k)
//	m[*ddgen.KeyAt(site, &x.k)], err = g()
func (e *editor) noteKey(site *Site, i insertion) dst.Node {
	key := e.expr(i.key)
	switch {
	case i.after != nil:
		value := e.expr(i.after)
		again := undecorated(dst.Clone(key).(dst.Expr))
		return inPlaceOf(e.record("KeyAfter", site, i.after.Pos(), value, again), value)
	case i.byAddress:
		return inPlaceOf(&dst.StarExpr{X: e.record("KeyAt", site, i.key.Pos(), addressOf(key))}, key)
	}
	operand := key
	if i.elided != nil {
		literal := key.(*dst.CompositeLit)
		literal.Type = i.elided
		if _, isPointer := typed.Dereference(e.TypeOf(i.key)); isPointer {
			operand = addressOf(literal)
		}
	}
	return inPlaceOf(e.record("Key", site, i.key.Pos(), operand), key)
}

// findInsertion handles m[k] if it is assigned to.
func (f *finder) findInsertion(index *ast.IndexExpr, stack []ast.Node) {
	var later []ast.Expr
	var last ast.Expr
	switch parent, child, above := enclosing(index, stack); parent := parent.(type) {
	case *ast.AssignStmt:
		i := slices.Index(parent.Lhs, child.(ast.Expr))
		if i < 0 {
			return
		}
		later = parent.Lhs[i+1:]
		if clause, ok := above[len(above)-1].(*ast.CommClause); !ok || clause.Comm != parent {
			later, last = slices.Concat(later, parent.Rhs), parent.Rhs[len(parent.Rhs)-1]
		}
	case *ast.RangeStmt:
		if child == parent.X {
			return
		}
	case *ast.IncDecStmt:
	default:
		return
	}
	if m := typed.MapOf(f.TypeOf(index.X)); m != nil {
		if i, ok := f.planInsertion(m, index.Index, later, last); ok {
			f.add(&Site{Kind: Insertion, Node: index, Name: describe(index.X), insertions: []insertion{i}})
		}
	}
}

// findMapLiteral gives the keys of a literal one site between them.
func (f *finder) findMapLiteral(literal *ast.CompositeLit, stack []ast.Node) {
	t, _ := typed.Dereference(f.TypeOf(literal))
	m := typed.MapOf(t)
	if m == nil {
		return
	}
	site := &Site{Kind: Insertion, Node: literal}
	for _, element := range literal.Elts {
		entry := element.(*ast.KeyValueExpr)
		if i, ok := f.planInsertion(m, entry.Key, []ast.Expr{entry.Value}, entry.Value); ok {
			site.insertions = append(site.insertions, i)
		}
	}
	if len(site.insertions) > 0 {
		site.Name = f.destination(literal, stack)
		f.add(site)
	}
}

// planInsertion reports whether key needs noting. later holds the operands that follow
// it in its statement, and last is the final one if that is a value.
func (f *finder) planInsertion(m *types.Map, key ast.Expr, later []ast.Expr, last ast.Expr) (insertion, bool) {
	if !f.mayPoint(key) || f.keyIsNoted(key, later) {
		return insertion{}, false
	}
	i := insertion{key: key}
	if isElided(key) {
		t, _ := typed.Dereference(m.Key())
		i.elided = f.typeExpr(t, key.Pos())
		if i.elided == nil {
			f.skip(key.Pos(), Insertion, "this file has no name for the type of its key; build the key outside the literal")
		}
		return i, i.elided != nil
	}
	switch {
	case !f.RunsCode(later...) || f.isStable(key) || f.readsKeyFirst(m, key):
	case !f.HasEffects(key) && last != nil && f.passesThrough(last):
		i.after = last
	default:
		i.byAddress = f.Info.Types[key].Addressable()
	}
	return i, true
}

// passesThrough reports whether expr keeps its meaning as the argument and result of a generic function.
func (s *source) passesThrough(expr ast.Expr) bool {
	_, isTuple := s.TypeOf(expr).(*types.Tuple)
	return !isTuple && !s.Untyped(expr) && !s.Unknown(expr) && !s.Generic(expr) && !isElided(expr)
}

func isElided(expr ast.Expr) bool {
	literal, ok := expr.(*ast.CompositeLit)
	return ok && literal.Type == nil
}

// keyIsNoted reports whether key is in one of the forms that noteKey makes.
func (s *source) keyIsNoted(key ast.Expr, later []ast.Expr) bool {
	if indirection, ok := key.(*ast.StarExpr); ok && s.RuntimeCall(indirection.X) == "KeyAt" {
		return true
	}
	return s.RuntimeCall(key) == "Key" || slices.ContainsFunc(later, func(operand ast.Expr) bool { return s.RuntimeCall(operand) == "KeyAfter" })
}

// mayPoint reports whether the value of expr may hold an address.
func (s *source) mayPoint(expr ast.Expr) bool {
	if s.Constant(expr) || s.IsNil(expr) || !holdsPointers(s.TypeOf(expr)) {
		return false
	}
	if operand := s.Converted(expr); operand != nil && types.IsInterface(s.TypeOf(expr)) {
		return s.mayPoint(operand)
	}
	literal, ok := ast.Unparen(expr).(*ast.CompositeLit)
	if _, isPointer := typed.Dereference(s.TypeOf(expr)); !ok || isPointer {
		return true
	}
	return slices.ContainsFunc(literal.Elts, func(element ast.Expr) bool {
		if keyed, ok := element.(*ast.KeyValueExpr); ok {
			element = keyed.Value
		}
		return s.mayPoint(element)
	})
}

func holdsPointers(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Pointer, *types.Chan, *types.Interface:
		return true
	case *types.Basic:
		return t.Kind() == types.UnsafePointer || t.Kind() == types.Uintptr
	case *types.Array:
		return holdsPointers(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return holdsPointers(field.Type()) })
	}
	return false
}
