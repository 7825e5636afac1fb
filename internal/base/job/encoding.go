package job

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
)

// Jobs and results are encoded as one line, with a pair for each string, bool and number in them:
//
//	Outcome="stalled" Why="5s" Places.0.Goroutine="1" Places.0.Seq="2" ...
//
// A reader skips the names that it does not know, and leaves the fields that it is not given at zero.
// Package encoding/json would do, but what the runtime imports cannot be instrumented.
// Nor does this use fmt, whose pools would order goroutines for the race detector.

func encode[T Job | Result](message T) string {
	return string(appendPairs(nil, "", reflect.ValueOf(message))[1:])
}

// appendPairs appends a space and a pair for each leaf of v. Its name is empty or begins with a dot.
func appendPairs(line []byte, name string, v reflect.Value) []byte {
	var text string
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.Tag.Get("job") != "-" {
				line = appendPairs(line, name+"."+field.Name, v.Field(i))
			}
		}
		return line
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			line = appendPairs(line, name+"."+strconv.Itoa(i), v.Index(i))
		}
		return line
	case v.Kind() == reflect.String:
		text = v.String()
	case v.Kind() == reflect.Bool:
		text = strconv.FormatBool(v.Bool())
	case v.CanInt():
		text = strconv.FormatInt(v.Int(), 10)
	default:
		text = strconv.FormatUint(v.Uint(), 10)
	}
	return strconv.AppendQuote(append(line, " "+name[1:]+"="...), text)
}

func decode[T Job | Result](line string, message *T) error {
	for line != "" {
		name, rest, _ := strings.Cut(line, "=")
		quoted, err := strconv.QuotedPrefix(rest)
		if err == nil {
			text, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
			err = assign(reflect.ValueOf(message).Elem(), name, text)
		}
		if err != nil {
			return errors.New("cannot read " + strconv.Quote(name) + ": " + err.Error())
		}
		line = strings.TrimPrefix(rest[len(quoted):], " ")
	}
	return nil
}

// assign sets the leaf that name leads to from v.
func assign(v reflect.Value, name, text string) error {
	step, rest, _ := strings.Cut(name, ".")
	switch {
	case v.Kind() == reflect.Struct:
		if field, known := v.Type().FieldByName(step); known && field.Tag.Get("job") != "-" {
			return assign(v.FieldByIndex(field.Index), rest, text)
		}
		return nil
	case v.Kind() == reflect.Slice:
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 || i > v.Len() {
			return errors.New("the elements are out of order")
		}
		if i == v.Len() {
			v.Grow(1)
			v.SetLen(i + 1)
		}
		return assign(v.Index(i), rest, text)
	case v.Kind() == reflect.String:
		v.SetString(text)
		return nil
	case v.Kind() == reflect.Bool:
		value, err := strconv.ParseBool(text)
		v.SetBool(value)
		return err
	case v.CanInt():
		value, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(value)
		return err
	}
	value, err := strconv.ParseUint(text, 10, v.Type().Bits())
	v.SetUint(value)
	return err
}
