package rewrite

import (
	"errors"
	"go/token"

	"golang.org/x/tools/go/packages"
)

// LoadMode is what [Package] needs of the packages that it is given.
const LoadMode = packages.LoadSyntax | packages.NeedModule

// Options steer [Package]. The zero value is ready to use.
type Options struct {
	// Runtime is the import path of package rt. The default is ddgen's own.
	Runtime string
	// ReadFile returns a file's original source. The default is [os.ReadFile].
	ReadFile func(name string) ([]byte, error)
}

// A Result is a rewritten package.
type Result struct {
	Files   []File    // only those that changed, sorted by name
	Skipped []Skipped // in source order
}

// A File is the rewritten source of one file.
type File struct {
	Name   string // of the original, as in [packages.Package.GoFiles]
	Source []byte
	Sites  int
}

// Skipped is an operation that was left as it is, and so runs unrecorded.
type Skipped struct {
	Position token.Position
	Reason   string
}

// Package rewrites pkg, which must have been loaded with [LoadMode] and have no errors.
func Package(pkg *packages.Package, options Options) (*Result, error) {
	return nil, errors.ErrUnsupported
}
