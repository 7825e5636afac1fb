package rewrite

import (
	"go/types"
	"slices"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// A receiver lists the steps that x.Method takes silently from x to the
// method's receiver.
type receiver struct {
	fields      []string // the embedded fields to select
	isPointer   bool     // whether they lead to a pointer
	wantPointer bool
	declaring   types.Type // the type that they lead to

	// If hidden, this package cannot name the fields, and they are found by index.
	hidden       bool
	indexes      []int
	outerPointer bool // whether x is a pointer
	addressable  bool // whether x is addressable
}

// selectReceiver turns x into the receiver of its method, such as
//
//	&x.inner.Mutex
//	*x.Value
func selectReceiver(x dst.Expr, r *receiver) dst.Expr {
	for _, name := range r.fields {
		x = member(x, name)
	}
	switch {
	case r.wantPointer && !r.isPointer:
		return addressOf(x)
	case !r.wantPointer && r.isPointer:
		return &dst.StarExpr{X: x}
	}
	return x
}

// findReceiver follows the embedded fields with the given indexes from a value of type operand.
func (s *source) findReceiver(operand types.Type, fields []int, wantPointer bool) *receiver {
	r := &receiver{wantPointer: wantPointer, indexes: fields}
	_, r.outerPointer = typed.Dereference(operand)

	// A field that cannot be named is skipped, since a later one may be promoted through it.
	named, steps := operand, []int(nil)
	current := named
	for _, index := range r.indexes {
		outer, _ := typed.Dereference(current)
		embedded := outer.Underlying().(*types.Struct).Field(index)
		current, steps = embedded.Type(), append(steps, index)
		if _, found, _ := types.LookupFieldOrMethod(named, true, s.Types, embedded.Name()); slices.Equal(found, steps) {
			r.fields = append(r.fields, embedded.Name())
			named, steps = current, nil
		}
	}
	r.hidden, r.declaring = len(steps) > 0, current
	_, r.isPointer = typed.Dereference(current)
	return r
}
