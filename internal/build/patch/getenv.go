package patch

// Getenv tells the runtime which environment variables the program reads. Package os reports each to this package, for go's test cache.
var Getenv = &Patch{
	Package: "internal/testlog",
	Without: "a divergence cannot name a changed environment variable",
	Apply: func(sources Sources, _ string) (Sources, error) {
		return replaceNamesakes(sources, "log.go", `package testlog

import _ "unsafe"

//go:linkname ddgenCalled ddgen.getenvCalled
var ddgenCalled func(string)

func Getenv(name string) {
	if ddgenCalled != nil {
		ddgenCalled(name)
	}
	plainGetenv(name)
}
`)
	},
}
