// Package rt is what rewritten code calls. Importing it starts a recording.
//
// It is for ddgen's generated code, not for calling by hand. Each function does
// exactly what the operation that it replaces does, and logs an event at the
// [Site] that it is given.
//
// It is the only package that rewritten code imports. Go orders the
// initialisation of packages by their imports, so a second one that only some
// packages needed would reorder them.
package rt

import (
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/process"
)

// Version1 is named by generated code, which so fails to compile against a
// runtime that does not understand it.
const Version1 = true

// True turns a bool back into an untyped one: b == True.
const True = true

// A Site is a constant that describes an operation in the original source.
type Site = site.Text

func init() {
	process.Start()
	installPatchHooks()
}
