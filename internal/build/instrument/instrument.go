// Package instrument rewrites the packages of a listing, and caches the result.
//
// The original code is not compiled for its types, which would double a build's work. Each package is checked
// from source against the export data of its imports, which comes from the same check and is cached with it.
// The compiler is asked only for what go/types cannot tell; see [Source.Compile].
package instrument

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/rewrite"
)

// A Source is a listing, and what is needed to read its files and to repeat it.
type Source struct {
	Go              *gotool.Go
	Overlay         gotool.Overlay
	Flags, Patterns []string // of the listing, without -test
	Packages        []*gotool.Package
	// OnRewrite, unless it is nil, is called for each target that the cache does not have, on any goroutine.
	OnRewrite func(Target)
}

// A Target is a package to rewrite.
type Target struct {
	*gotool.Package
	Library bool     // see [rewrite.Options]
	Skip    []string // likewise
	Calls   []string // likewise
}

// A Result is one rewritten package.
type Result struct {
	Key      string            // of its entry in the cache
	Files    map[string]string // the path of an original to that of its rewritten form
	Skipped  []rewrite.Skipped
	Calls    []string // the patterns that matched
	Literals []string
	Failure  string // why the package could not be rewritten, in one line
	Types    string // a digest of its export data
}

// Identity returns a digest of the running ddgen, which stands for the rewriter's version.
// Every build waits for it, so it is two checksums: SHA-256 can take a tenth of a second.
var Identity = sync.OnceValues(func() (string, error) {
	name, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	ieee, castagnoli := crc32.NewIEEE(), crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(io.MultiWriter(ieee, castagnoli), file)
	return fmt.Sprintf("%d-%08x%08x", size, ieee.Sum32(), castagnoli.Sum32()), err
})

// ErrBroken says that the original code does not compile. The packages at fault have been given their Error.
var ErrBroken = errors.New("the original code does not compile")

// Rewrite rewrites the given packages of the source. The results are in the same order.
// It returns as soon as ctx ends, and leaves the packages that are under way to finish unheeded.
func (s *Source) Rewrite(ctx context.Context, c *cache.Cache, chosen []Target) ([]*Result, error) {
	units, byID := s.units(chosen)
	group, working := errgroup.WithContext(ctx)
	processors := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, u := range units {
		group.Go(func() error { return u.run(working, c, processors) })
	}
	finished := make(chan error, 1)
	go func() { finished <- group.Wait() }()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-finished:
		if err != nil {
			return nil, err
		}
	}
	var broken []*gotool.Package
	for _, u := range units {
		if u.broken != nil {
			broken = append(broken, u.broken)
		}
	}
	if err := s.Adopt(broken); err != nil {
		return nil, err
	}
	results := make([]*Result, len(chosen))
	for i, target := range chosen {
		results[i] = byID[target.ImportPath].result
	}
	return results, nil
}

// units returns a unit for each target and for all that those import, dependencies first.
func (s *Source) units(chosen []Target) (units []*unit, byID map[string]*unit) {
	targets, needed := map[string]Target{}, map[string]bool{}
	for _, target := range chosen {
		targets[target.ImportPath], needed[target.ImportPath] = target, true
	}
	for _, pkg := range slices.Backward(s.Packages) {
		for _, id := range pkg.Imports {
			needed[id] = needed[id] || needed[pkg.ImportPath]
		}
	}
	byID = map[string]*unit{}
	for _, pkg := range s.Packages {
		if !needed[pkg.ImportPath] || pkg.ImportPath == "unsafe" {
			continue
		}
		target, rewritten := targets[pkg.ImportPath]
		target.Package = pkg
		u := &unit{Source: s, pkg: target, rewritten: rewritten, imports: map[string]*unit{}, done: make(chan struct{})}
		// A unit waits only for earlier ones, so no listing can make them wait in a circle.
		for _, id := range pkg.Imports {
			if imported := byID[id]; imported != nil {
				u.imports[id] = imported
			}
		}
		units, byID[pkg.ImportPath] = append(units, u), u
	}
	return units, byID
}
