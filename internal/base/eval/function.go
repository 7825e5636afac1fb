package eval

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A function takes arguments that are [Plain], and of the sorts that its parameters give.
type function struct {
	// parameters has a letter for each: s a string, i an int, f a float64, l a list, r a record, and v any value.
	// Those after a ? may be left out, and one before a * may repeat.
	parameters string
	call       func(args []any) (any, error)
}

// always makes a function of one that cannot fail.
func always(parameters string, call func(args []any) any) function {
	return function{parameters, func(args []any) (any, error) { return call(args), nil }}
}

func ofString[T any](call func(string) T) function {
	return always("s", func(args []any) any { return call(args[0].(string)) })
}

func ofStrings[T any](call func(a, b string) T) function {
	return always("ss", func(args []any) any { return call(args[0].(string), args[1].(string)) })
}

func ofFloat[T any](call func(float64) T) function {
	return always("f", func(args []any) any { return call(args[0].(float64)) })
}

func ofValue(call func(any) (any, error)) function {
	return function{"v", func(args []any) (any, error) { return call(args[0]) }}
}

// functions is made on first use, so that a program that is never debugged does not pay for it.
var functions = sync.OnceValue(func() map[string]function {
	return map[string]function{
		"len":    ofValue(length),
		"cap":    ofValue(func(any) (any, error) { return nil, invalid("capacities are not recorded") }),
		"min":    {"v*", func(args []any) (any, error) { return extreme("min", args) }},
		"max":    {"v*", func(args []any) (any, error) { return extreme("max", args) }},
		"string": ofValue(toString),
		"[]byte": ofString(func(text string) []any { return toList([]byte(text)) }),
		"[]rune": ofString(func(text string) []any { return toList([]rune(text)) }),
		"float":  ofValue(toFloat),
		"type":   ofValue(typeOf),

		"abs": ofValue(abs), "ceil": ofFloat(math.Ceil), "floor": ofFloat(math.Floor), "round": ofFloat(math.Round), "log2": ofFloat(math.Log2),
		"math.Abs": ofFloat(math.Abs), "math.IsNaN": ofFloat(math.IsNaN),

		"upper": ofString(strings.ToUpper), "lower": ofString(strings.ToLower), "trim": always("s?s", trim),
		"trimPrefix": ofStrings(strings.TrimPrefix), "trimSuffix": ofStrings(strings.TrimSuffix),
		"hasPrefix": ofStrings(strings.HasPrefix), "hasSuffix": ofStrings(strings.HasSuffix),
		"indexOf": ofStrings(strings.Index), "lastIndexOf": ofStrings(strings.LastIndex),
		"split": splitter(strings.SplitN), "splitAfter": splitter(strings.SplitAfterN),
		"replace": {"sss?i", replace}, "repeat": {"si", repeat}, "join": {"l?s", join},
		"strings.HasPrefix": ofStrings(strings.HasPrefix), "strings.HasSuffix": ofStrings(strings.HasSuffix),
		"strings.Contains": ofStrings(strings.Contains), "strconv.Itoa": always("i", func(args []any) any { return strconv.Itoa(args[0].(int)) }),

		"first": endOf("0"), "last": endOf("-1"),
		"get": {"vv", get}, "take": always("li", take), "reverse": always("l", reverse), "uniq": always("l", uniq),
		"concat": always("l*", concat), "flatten": always("l", func(args []any) any { return flatten(args) }), "sort": {"l?s", sorted},
		"mean": {"v*", mean}, "median": {"v*", median},
		"keys":   always("r", func(args []any) any { return append([]any{}, args[0].(*Record).keys...) }),
		"values": always("r", func(args []any) any { return args[0].(*Record).values() }),
	}
})

// IsFunction reports whether the language has a function or a conversion of that name.
func IsFunction(name string) bool { return functions()[name].call != nil || kinds[name] != 0 }

// Functions returns the names of the functions, the conversions and the quantifiers.
func Functions() []string {
	return slices.Concat(slices.Sorted(maps.Keys(functions())), slices.Sorted(maps.Keys(kinds)), Quantifiers)
}

// CheckArity refuses a call with the wrong count of arguments. It passes a function that it does not know, which may be the caller's.
func CheckArity(name string, count int) error {
	parameters := functions()[name].parameters
	if kinds[name] != 0 {
		parameters = "v"
	}
	required, optional, _ := strings.Cut(strings.TrimSuffix(parameters, "*"), "?")
	switch {
	case count < len(required):
		return invalid("too few arguments for %s", name)
	case count > len(required)+len(optional) && parameters != "" && !strings.HasSuffix(parameters, "*"):
		return invalid("too many arguments for %s", name)
	}
	return nil
}

// call calls a function or converts. The arguments must have passed [CheckArity].
func call(name string, args []any) (any, error) {
	if kind := kinds[name]; kind != 0 {
		return Convert(kind, args[0])
	}
	f := functions()[name]
	sorts := strings.TrimSuffix(strings.Replace(f.parameters, "?", "", 1), "*")
	fitted := make([]any, len(args))
	for i, arg := range args {
		if isTime(arg) && (name == "min" || name == "max") { // which must know that it is no mere string
			fitted[i] = arg
			continue
		}
		var ok bool
		fitted[i], ok = fit(sorts[min(i, len(sorts)-1)], Plain(arg))
		if !ok {
			return nil, inapplicable(name, Plain(arg))
		}
	}
	return f.call(fitted)
}

func fit(parameter byte, v any) (fitted any, ok bool) {
	switch parameter {
	case 's':
		fitted, ok = channelAsText(v).(string)
	case 'i':
		fitted, ok = Whole(Settle(v))
	case 'f':
		fitted, ok = Float64(v)
	case 'l':
		fitted, ok = v.([]any)
		ok = ok || v == nil
	case 'r':
		fitted, ok = v.(*Record)
	default:
		return v, true
	}
	return fitted, ok
}

func length(v any) (any, error) {
	count := 0
	switch v := v.(type) {
	case nil:
	case string:
		count = len(v)
	case []any:
		count = len(v)
	case *Record:
		count = len(v.items)
	case Channel:
		return nil, invalid(`a variable does not show what its channel holds; in a predicate, write len(transit("NAME"))`)
	default:
		return nil, inapplicable("len", v)
	}
	return Int{reflect.Int, uint64(count)}, nil
}

func toFloat(v any) (any, error) {
	f, err := Convert(reflect.Float64, Settle(v))
	return unstate(f), err
}

func typeOf(v any) (any, error) {
	switch kind, _ := kindOf(v); {
	case isFloat(kind):
		return "float", nil
	case isSigned(kind):
		return "int", nil
	case isNumber(v):
		return "uint", nil
	}
	return strings.NewReplacer("list", "array", "struct", "map").Replace(TypeName(v)), unreadFault(v)
}

func abs(v any) (any, error) {
	if !isNumber(v) {
		return nil, inapplicable("abs", v)
	} else if f, _ := Float64(v); math.Signbit(f) {
		return onNumber("-", v)
	}
	return v, nil
}

func trim(args []any) any {
	if len(args) == 1 {
		return strings.TrimSpace(args[0].(string))
	}
	return strings.Trim(args[0].(string), args[1].(string))
}

// optional returns an argument, or what stands for it if it is left out.
func optional[T any](args []any, i int, otherwise T) T {
	if i < len(args) {
		return args[i].(T)
	}
	return otherwise
}

func splitter(split func(text, separator string, count int) []string) function {
	return always("ss?i", func(args []any) any {
		list := []any{}
		for _, part := range split(args[0].(string), args[1].(string), optional(args, 2, -1)) {
			list = append(list, part)
		}
		return list
	})
}

func replace(args []any) (any, error) {
	text, old, with := args[0].(string), args[1].(string), args[2].(string)
	if len(with) > MaxSize/max(strings.Count(text, old), 1) {
		return nil, errTooLarge
	}
	return strings.Replace(text, old, with, optional(args, 3, -1)), nil
}

func repeat(args []any) (any, error) {
	text, count := args[0].(string), args[1].(int)
	if count < 0 {
		return nil, Errorf(Panic, "negative count for repeat")
	} else if count > MaxSize/max(len(text), 1) {
		return nil, errTooLarge
	}
	return strings.Repeat(text, count), nil
}

func join(args []any) (any, error) {
	list, separator := args[0].([]any), optional(args, 1, "")
	if len(separator) > MaxSize/max(len(list), 1) {
		return nil, errTooLarge
	}
	parts := make([]string, len(list))
	for i, item := range list {
		part, ok := Plain(item).(string)
		if !ok {
			return nil, inapplicable("join", Plain(item))
		}
		parts[i] = part
	}
	return strings.Join(parts, separator), nil
}
