package predicate

import (
	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/eval"
)

// operate compiles an operator or a function, which package eval carries out.
func (c *compiler) operate(at *eval.Node, args ...*term) *term {
	t := c.build(&term{form: applied, at: at, operator: at.Text, function: c.operation(at), args: args})
	if earlier := c.operations[at]; len(earlier) == 0 || !earlier[len(earlier)-1].hasValue() {
		c.operations[at] = append(earlier, t)
	}
	return t
}

// A typeCheck says whether the operands of an ==, an in or an index ever had types that go together.
//
// Go would know from their declarations. Here one name may stand for variables of several types, an
// interface does not always show as one, and transit has the messages of all channels. So operands
// that do not go together are merely unequal, and it is a fault only if they never do.
type typeCheck struct {
	ever     bool
	mismatch error // the latest
}

// mismatch returns the fault of the first operation whose operands have never gone together, or nil.
func (c *compiler) mismatch() *unknownValue {
	for _, at := range inOrder(c.fits) {
		if f := c.fits[at]; !f.ever && f.mismatch != nil {
			return faultAt(at, "%v", f.mismatch)
		}
	}
	return nil
}

// operation returns the function that works out a node from the values of its arguments.
func (c *compiler) operation(at *eval.Node) func(args []any) any {
	if c.fits[at] == nil {
		c.fits[at] = new(typeCheck)
	}
	f := c.fits[at]
	return func(args []any) any {
		if gap := missing(args); gap != nil {
			return gap
		} else if fault := refusal(at, args); fault != nil {
			return fault
		}
		const perStep = 8
		work, err := eval.Work(at, args)
		if err != nil {
			return unknownFor(at, err)
		}
		result, err := expression.Apply(at, args)
		c.steps -= (work + eval.Output(at, result)) / perStep
		return f.outcome(at, args, result, err)
	}
}

func (f *typeCheck) outcome(at *eval.Node, args []any, result any, err error) any {
	switch {
	case err == nil:
		f.ever = f.ever || args[0] != nil && args[len(args)-1] != nil
		return unknownIfUnread(result)
	case eval.ClassOf(err) == eval.Missing, at.Forgives(err):
		return absent{}
	case eval.ClassOf(err) != eval.Mismatch:
		return unknownFor(at, err)
	}
	f.mismatch = err
	switch {
	case at.Form == eval.Index:
		return absent{}
	case at.Form == eval.Binary && (at.Text == "==" || at.Text == "!=" || at.Text == "in"):
		return at.Text == "!="
	}
	return unknownFor(at, err)
}

// refusal returns the fault of giving an operation what only the predicate's own language can take, or nil.
func refusal(at *eval.Node, args []any) *unknownValue {
	for _, arg := range args {
		switch arg.(type) {
		case event:
			if at.Text != "==" && at.Text != "!=" {
				return faultAt(at, "expected a field of the event or message, such as .value")
			}
		case goroutine:
			return faultAt(at, "expected a value, found a goroutine; name one of its variables, or its id()")
		case variables:
			return faultAt(at, "expected a dot and a variable's name after vars")
		}
	}
	return nil
}
