package eval

import "reflect"

// A Node is a part of an expression. Two parents may share one.
//
// The console sends nodes to a process, and a trace keeps those of a change. So the order
// of the fields and the numbers of the forms are part of both formats: add only at the end.
type Node struct {
	Form Form
	Text string
	Args []*Node

	// Lenient marks a Field, Index, Slice or Assert that gives nil, rather than a fault or a zero, for what is not there.
	Lenient  bool
	Optional bool   // it is itself written with ?.
	At       int    // the offset of its name or operator
	Source   string // all of its text
}

// A Form says what a [Node] is.
type Form uint8

// The forms, each with its Text and its Args.
const (
	Name      Form = 1 + iota // the name, which may be true, false or nil
	IntLit                    // decimal digits, perhaps after a minus sign
	RuneLit                   // as for IntLit
	FloatLit                  // as package strconv reads it
	StringLit                 // the string itself
	Field                     // the field; what has it
	Index                     // the container and the index
	Slice                     // the container, the lower bound and perhaps the upper
	Unary                     // the operator; the operand
	Binary                    // the operator; the operands
	Call                      // the function or the type; the arguments
	Composite                 // the type, which may be left out; the elements
	Keyed                     // the key and the value of such an element
	Assert                    // the type; the operand

	Element    // none; it is the # of the innermost quantifier
	Method     // the method; the receiver, and then the arguments
	Quantifier // its name; the list, and perhaps what to evaluate for each element
	Fallback   // the operands of ??
	Choice     // the condition and the two results
	Let        // the name; its value, and the expression in which it has that
	List       // the elements
	// Extension stands for its one argument. A program of format version 1 knows only the forms up to
	// Assert, so this makes it refuse a node that it would take for something of Go's.
	Extension
)

// Quantifiers are the functions whose second argument is evaluated for each element of their first.
var Quantifiers = []string{"all", "any", "count", "filter", "map", "none", "one", "sum"}

// Literal returns the value of a number, a string, true, false or nil.
func (n *Node) Literal() (value any, ok bool) {
	switch {
	case n.Form == IntLit:
		return NewConstant(reflect.Int, n.Text), true
	case n.Form == RuneLit:
		return NewConstant(reflect.Int32, n.Text), true
	case n.Form == FloatLit:
		return NewConstant(reflect.Float64, n.Text), true
	case n.Form == StringLit:
		return n.Text, true
	case n.Form == Name && (n.Text == "true" || n.Text == "false"):
		return n.Text == "true", true
	}
	return nil, n.Form == Name && n.Text == "nil"
}

// Is reports whether n applies an operator. The parser spells not, and and or as Go does.
func (n *Node) Is(operator string) bool {
	return (n.Form == Unary || n.Form == Binary) && n.Text == operator
}

// Selected returns the name in x.name or x["name"].
func (n *Node) Selected() (name string, ok bool) {
	if n.Form == Index && n.Args[1].Form == StringLit {
		return n.Args[1].Text, true
	}
	return n.Text, n.Form == Field
}

// Apply carries out a Field, Index, Slice, Assert, Call, Unary, Binary or List on the values of its Args.
// The operators !, && and || are the caller's, since they decide what is evaluated.
func Apply(n *Node, args []any) (any, error) {
	switch n.Form {
	case Field:
		return FieldOf(args[0], n.Text)
	case Index:
		return index(args[0], args[1], n.Lenient)
	case Slice:
		return slice(args[0], args[1:])
	case Assert:
		return assert(args[0], n.Text)
	case Call:
		return call(n.Text, args)
	case Unary:
		return unary(n.Text, args[0])
	case Binary:
		return binary(n.Text, args[0], args[1])
	case List:
		return append([]any{}, args...), nil
	}
	return nil, invalid("that form of expression has no meaning here")
}

// Forgives reports whether err only says that what a Lenient node asks for is not there.
func (n *Node) Forgives(err error) bool { return n.Lenient && err != nil && isAbsence(err) }
