// Package ddgen holds the sources of the runtime, which the ddgen command
// compiles into the programs that it records. It has no other use.
package ddgen

import "embed"

// Runtime is the runtime's source tree. Its content changes from version to version.
// It leaves out replay/planner, which only the command uses.
//
//go:embed rt clock logging snapshot internal/base internal/runtime
//go:embed replay/*.go replay/checkpoint replay/search
var Runtime embed.FS
