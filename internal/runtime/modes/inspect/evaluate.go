package inspect

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/protocol"
)

// maxWork bounds an expression, in nodes, elements and bytes, since the program waits for it.
const maxWork = 1 << 23

// An evaluation is the [eval.Env] of one expression in a [Scope]. Package eval carries out the operators and functions.
// This adds what needs the program's memory or its types: variables and their parts, addresses, literals and conversions.
type evaluation struct {
	*Scope
	evaluator eval.Evaluator
	work      int
	hasLet    bool // so a name may stand for the result of any expression
}

func (s *Scope) newEvaluation() *evaluation {
	e := &evaluation{Scope: s}
	e.evaluator.Env = e
	return e
}

// evaluate returns the value of n. wanted, if it is not nil, is the type of the place that it is for.
func (e *evaluation) evaluate(n *eval.Node, wanted reflect.Type) any {
	if v, ok := e.construct(n, wanted); ok {
		return v
	}
	return must(e.evaluator.Evaluate(n))
}

func (e *evaluation) Spend(work int) {
	e.work += work
	if e.work > maxWork {
		fail("the expression takes too many steps to work out")
	}
}

func (e *evaluation) Resolve(n *eval.Node) (v any, ok bool, err error) {
	switch n.Form {
	case eval.Name:
		return e.lookUp(n.Text), true, nil
	case eval.Let:
		e.hasLet = true
	case eval.Method:
		fail("%s", noCalls)
	case eval.Index: // a literal for a key may need the map's type
		container := e.evaluate(n.Args[0], nil)
		var key reflect.Type
		if m, ok := container.(operand); ok && m.Kind() == reflect.Map {
			key = m.Type().Key()
		}
		v, err = e.Apply(n, []any{container, e.evaluate(n.Args[1], key)})
		return v, true, err
	}
	v, ok = e.construct(n, nil)
	return v, ok, nil
}

func (e *evaluation) lookUp(name string) operand {
	if name == protocol.MessageName && e.Message.IsValid() {
		return operand{Value: e.Message, in: e, sent: true}
	}
	if v, ok := e.Frame.variable(name); ok {
		return operand{Value: v, in: e, assignable: true}
	}
	if e.Channel != nil {
		if c := e.Channel(name); c.IsValid() {
			return e.temporary(c)
		}
	}
	if names := e.Frame.Names(); len(names) > 0 {
		fail("%s is not among the variables here: %s", name, strings.Join(names, ", "))
	}
	fail("%s is not known: no variables can be seen here", name)
	return operand{}
}

func (e *evaluation) temporary(v reflect.Value) operand { return operand{Value: v, in: e} }

func (e *evaluation) Apply(n *eval.Node, args []any) (any, error) {
	result, err := e.apply(n, args)
	if err != nil && !n.Forgives(err) && blamesType(n, args, err) {
		fail("%w: %w", err, ErrOtherType)
	}
	return result, err
}

// blamesType reports whether an operation failed only for the type of what an interface holds.
func blamesType(n *eval.Node, args []any, err error) bool {
	return n.Form == eval.Assert || (n.Form == eval.Field || n.Form == eval.Binary) && slices.ContainsFunc(args, func(arg any) bool {
		x, ok := arg.(operand)
		return ok && x.Kind() == reflect.Interface && (x.IsNil() || eval.ClassOf(err) != eval.Panic)
	})
}

func (e *evaluation) apply(n *eval.Node, args []any) (any, error) {
	if n.Form == eval.List {
		return eval.Apply(n, args)
	} else if err := e.checkTypes(n, args); err != nil {
		return nil, err
	}
	switch x, inMemory := args[0].(operand); {
	case n.Is("in"):
		if found, decided := isIn(args[0], args[1]); decided {
			return found, nil
		}
	case n.Is("**"):
		if exponent, _ := args[1].(operand); exponent.Kind() == reflect.Pointer {
			return nil, eval.ErrPowerOfPointer
		}
	case n.Form == eval.Unary && n.Text == "*":
		if x.dynamic().Kind() != reflect.Pointer {
			fail("cannot apply * to %s", describe(args[0]))
		}
		return x.dynamic().dereference()
	case !inMemory:
	case n.Form == eval.Field:
		return x.field(n.Text)
	case n.Form == eval.Index:
		return x.index(args[1], n.Lenient)
	case n.Form == eval.Slice:
		return x.slice(args[1:])
	case n.Form == eval.Assert:
		return x.assert(n.Text)
	case n.Form == eval.Call && (n.Text == "len" || n.Text == "cap"):
		return x.size(n.Text)
	}
	result, err := eval.Apply(n, args)
	if err != nil {
		return nil, err
	}
	return e.retype(n, args, result), nil
}

// isIn decides v in container where loading them would not do: for a map, which may be large, and for a pointer to a struct.
func isIn(v, container any) (found, decided bool) {
	if m, _ := container.(operand); m.Kind() == reflect.Map {
		return m.entry(v).IsValid(), true
	}
	x, _ := v.(operand)
	if p := x.dynamic(); p.Kind() != reflect.Pointer || p.Type().Elem().Kind() != reflect.Struct {
		return false, false
	}
	items, err := eval.Elements(container)
	return slices.ContainsFunc(items, func(item any) bool {
		same, _ := x.Equal(item)
		return same
	}), err == nil
}

// describe names a value in an error.
func describe(v any) string {
	switch v := v.(type) {
	case nil:
		return "nil"
	case string:
		return fmt.Sprintf("the string %q", v)
	case operand:
		if !v.IsValid() {
			return "nil"
		}
		return "a value of type " + TypeName(v.Type())
	case eval.Int, eval.Float, []any:
		return "a value of type " + eval.TypeName(v)
	}
	if number, err := eval.Reflect(v, nil); err == nil {
		return fmt.Sprint(number)
	}
	return eval.Format(v)
}
