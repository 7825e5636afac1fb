package twin

import (
	"strings"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
)

// InRuntime reports whether an import path names a package of a copy of the runtime.
func InRuntime(importPath string) bool {
	return strings.Contains(importPath+"/", "/"+runtimepath.CopyFolder+"/")
}
