package build

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/netpatch"
)

// carriers are instrumented under --net. Their goroutines stand between the program's and its connections,
// so without them no edge would lead from a call to its bytes, and a replay could not repeat their writes.
var carriers = []string{"net/http", "net/http/httptest", "net/http/httputil", "net/http/internal/http2", "net/rpc", "golang.org/x/net/http2"}

const grpc = "google.golang.org/grpc"

// carriesCalls reports whether --net instruments pkg.
func (p *Plan) carriesCalls(pkg *gotool.Package) bool {
	return p.options.Net && (slices.Contains(carriers, pkg.Path()) || strings.HasPrefix(pkg.Path()+"/", grpc+"/"))
}

// spareNet takes package net out of scope, since a replay passes over what it does, and returns its folder.
func (p *Plan) spareNet() (folders []string) {
	if pkg := p.find("net"); pkg != nil && p.options.Net {
		p.scope = slices.DeleteFunc(p.scope, func(pkg *gotool.Package) bool { return pkg.Path() == "net" })
		return []string{pkg.Dir}
	}
	return nil
}

func (p *Plan) find(importPath string) *gotool.Package {
	if i := slices.IndexFunc(p.source.Packages, func(pkg *gotool.Package) bool { return pkg.Path() == importPath }); i >= 0 {
		return p.source.Packages[i]
	}
	return nil
}

// checkNet refuses --net on a system whose connections cannot be recorded.
func (p *Plan) checkNet() error {
	if system := p.source.Go.Env.GOOS; p.options.Net && slices.Contains([]string{"windows", "plan9", "js", "wasip1"}, system) {
		return fmt.Errorf("--net needs a Unix system, and this build is for %s", system)
	}
	return nil
}

// patchNet adds to the overlay what makes connections record themselves.
func (p *Plan) patchNet() error {
	if !p.options.Net {
		return nil
	}
	if p.find("net") == nil {
		p.note("--net has nothing to record: this build does not use package net")
		return nil
	}
	if slices.ContainsFunc(strings.Split(p.flag("coverpkg"), ","), p.matchesNet) {
		return errors.New("--net cannot record while package net itself is covered; narrow -coverpkg")
	}
	err := p.patch("net", func(sources netpatch.Sources) (netpatch.Sources, error) {
		return netpatch.Net(sources, p.source.Go.Env.GOOS)
	})
	if err != nil {
		return fmt.Errorf("--net does not fit %s, so a newer ddgen is needed: %w", p.source.Go.Language(), err)
	}
	return p.patch(netpatch.ReadyReader, func(sources netpatch.Sources) (netpatch.Sources, error) { return netpatch.PlainReads(sources), nil })
}

func (p *Plan) matchesNet(pattern string) bool { return p.matcher(pattern)(p.find("net")) }

// patch overlays the files that change returns, if the build has the package.
func (p *Plan) patch(importPath string, change func(netpatch.Sources) (netpatch.Sources, error)) (err error) {
	pkg := p.find(importPath)
	if pkg == nil {
		return nil
	}
	sources := netpatch.Sources{}
	for _, path := range pkg.Abs(pkg.GoFiles) {
		sources[path], err = p.overlay.ReadFile(path)
		if err != nil {
			return err
		}
	}
	changed, err := change(sources)
	if err != nil || len(changed) == 0 {
		return err
	}
	entry := cache.Files{}
	for path, source := range changed {
		entry[filepath.Base(path)] = source
	}
	dir, err := p.cache.Put(entry.Key(), entry)
	for path := range changed {
		p.overlay[path] = filepath.Join(dir, filepath.Base(path))
	}
	return err
}
