package expression

// A Scope is what the names of an expression mean.
type Scope struct {
	// Resolve gives a node a value of the caller's, and must do so for every Name. An error may stand for the value.
	Resolve func(*Node) (value any, ok bool)
	// Call carries out a function that the language lacks.
	Call func(name string, args []any) (any, error)
	// Spend is told of the work as it is done, and may panic to end it.
	Spend func(work int)

	element any // of the innermost quantifier
}

// Evaluate works out an expression. It goes from left to right, and no further than it must.
func (s *Scope) Evaluate(n *Node) (any, error) {
	s.Spend(1)
	switch n.Form {
	case Literal:
		return n.Value, nil
	case Element:
		return s.element, nil
	case Name, Field:
		v, ok := s.Resolve(n)
		if err, failed := v.(error); failed {
			return nil, placed(n, err)
		} else if ok {
			return v, nil
		}
	case Not:
		truth, err := s.truth(n.Args[0])
		return !truth, err
	case And, Or:
		truth, err := s.truth(n.Args[0])
		if err != nil || truth == (n.Form == Or) {
			return truth, err
		}
		return s.truth(n.Args[1])
	case Choice:
		truth, err := s.truth(n.Args[0])
		if err != nil {
			return nil, err
		} else if truth {
			return s.chosen(n.Args[1])
		}
		return s.chosen(n.Args[2])
	case Fallback:
		v, err := s.Evaluate(n.Args[0])
		if err != nil || !IsNil(v) {
			return v, err
		}
		return s.chosen(n.Args[1])
	case Quantifier:
		return s.quantify(n)
	case Let, Method:
		return nil, placed(n, invalid("%s has no meaning here", n.Text))
	}
	return s.apply(n)
}

func (s *Scope) chosen(n *Node) (any, error) {
	v, err := s.Evaluate(n)
	return Chosen(v), err
}

func placed(n *Node, err error) error {
	if err == nil {
		return nil
	}
	fault := *FaultOf(err)
	fault.At = n.At
	return &fault
}

func (s *Scope) apply(n *Node) (any, error) {
	args := make([]any, len(n.Args))
	for i, arg := range n.Args {
		var err error
		args[i], err = s.Evaluate(arg)
		if err != nil {
			return nil, err
		}
	}
	if n.Form == Call && !IsFunction(n.Text) {
		result, err := s.Call(n.Text, args)
		return result, placed(n, err)
	}
	// The caller's lists may be of any length, so only Spend limits the work.
	work, _ := Work(n, args)
	s.Spend(work)
	result, err := Apply(n, args)
	if err != nil && n.Lenient && ClassOf(err) == Missing {
		return nil, nil
	} else if n.Form == Call || n.Text == ".." {
		s.Spend(Size(result))
	}
	return result, placed(n, err)
}

func (s *Scope) truth(n *Node) (bool, error) {
	v, err := s.Evaluate(n)
	if err != nil {
		return false, err
	}
	truth, err := Truth(v)
	return truth, placed(n, err)
}

// Truth returns the value of a condition.
func Truth(v any) (bool, error) {
	truth, ok := Plain(v).(bool)
	if ok {
		return truth, nil
	} else if err := unreadFault(Plain(v)); err != nil {
		return false, err
	}
	return false, invalid("expected true or false, found %.60s", Format(v))
}

// Elements returns those of a list that a quantifier is given. Nil has none.
func Elements(v any) ([]any, error) {
	v = Plain(v)
	if list, ok := v.([]any); ok || v == nil {
		return list, nil
	} else if err := unreadFault(v); err != nil {
		return nil, err
	}
	return nil, invalid("expected a list, found %s; for a map, take keys(…) or values(…)", TypeName(v))
}

func (s *Scope) quantify(n *Node) (any, error) {
	over, err := s.Evaluate(n.Args[0])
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
	defer func(outer any) { s.element = outer }(s.element)
	if n.Text == "map" || n.Text == "sum" {
		return s.gather(n, body, list)
	}
	meeting := []any{}
	for _, item := range list {
		s.element = item
		switch truth, err := s.truth(body); {
		case err != nil:
			return nil, err
		case truth && (n.Text == "any" || n.Text == "none"), !truth && n.Text == "all":
			return n.Text == "any", nil
		case truth:
			meeting = append(meeting, item)
		}
	}
	switch n.Text {
	case "filter":
		return meeting, nil
	case "count":
		return len(meeting), nil
	case "one":
		return len(meeting) == 1, nil
	}
	return n.Text != "any", nil
}

// gather carries out map or sum.
func (s *Scope) gather(n, body *Node, list []any) (any, error) {
	results := make([]any, len(list))
	for i, item := range list {
		var err error
		s.element = item
		results[i], err = s.Evaluate(body)
		if err != nil {
			return nil, err
		}
	}
	if n.Text == "map" {
		return results, nil
	}
	total, err := Sum(results)
	return total, placed(n, err)
}
