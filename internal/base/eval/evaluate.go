package eval

import "cmp"

// An Env gives an expression its variables, and whatever else the language leaves to its user.
type Env interface {
	// Resolve may evaluate any node itself, and must do so for every Name that is no literal.
	Resolve(n *Node) (value any, ok bool, err error)
	// Apply is [Apply], with the user's own functions and operands. It must not keep args.
	Apply(n *Node, args []any) (any, error)
	// Spend is told of the work as it is done, and may panic to end it.
	Spend(work int)
}

// An Evaluator evaluates expressions in an Env, which may call it back for the parts of a node that it resolves.
type Evaluator struct {
	Env Env

	element any // of the innermost quantifier
	lets    *binding
	args    []any  // a stack of those of the operations under way
	few     [4]any // where that begins, since a breakpoint's condition is evaluated at every hit
}

type binding struct {
	name  string
	value any
	outer *binding
}

// Evaluate returns the value of an expression. It goes from left to right, and no further than it must.
func (e *Evaluator) Evaluate(n *Node) (any, error) {
	e.Env.Spend(1)
	if v, ok := n.Literal(); ok {
		return v, nil
	}
	for b := e.lets; b != nil && n.Form == Name; b = b.outer {
		if b.name == n.Text {
			return b.value, nil
		}
	}
	if v, ok, err := e.Env.Resolve(n); ok {
		return outcome(n, v, err)
	}
	switch {
	case n.Form == Element:
		return e.element, nil
	case n.Form == Extension:
		return e.Evaluate(n.Args[0])
	case n.Is("!"):
		truth, err := e.Holds(n.Args[0])
		return !truth, err
	case n.Is("&&"), n.Is("||"):
		truth, err := e.Holds(n.Args[0])
		if err != nil || truth == n.Is("||") {
			return truth, err
		}
		return e.Holds(n.Args[1])
	case n.Form == Choice, n.Form == Fallback, n.Form == Let:
		return e.branch(n)
	case n.Form == Quantifier:
		return e.quantify(n)
	}
	return e.apply(n)
}

// branch evaluates a node whose first argument decides what the others mean.
func (e *Evaluator) branch(n *Node) (any, error) {
	first, err := e.Evaluate(n.Args[0])
	if err != nil || n.Form == Fallback && !IsNil(first) {
		return first, err
	}
	next := n.Args[1]
	switch n.Form {
	case Let:
		e.lets = &binding{n.Text, first, e.lets}
		defer func() { e.lets = e.lets.outer }()
		return e.Evaluate(next)
	case Choice:
		if truth, err := Truth(first); err != nil {
			return nil, placed(n.Args[0], err)
		} else if !truth {
			next = n.Args[2]
		}
	}
	v, err := e.Evaluate(next)
	return Chosen(v), err
}

func (e *Evaluator) apply(n *Node) (any, error) {
	if e.args == nil {
		e.args = e.few[:0]
	}
	base := len(e.args)
	defer func() { e.args = e.args[:base] }()
	for _, arg := range n.Args {
		v, err := e.Evaluate(arg)
		if err != nil {
			return nil, err
		}
		e.args = append(e.args, v)
	}
	args := e.args[base:]
	// The Env's lists may be of any length, so only Spend limits the work.
	work, _ := Work(n, args)
	e.Env.Spend(work)
	result, err := e.Env.Apply(n, args)
	e.Env.Spend(Output(n, result))
	return outcome(n, result, err)
}

func outcome(n *Node, v any, err error) (any, error) {
	if n.Forgives(err) {
		return nil, nil
	}
	return v, placed(n, err)
}

// Holds evaluates a condition.
func (e *Evaluator) Holds(n *Node) (bool, error) {
	v, err := e.Evaluate(n)
	if err != nil {
		return false, err
	}
	truth, err := Truth(v)
	return truth, placed(n, err)
}

// Truth returns the value of a condition.
func Truth(v any) (bool, error) {
	v = Plain(v)
	if truth, ok := v.(bool); ok {
		return truth, nil
	}
	return false, cmp.Or(unreadFault(v), invalid("expected true or false, found %.60s", Format(v)))
}

// Elements returns those of a list that a quantifier is given. Nil has none.
func Elements(v any) ([]any, error) {
	v = Plain(v)
	if list, ok := v.([]any); ok || v == nil {
		return list, nil
	}
	return nil, cmp.Or(unreadFault(v), invalid("expected a list, found %s; for a map, take keys(…) or values(…)", TypeName(v)))
}

func (e *Evaluator) quantify(n *Node) (any, error) {
	over, err := e.Evaluate(n.Args[0])
	if err != nil {
		return nil, err
	}
	list, err := Elements(over)
	if err != nil {
		return nil, placed(n, err)
	}
	body := &Node{Form: Element, At: n.At}
	if len(n.Args) > 1 {
		body = n.Args[1]
	}
	defer func(outer any) { e.element = outer }(e.element)
	kept := []any{} // the results of map and sum, or else the elements that meet the condition
	for _, item := range list {
		e.element = item
		truth := true
		if n.Text == "map" || n.Text == "sum" {
			item, err = e.Evaluate(body)
		} else {
			truth, err = e.Holds(body)
		}
		switch {
		case err != nil:
			return nil, err
		case truth && (n.Text == "any" || n.Text == "none"), !truth && n.Text == "all":
			return n.Text == "any", nil
		case truth:
			kept = append(kept, item)
		}
	}
	result, err := Conclude(n.Text, kept)
	return result, placed(n, err)
}

// Conclude returns the value of a quantifier that no single element has settled.
// kept has the results of map or sum, or else the elements that meet the condition.
func Conclude(quantifier string, kept []any) (any, error) {
	switch quantifier {
	case "filter", "map":
		return kept, nil
	case "sum":
		return Sum(kept)
	case "count":
		return len(kept), nil
	case "one":
		return len(kept) == 1, nil
	}
	return quantifier != "any", nil
}
