package eval

import "strings"

// unary applies +, -, ^ or *.
func unary(operator string, v any) (any, error) {
	if operator == "*" {
		return dereference(v)
	}
	v = Plain(v)
	if !isNumber(v) {
		return nil, inapplicable(operator, v)
	}
	return onNumber(operator, v)
}

// dereference leaves any other value as it is, since not every reader of values says which were behind pointers.
func dereference(v any) (any, error) {
	if p, ok := v.(*Pointer); ok {
		return p.To, nil
	} else if v == nil {
		return nil, errNilPointer
	}
	return v, nil
}

var errNilPointer = Errorf(Panic, "nil pointer dereference")

// ErrPowerOfPointer is the fault of a**p, which Go would read as a * *p.
var ErrPowerOfPointer = invalid("** raises to a power; to multiply by what a pointer points to, write * *")

// binary applies any operator that needs both its operands, or min or max.
func binary(operator string, a, b any) (any, error) {
	if operator == "==" || operator == "!=" {
		equal, err := equal(a, b)
		return equal == (operator == "=="), err
	} else if _, isPointer := b.(*Pointer); isPointer && operator == "**" {
		return nil, ErrPowerOfPointer
	}
	onTimes := isTime(a) || isTime(b)
	a, b = Plain(a), Plain(b)
	left, leftIsString := a.(string)
	right, rightIsString := b.(string)
	switch {
	case operator == "in":
		return isIn(a, b)
	case operator == "..":
		return span(a, b)
	case operator == "**":
		return power(a, b)
	case leftIsString && rightIsString && onTimes:
		return orderTimes(operator, left, right)
	case leftIsString && rightIsString:
		return onStrings(operator, left, right)
	case isNumber(a) && isNumber(b) && IsArithmetic(operator):
		result, err := onNumbers(operator, a, b)
		if err != nil && ClassOf(err) == Mismatch {
			err = invalid("%v", err)
		}
		return result, err
	}
	return nil, inapplicable(operator, a, b)
}

// IsArithmetic reports whether an operator, other than == and !=, takes two numbers as it does in Go.
func IsArithmetic(operator string) bool {
	switch operator {
	case "+", "-", "*", "/", "%", "&", "|", "^", "&^", "<<", ">>", "min", "max":
		return true
	}
	return IsOrdering(operator)
}

func onStrings(operator, a, b string) (any, error) {
	switch operator {
	case "+":
		return a + b, nil
	case "min":
		return min(a, b), nil
	case "max":
		return max(a, b), nil
	case "contains":
		return strings.Contains(a, b), nil
	case "startsWith":
		return strings.HasPrefix(a, b), nil
	case "endsWith":
		return strings.HasSuffix(a, b), nil
	}
	if !IsOrdering(operator) {
		return nil, inapplicable(operator, a, b)
	}
	return compare(operator, a, b), nil
}

// orderTimes is onStrings for the texts of times. Those sort by their instants only without the final Z, which would put 05.5Z before 05Z.
func orderTimes(operator, a, b string) (any, error) {
	left, right := strings.TrimSuffix(a, "Z"), strings.TrimSuffix(b, "Z")
	switch {
	case IsOrdering(operator):
		return compare(operator, left, right), nil
	case operator != "min" && operator != "max":
		return onStrings(operator, a, b)
	case left < right == (operator == "min"):
		return Time(a), nil
	}
	return Time(b), nil
}

func span(a, b any) (any, error) {
	first, hasFirst := Whole(Settle(a))
	last, hasLast := Whole(Settle(b))
	switch {
	case !hasFirst || !hasLast:
		return nil, inapplicable("..", a, b)
	case last < first:
		return []any{}, nil
	case uint(last-first) >= MaxSize:
		return nil, errTooLarge
	}
	list := make([]any, last-first+1)
	for i := range list {
		list[i] = first + i
	}
	return list, nil
}

// isIn looks for an element of a list, or a key of a map. A list may hold several types, but one must be that of v.
func isIn(v, container any) (any, error) {
	container, unknown := opened(container)
	switch container := container.(type) {
	case nil:
	case *Record:
		_, found, err := container.lookUp(v)
		if found || err != nil {
			return found, err
		}
	case []any:
		var mismatch error
		fits := false
		for _, item := range container {
			switch equal, err := equal(v, item); {
			case err == nil && equal:
				return true, nil
			case err == nil:
				fits = true
			case ClassOf(err) == Mismatch:
				mismatch = err
			default:
				unknown = err
			}
		}
		if !fits && unknown == nil {
			return false, mismatch
		}
	default:
		return nil, inapplicable("in", v, container)
	}
	return false, unknown
}
