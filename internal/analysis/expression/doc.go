// Package expression is the language in which users write conditions: Go's expressions, with
// Go's meaning, and a few forms for lists that Go lacks. docs/expressions.md describes it.
//
//	root, err := expression.Parse(`n/2 == 3 && all(items, .size > 0)`)
//	result, err := scope.Evaluate(root)
//
// A caller that gives names and quantifiers a meaning of its own walks the tree itself, and
// leaves each operation to [Apply]. [Decode] makes a value of one that the program wrote.
//
// The types of variables are known only once their values are, so operands are checked as they are met.
package expression
