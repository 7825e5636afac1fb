package predicate

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// operands is the environment of an operation that expr carries out.
type operands struct{ X []any }

func operand(i int) string { return "X[" + strconv.Itoa(i) + "]" }

// glancing are the functions that do not look into the elements of what they are given.
var glancing = []string{"len", "keys", "values", "first", "last", "type"}

// operate has expr carry out source, in which X is the values of args. name is the operator or function.
func (g *grounder) operate(at ast.Node, name, source string, args ...*term) *term {
	program, known := g.programs[source]
	if !known {
		var err error
		if program, err = expr.Compile(source, expr.Env(&operands{})); err != nil {
			return g.fail(at, "%s", messageOf(err))
		}
		g.programs[source] = program
	}
	o := &operation{evaluator: &g.evaluator, machine: &g.machine, program: program, at: at, name: name}
	if name == "==" || name == "!=" {
		if g.comparisons[at] == nil {
			g.comparisons[at] = new(comparison)
		}
		o.comparison = g.comparisons[at]
	}
	t := g.build(&term{form: applied, at: at, operator: name, function: o.run, args: args})
	if earlier := g.operations[at]; len(earlier) == 0 || !earlier[len(earlier)-1].hasValue() {
		g.operations[at] = append(earlier, t)
	}
	return t
}

type operation struct {
	*evaluator
	machine *vm.VM
	program *vm.Program
	at      ast.Node
	name    string
	env     operands

	comparison *comparison // or nil
}

// A comparison is the types that an == or a != has met. expr lets any two be compared.
type comparison struct {
	alike       bool
	left, right string // the latest that differed
}

func (c *comparison) meet(left, right any) {
	if c != nil && !c.alike && left != nil && right != nil {
		c.left, c.right = describe(left), describe(right)
		c.alike = c.left == c.right
	}
}

func (o *operation) run(args []any) any {
	if gap := missing(args); gap != nil {
		return gap
	}
	if o.name == "len" && args[0] == nil { // a nil slice or map
		return 0
	}
	if fields, ok := args[len(args)-1].(map[string]any); ok && o.name == "in" {
		_, found := fields[keyText(args[0])]
		return found
	}
	// Comparing with nil looks at nothing within.
	glances := slices.Contains(glancing, o.name) || (o.name == "==" || o.name == "!=") && (args[0] == nil || args[1] == nil)
	for _, arg := range args {
		switch arg.(type) {
		case []any, map[string]any:
			if !glances {
				if gap := o.charge(arg); gap != nil {
					return gap
				}
			}
		case event:
			if o.name != "==" && o.name != "!=" {
				return faultAt(o.at, "expected a field of the event or message, such as .value")
			}
		case actor:
			return faultAt(o.at, "expected a value, found a goroutine; name one of its variables, or its id()")
		case variables:
			return faultAt(o.at, "expected a dot and a variable's name after vars")
		}
	}
	o.comparison.meet(args[0], args[len(args)-1])
	o.env.X = args
	result, err := o.machine.Run(o.program, &o.env)
	if err != nil {
		return o.failure(args, err)
	}
	if result = plain(result); o.name == "keys" || o.name == "values" {
		return inKeyOrder(args[0], result, o.name == "values")
	}
	switch result.(type) {
	case []any, map[string]any, string:
		if gap := o.charge(result); gap != nil && gap.at != nil {
			return gap
		}
	}
	return result
}

// charge counts a value's size as steps, and returns what keeps it from being used.
func (o *operation) charge(v any) *doubt {
	const perStep = 8
	size, unknown := measure(v)
	if o.steps -= size / perStep; size > maxValueSize {
		return faultAt(o.at, "a value here has more than %d elements or bytes", maxValueSize)
	}
	return unknown
}

func (o *operation) failure(args []any, err error) any {
	var kinds []string
	for _, arg := range args {
		if kinds = append(kinds, describe(arg)); arg == nil { // as with a nil pointer to a number
			return absent{}
		}
	}
	if message := messageOf(err); message == "memory budget exceeded" {
		return faultAt(o.at, "this would make too large a value")
	} else if !strings.HasPrefix(message, "invalid ") && !strings.HasPrefix(message, "interface conversion") {
		return faultAt(o.at, "%s", message)
	}
	return faultAt(o.at, "cannot apply %s to %s", o.name, strings.Join(kinds, " and "))
}

func messageOf(err error) string {
	if fault, ok := errors.AsType[*file.Error](err); ok {
		return fault.Message
	}
	return err.Error()
}

// plain turns a list of any type, such as a range or what split returns, into a []any.
func plain(v any) any {
	switch v.(type) {
	case nil, bool, int, float64, string, []any, map[string]any:
		return v
	}
	list := reflect.ValueOf(v)
	if list.Kind() != reflect.Slice && list.Kind() != reflect.Array {
		return v
	}
	items := make([]any, list.Len())
	for i := range items {
		items[i] = plain(list.Index(i).Interface())
	}
	return items
}

// inKeyOrder makes the keys or values of a map the same each time.
func inKeyOrder(of, unordered any, values bool) any {
	fields, ok := of.(map[string]any)
	if !ok {
		return unordered
	}
	keys := make([]string, 0, len(fields))
	for key := range fields {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	items := make([]any, len(keys))
	for i, key := range keys {
		if items[i] = key; values {
			items[i] = fields[key]
		}
	}
	return items
}
