package expression

// A Node is a part of an expression. Two parents may share one.
type Node struct {
	Form   Form
	Text   string  // a name, an operator or a type
	Value  any     // of a Literal
	Args   []*Node // see the forms
	At     int     // the offset of its name or operator
	Source string  // all of its text

	Optional bool // a Field, Index or Slice that is written with ?.
	Lenient  bool // a Field, Index, Slice or Assert that gives nothing, rather than a fault or a zero, for what is not there

	size, height int
}

// A Form says what a [Node] is.
type Form uint8

// The forms, each with its Args.
const (
	Literal    Form = iota
	Name            // none
	Element         // none; it is the # of the innermost quantifier
	Field           // what has the field
	Index           // the container and the index
	Slice           // the container, the lower bound and perhaps the upper
	Assert          // the operand
	Call            // the arguments of a function or a conversion
	Method          // the receiver, and then the arguments
	Quantifier      // the list, and perhaps what to work out for each element
	Unary           // the operand
	Binary          // the operands
	Not             // the operand
	And             // the operands
	Or              // the operands
	Fallback        // the operands of ??
	Choice          // the condition and the two results
	Let             // the name's value, and the expression in which it has that
	List            // the elements
)

// Quantifiers are the functions whose second argument is worked out for each element of their first.
var Quantifiers = []string{"all", "any", "count", "filter", "map", "none", "one", "sum"}

// Selected returns the name in x.name or x["name"].
func (n *Node) Selected() (name string, ok bool) {
	if n.Form == Index {
		name, ok = n.Args[1].Value.(string)
		return name, ok
	}
	return n.Text, n.Form == Field
}

// Apply carries out a Field, Index, Slice, Assert, Call, Unary, Binary or List on the values of its Args.
// For a Lenient node, what is not there is a fault of the class [Missing].
func Apply(n *Node, args []any) (result any, err error) {
	switch n.Form {
	case Unary:
		return ApplyUnary(n.Text, args[0])
	case Binary:
		return ApplyBinary(n.Text, args[0], args[1])
	case Call:
		return ApplyFunction(n.Text, args)
	case List:
		return append([]any{}, args...), nil
	case Field:
		result, err = FieldOf(args[0], n.Text)
	case Index:
		result, err = index(args[0], args[1], n.Lenient)
	case Slice:
		result, err = slice(args[0], args[1:])
	case Assert:
		result, err = assert(args[0], n.Text)
	}
	if err != nil && n.Lenient && ClassOf(err) == Panic {
		err = faultf(Missing, "%v", err)
	}
	return result, err
}
