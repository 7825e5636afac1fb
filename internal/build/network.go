package build

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/patch"
)

// transports are instrumented under --net. Their goroutines stand between the program's and its connections,
// so without them no edge would lead from a call to its bytes, and a replay could not repeat their writes.
var transports = []string{"net/http", "net/http/httptest", "net/http/httputil", "net/http/internal/http2", "net/rpc", "golang.org/x/net/http2"}

const grpc = "google.golang.org/grpc"

// isTransport reports whether --net instruments pkg.
func (p *Plan) isTransport(pkg *gotool.Package) bool {
	return p.options.Net && (slices.Contains(transports, pkg.Path()) || strings.HasPrefix(pkg.Path()+"/", grpc+"/"))
}

// excludeNet takes package net out of scope, since a replay skips what it does, and returns its folder.
func (p *Plan) excludeNet() (folders []string) {
	if pkg := gotool.Lookup(p.source.Packages, "net"); pkg != nil && p.options.Net {
		p.scope = slices.DeleteFunc(p.scope, func(pkg *gotool.Package) bool { return pkg.Path() == "net" })
		return []string{pkg.Dir}
	}
	return nil
}

// patchNet adds to the overlay what makes connections record themselves.
func (p *Plan) patchNet() error {
	if !p.options.Net {
		return nil
	}
	net := gotool.Lookup(p.source.Packages, "net")
	if net == nil {
		p.note("--net has nothing to record: this build does not use package net")
		return nil
	}
	if slices.ContainsFunc(strings.Split(p.flag("coverpkg"), ","), func(pattern string) bool { return p.matcher(pattern)(net) }) {
		return errors.New("--net cannot record while package net itself is covered; narrow -coverpkg")
	}
	err := p.patchPackage("net", func(sources patch.Sources) (patch.Sources, error) {
		return patch.Net(sources, p.source.Go.Env.GOOS)
	})
	if err != nil {
		return fmt.Errorf("--net does not fit %s, so a newer ddgen is needed: %w", p.source.Go.Language(), err)
	}
	return p.patchPackage(patch.ReadyReader, func(sources patch.Sources) (patch.Sources, error) { return patch.PlainReads(sources), nil })
}

// patchPackage overlays the files that change returns, if the build has the package.
func (p *Plan) patchPackage(importPath string, change func(patch.Sources) (patch.Sources, error)) (err error) {
	pkg := gotool.Lookup(p.source.Packages, importPath)
	if pkg == nil {
		return nil
	}
	sources := patch.Sources{}
	for _, path := range pkg.Abs(pkg.GoFiles) {
		sources[path], err = p.overlay.ReadFile(path)
		if err != nil {
			return err
		}
	}
	changed, err := change(sources)
	if err != nil {
		return err
	}
	return p.cache.AddOverlay(p.overlay, changed)
}
