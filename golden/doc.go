// Package golden tests the rewriter against the cases in testdata.
//
// A case is a txtar archive of a small module. Its files under want/ hold what
// is expected: each rewritten file, the diagnostics, and what the program
// prints. The program must print that both natively and instrumented.
//
// A case needs a go.mod only to choose an older language version. A file whose
// name starts with "crlf" is given a byte order mark and CRLF line ends, and
// loses its final newline. The cases cgo and go1.N are left out where the
// toolchain cannot build them.
//
// To refresh every want/ file:
//
//	go test ./golden -update
package golden
