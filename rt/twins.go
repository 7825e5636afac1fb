package rt

import (
	"io/fs"
	"runtime"

	"github.com/ddgen/ddgen/internal/base/twincheck"
)

// Twins describes a package that has twins, as 'ddgen gen' left it.
type Twins = twincheck.Package

// CheckTwins ends the process if the package's twins were not made from sources, which are the Go files
// of its folder as the build found them. It has a result so that it can run as the package's first initialiser.
func CheckTwins(sources fs.FS, p Twins) bool {
	twincheck.Check(sources, p)
	return true
}

// CheckTwinsOnDisk is CheckTwins for a package of that module which cannot embed its sources.
func CheckTwinsOnDisk(module string, p Twins) bool {
	_, file, _, _ := runtime.Caller(1)
	twincheck.CheckOnDisk(file, module, p)
	return true
}
