package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// A hoisting says which parts of a call are evaluated into temporaries before it, as the caller must for a go statement.
type hoisting struct {
	direct        bool      // the function is a func(), and needs no closure
	functionValue bool      // the function is a value to evaluate
	mayBeNil      bool      // and that value may be nil
	receiver      *receiver // of a generic method, which has no value until it is instantiated
	operands      []operand
}

// An operand is an argument, or the part of one, that goes into a variable.
type operand struct {
	expr ast.Expr
	form form
}

// A form is the way in which an operand passes through its variable a.
type form int

const (
	asItIs        form = iota
	asUntypedBool      // a := x == y, used as a == ddgen.True
	asConverted        // a := int64(1 << n)
	asShiftCount       // a := n, used as 1 << a
	asAddress          // a := &x.f, used as &*a
)

// planHoisting returns the hoisting for the call of a go statement, or the reason why there is none.
func (f *finder) planHoisting(call *ast.CallExpr) (*hoisting, string) {
	h := &hoisting{}
	special := f.Builtin(call) != "" || f.FromC(call.Fun) || f.Generic(call.Fun)
	if !special && f.Unknown(call.Fun) {
		return nil, unknownType
	}
	if !special && types.AssignableTo(f.TypeOf(call.Fun), types.NewSignatureType(nil, nil, nil, nil, nil, false)) {
		h.direct = true
		return h, ""
	}

	method := f.MethodValue(call.Fun)
	switch {
	case method != nil && special:
		_, pointer := typed.Dereference(method.Obj().(*types.Func).Signature().Recv().Type())
		h.receiver = f.findReceiver(method.Recv(), typed.EmbeddedPath(method), pointer)
		if h.receiver.hidden {
			return nil, "its generic method is promoted through a field that this package cannot name; call it from a function literal"
		}
	case !special && !f.declaredFunction(call.Fun):
		_, isLiteral := ast.Unparen(call.Fun).(*ast.FuncLit)
		h.functionValue, h.mayBeNil = true, !isLiteral && method == nil
	}
	for _, argument := range call.Args {
		if obstacle := f.planArgument(h, argument, f.FromC(call.Fun)); obstacle != "" {
			return nil, obstacle
		}
	}
	return h, ""
}

func (f *finder) planArgument(h *hoisting, argument ast.Expr, toC bool) (obstacle string) {
	add := func(expr ast.Expr, form form) { h.operands = append(h.operands, operand{expr, form}) }
	basic, _ := f.TypeOf(argument).Underlying().(*types.Basic)
	switch {
	case f.Constant(argument) || f.IsNil(argument) || f.declaredFunction(argument) && !f.FromC(argument):
	case f.Unknown(argument):
		return unknownType
	case f.Untyped(argument) && isLogical(argument):
		add(argument, asUntypedBool)
	case f.Untyped(argument) && types.Unalias(f.TypeOf(argument)) == basic && f.predeclared(basic.Name(), argument.Pos()):
		add(argument, asConverted)
	case f.Untyped(argument):
		if !f.planShifts(h, argument) {
			return "an argument divides by an untyped shift; convert that argument to its type"
		}
	case toC && f.addressIn(argument) != nil:
		// cgo checks only the variable, not all that surrounds it, if it sees the & in the call.
		add(f.addressIn(argument), asAddress)
	case basic == types.Typ[types.Uintptr] && f.Converted(argument) != nil &&
		f.TypeOf(f.Converted(argument)).Underlying() == types.Typ[types.UnsafePointer]:
		// A system call keeps the pointer alive only if it sees the conversion in the call.
		add(f.Converted(argument), asItIs)
	default:
		add(argument, asItIs)
	}
	return ""
}

// planShifts handles arithmetic on untyped shifts, whose type may have no name
// here. Their counts are all that is not constant, so the arithmetic can stay in
// the call, unless it could panic there.
func (f *finder) planShifts(h *hoisting, expr ast.Expr) bool {
	if f.Constant(expr) {
		return true
	}
	switch expr := ast.Unparen(expr).(type) {
	case *ast.UnaryExpr:
		return f.planShifts(h, expr.X)
	case *ast.BinaryExpr:
		if (expr.Op == token.QUO || expr.Op == token.REM) && !f.Constant(expr.Y) || !f.planShifts(h, expr.X) {
			return false
		}
		if f.Untyped(expr.Y) || f.Constant(expr.Y) {
			return f.planShifts(h, expr.Y)
		}
		h.operands = append(h.operands, operand{expr.Y, asShiftCount})
		return true
	}
	return false
}

// isLogical reports whether an untyped expression that is not constant is a boolean.
func isLogical(expr ast.Expr) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.UnaryExpr:
		return expr.Op == token.NOT
	case *ast.BinaryExpr:
		return expr.Op.Precedence() <= token.EQL.Precedence()
	}
	return false
}

// predeclared reports whether name has its universal meaning at pos.
func (f *finder) predeclared(name string, pos token.Pos) bool {
	_, object := f.Info.Scopes[f.file.Syntax].Innermost(pos).LookupParent(name, pos)
	return object != nil && object.Parent() == types.Universe
}

// declaredFunction reports whether expr is the name of a function or a method
// expression, and so is the same whenever it is evaluated.
func (s *source) declaredFunction(expr ast.Expr) bool {
	_, ok := s.Info.Uses[typed.NameIn(expr)].(*types.Func)
	return ok && s.MethodValue(expr) == nil
}

// addressIn returns &x if expr is that, under any conversions.
func (s *source) addressIn(expr ast.Expr) ast.Expr {
	for s.Converted(expr) != nil {
		expr = s.Converted(expr)
	}
	if address, ok := ast.Unparen(expr).(*ast.UnaryExpr); ok && address.Op == token.AND {
		return address
	}
	return nil
}
