// Package ddgen holds the sources of the runtime, which the ddgen command
// compiles into the programs that it records. It has no other use.
package ddgen

import "embed"

// Runtime is the runtime's source tree. Its content changes from version to version.
//
//go:embed rt clock logging replay snapshot internal/base internal/runtime
var Runtime embed.FS
