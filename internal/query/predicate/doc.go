// Package predicate is the language of conditions on a program's global state. docs/find.md describes it.
//
//	p, err := predicate.Parse(`count(worker, .within("write")) > 1`)
//	answer, err := p.Holds(state)              // one state that the caller describes
//	bound, err := p.Bind(run, predicate.Options{})
//	answer, err := bound.Possibly()            // the first cut of a run in which it holds
//
// Package expression parses it, and package eval has the operators and the functions on values.
//
// A predicate is first compiled (compile.go): quantifiers are spelled out for the goroutines that there are,
// and each part that depends on one goroutine is worked out for all of that one's states. What
// is left combines several goroutines, and its shape decides which algorithm of package lattice is used.
package predicate
