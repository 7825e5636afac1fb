// Package rewrite makes a Go package report its goroutines, its synchronisation
// and its sources of nondeterminism to ddgen's runtime, without changing what it does.
//
// [Package] returns the rewritten files of a package:
//
//	pkgs, err := packages.Load(&packages.Config{Mode: rewrite.LoadMode}, ".")
//	...
//	result, err := rewrite.Package(pkgs[0], rewrite.Options{})
//
// The output depends only on the sources and the options, so it can be kept
// under golden-file tests. [Analyzer] finds the same sites and edits nothing.
//
// A //ddgen:ignore comment in a function's doc comment leaves that function
// alone. Above the package clause, it leaves the file's operations alone.
// A //ddgen:snapshot comment between statements takes a snapshot there, and
// //ddgen:mark NAME [EXPR…] logs an event with that name and those values.
package rewrite
