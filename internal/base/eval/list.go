package eval

import (
	"cmp"
	"reflect"
	"slices"
)

// This file is the functions on lists.

// endOf makes first or last, which are nil for an empty list.
func endOf(index string) function {
	return function{"l", func(args []any) (any, error) { return get([]any{args[0], NewConstant(reflect.Int, index)}) }}
}

func get(args []any) (any, error) {
	item, err := index(args[0], args[1], true)
	if err != nil && isAbsence(err) {
		return nil, nil
	}
	return item, err
}

func take(args []any) any {
	list := args[0].([]any)
	return list[:min(max(args[1].(int), 0), len(list))]
}

func reverse(args []any) any {
	list := append([]any{}, args[0].([]any)...)
	slices.Reverse(list)
	return list
}

func uniq(args []any) any {
	list, seen := []any{}, map[[2]string]bool{}
	for _, item := range args[0].([]any) {
		if key := [2]string{TypeName(Settle(item)), keyText(item)}; !seen[key] {
			seen[key], list = true, append(list, item)
		}
	}
	return list
}

func concat(args []any) any {
	list := []any{}
	for _, arg := range args {
		list = append(list, arg.([]any)...)
	}
	return list
}

func flatten(items []any) []any {
	flat := []any{}
	for _, item := range items {
		if inner, ok := Plain(item).([]any); ok {
			flat = append(flat, flatten(inner)...)
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}

func sorted(args []any) (any, error) {
	operator := map[string]string{"asc": "<", "desc": ">"}[optional(args, 1, "asc")]
	if operator == "" {
		return nil, invalid(`expected "asc" or "desc" for the order`)
	}
	list := append([]any{}, args[0].([]any)...)
	var fault error
	slices.SortStableFunc(list, func(a, b any) int {
		less, err := binary(operator, a, b)
		fault = cmp.Or(fault, err)
		if less == true {
			return -1
		}
		return 0
	})
	return list, fault
}

// extreme is Go's min or max, which here also takes lists. Of no values it is nil.
func extreme(name string, args []any) (result any, err error) {
	items := flatten(args)
	for i := 0; i < len(items) && err == nil; i++ {
		if i == 0 {
			result = items[0]
		}
		result, err = binary(name, result, items[i])
	}
	return result, err
}

func floats(name string, args []any) (numbers []float64, err error) {
	for _, item := range flatten(args) {
		f, ok := Float64(item)
		if !ok {
			return nil, inapplicable(name, Plain(item))
		}
		numbers = append(numbers, f)
	}
	return numbers, nil
}

func mean(args []any) (any, error) {
	numbers, err := floats("mean", args)
	total := 0.0
	for _, f := range numbers {
		total += f
	}
	return total / float64(max(len(numbers), 1)), err
}

func median(args []any) (any, error) {
	numbers, err := floats("median", args)
	if len(numbers) == 0 {
		return 0.0, err
	}
	slices.Sort(numbers)
	return (numbers[(len(numbers)-1)/2] + numbers[len(numbers)/2]) / 2, nil
}
