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
//
// # Implementation
//
// A finder (find.go) lists the sites of a file on its typed syntax. An editor (editor.go) changes a copy of
// that syntax which keeps its comments, and print.go prints it. Each construct has a file with both its find
// and its edit, which opens with the code before and after. The analyses are the packages under internal:
// typed has the questions that all of them ask, library the recorded functions, liveness the variables that a site
// may show, loops the checkpoints, confine the channels that stay in the package, and linemap the line directives.
package rewrite
