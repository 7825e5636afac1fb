package eval

import (
	"reflect"
	"strconv"
	"unicode/utf8"
)

// kinds are the numeric types, by the names that a conversion may use.
var kinds = func() map[string]reflect.Kind {
	named := map[string]reflect.Kind{"byte": reflect.Uint8, "rune": reflect.Int32, "time.Duration": reflect.Int64}
	for kind := reflect.Int; kind <= reflect.Float64; kind++ {
		named[kind.String()] = kind
	}
	return named
}()

// NumberKind returns the kind of a numeric type that the language knows by name, or reflect.Invalid.
func NumberKind(name string) reflect.Kind { return kinds[name] }

// Convert converts a number as Go does, and also reads a string.
func Convert(kind reflect.Kind, v any) (any, error) {
	v = Plain(v)
	switch v := v.(type) {
	case Constant:
		number, err := v.as(kind)
		if err != nil {
			return nil, invalid("%v", err)
		}
		return number, nil
	case string:
		if number := ParseNumber(v, kind); number != nil {
			return number, nil
		}
		return nil, Errorf(Panic, "%.40q is no %v", v, kind)
	}
	if !isNumber(v) {
		return nil, inapplicable(kind.String(), v)
	}
	return as(kind, v)
}

// ParseNumber returns nil if text is no decimal number of that kind.
func ParseNumber(text string, kind reflect.Kind) any {
	if isFloat(kind) {
		if f, err := strconv.ParseFloat(text, bitsOf[kind]); err == nil {
			return Float{kind, f}
		}
	} else if isSigned(kind) {
		if i, err := strconv.ParseInt(text, 10, bitsOf[kind]); err == nil {
			return Int{kind, uint64(i)}
		}
	} else if u, err := strconv.ParseUint(text, 10, bitsOf[kind]); err == nil {
		return Int{kind, u}
	}
	return nil
}

// toString converts a code point, bytes or runes as Go does. It writes out what Go cannot convert.
func toString(v any) (any, error) {
	if err := unreadFault(v); err != nil {
		return nil, err
	} else if kind, _ := kindOf(v); isNumber(v) && !isFloat(kind) {
		return string(codePoint(v)), nil
	}
	list, isList := v.([]any)
	if !isList {
		return Format(v), nil
	}
	var text []byte
	for _, item := range list {
		item = Plain(item)
		switch kind, _ := kindOf(item); kind {
		case reflect.Uint8:
			text = append(text, byte(codePoint(item)))
		case reflect.Int32:
			text = utf8.AppendRune(text, codePoint(item))
		default:
			return nil, inapplicable("string", v, item)
		}
	}
	return string(text), nil
}

func codePoint(v any) rune {
	if whole, ok := Whole(Settle(v)); ok && 0 <= whole && whole <= utf8.MaxRune {
		return rune(whole)
	}
	return utf8.RuneError
}

// toList converts a string to a slice of bytes or of runes.
func toList[T byte | rune](elements []T) []any {
	list := make([]any, len(elements))
	for i, element := range elements {
		list[i] = Int{reflect.TypeFor[T]().Kind(), uint64(element)}
	}
	return list
}
