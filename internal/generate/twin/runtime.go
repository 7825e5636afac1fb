package twin

import "strings"

// RuntimeFolder is the name of the folder that holds a copy of the runtime in a user's
// module. The underscore keeps it out of ./..., and so out of their tests and vet.
const RuntimeFolder = "_ddgen"

// InRuntime reports whether an import path names a package of a copy of the runtime.
func InRuntime(importPath string) bool {
	return strings.Contains(importPath+"/", "/"+RuntimeFolder+"/")
}
