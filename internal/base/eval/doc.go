// Package eval is what the expression language means: its syntax tree, its values, and its operators and
// functions. docs/expressions.md describes the language, and package expression parses it.
//
// The tool evaluates expressions over the values that a program has written down, for predicates and models.
// The program evaluates them over its own memory, for the console. So this package is linked into programs,
// and does without regexp and math/big. Package expression adds the two things that need those:
// regular expressions, and exact arithmetic on constants.
//
// Start at [Evaluator.Evaluate], which walks a tree. A caller with a logic of its own walks the tree itself,
// and leaves each operation to [Apply]. The types of variables are known only once their
// values are, so operands are checked as they are met.
package eval
