package build

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/patch"
)

// patchedFolders returns the folders in which patches overlay files.
func (p *Plan) patchedFolders() (folders []string) {
	for _, importPath := range []string{"net", patch.ReadyReader} {
		if pkg := gotool.Lookup(p.source.Packages, importPath); pkg != nil && p.recordsNet() {
			folders = append(folders, pkg.Dir)
		}
	}
	return folders
}

// patchNet adds to the overlay what makes connections record themselves.
func (p *Plan) patchNet() error {
	if !p.recordsNet() {
		return nil
	}
	net := gotool.Lookup(p.source.Packages, "net")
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
