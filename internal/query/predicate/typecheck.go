package predicate

import (
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
)

// This file checks the types of operands that belong to different goroutines. Compiling has tried all
// other operations in every state, but an algorithm may answer without ever working these out.

// maxSamples bounds the values of different types that stand for a term.
const maxSamples = 8

// sample tries each operation in t on a value of each type that its operands have, and notes any fault.
// It returns a value of each type that t has. known has those of the terms that were tried before.
func (b *Bound) sample(t *term, known map[*term][]any) []any {
	if _, seen := known[t]; !seen {
		args := make([][]any, len(t.args))
		for i, arg := range t.args {
			args[i] = b.sample(arg, known)
		}
		known[t] = b.samplesFrom(t, args)
	}
	return known[t]
}

func (b *Bound) samplesFrom(t *term, args [][]any) []any {
	switch {
	case t.form == constant || t.form == local:
		return oneOfEachType(t.values())
	case t.form == fallback:
		return oneOfEachType(slices.Concat(args...))
	case t.form == choice:
		return oneOfEachType(slices.Concat(args[1:]...))
	case t.form == total:
		return []any{0}
	case t.form != applied || t.at.Form != eval.Binary || t.operator == "":
		return nil
	}
	var results []any
	var fault *unknownValue
	for _, left := range args[0] {
		for _, right := range args[1] {
			v := t.function([]any{left, right})
			if d := asUnknown(v); d != nil && d.at != nil {
				fault = d
			} else {
				results = append(results, v)
			}
		}
	}
	if fault != nil && results == nil {
		b.uncertainty = fault
	}
	return oneOfEachType(results)
}

func oneOfEachType(values []any) (samples []any) {
	var names []string
	for _, v := range values {
		if v == nil || missing([]any{v}) != nil || len(names) == maxSamples {
			continue
		}
		if name := eval.TypeName(v); !slices.Contains(names, name) {
			names, samples = append(names, name), append(samples, v)
		}
	}
	return samples
}

// fault returns what has been found wrong with the predicate so far, or nil.
func (b *Bound) fault() error {
	if _, err := b.verdictOf(b.uncertainty); err != nil {
		return err
	}
	_, err := b.verdictOf(b.mismatch())
	return err
}
