package protocol

// An Expr is a Go expression. The console parses it, so that a program need not link a parser.
type Expr struct {
	Form  Form
	Text  string
	Parts []Expr
}

// A Form says what an [Expr] is.
type Form uint8

// The forms, each with its Text and its Parts.
const (
	Name      Form = 1 + iota // the name
	Integer                   // decimal digits, perhaps after a minus sign
	Rune                      // as for Integer
	Float                     // as package strconv reads it
	String                    // the string itself
	Select                    // the field; the struct
	Index                     // the container and the index
	Slice                     // the container, the lower bound and perhaps the upper
	Unary                     // the operator; the operand
	Binary                    // the operator; the operands
	Call                      // the function or the type; the arguments
	Composite                 // the type, which may be left out; the elements
	Keyed                     // the key and the value of such an element
	Assert                    // the type; the operand
)
