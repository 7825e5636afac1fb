// Package expression parses the language in which users write conditions: Go's expressions, with
// Go's meaning, and a few forms for lists that Go lacks. docs/expressions.md describes it.
//
// Package eval has the tree and says what it means. An expression is evaluated in one of two places:
//
//	root, err := expression.Parse(`n/2 == 3 && all(items, .size > 0)`) // in the tool, with [Decode] and [Apply]
//	root, err := expression.ParseForProcess(`&Job{ID: n + 1}`)         // in a halted process, by package inspect
package expression
