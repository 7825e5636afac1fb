package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/patch"
)

// wantedPatches returns the patches that the options ask for, of the packages that the build has.
func (p *Plan) wantedPatches() (wanted []*patch.Patch) {
	unix, edge := hasUnixSockets(p.source.Go.Env.GOOS), p.recordsEdge()
	type row struct {
		patch  *patch.Patch
		wanted bool
	}
	rows := []row{
		{patch.Runtime, true},
		{patch.IO, p.instruments("io")},
		{patch.Files, edge},
		{patch.OS, unix && p.instruments("os")},
		{patch.Signal, unix && p.instruments("os/signal")},
		{patch.Net, p.recordsNet()},
		{patch.ReadyReader, p.recordsNet()},
		{patch.CryptoRandom, p.recordsKeys()},
		{patch.CryptoCoin, p.recordsKeys()},
		{patch.Syscall, edge},
		{patch.Environment, true},
		{patch.Poll, edge},
		{patch.Fcntl, edge},
	}
	for _, source := range patch.InputSources {
		rows = append(rows, row{source, edge})
	}
	for _, row := range rows {
		if row.wanted && gotool.Lookup(p.source.Packages, row.patch.Package) != nil {
			wanted = append(wanted, row.patch)
		}
	}
	return patch.ByPackage(wanted)
}

// recordsEdge reports whether the build is to record what the program asks of the system.
func (p *Plan) recordsEdge() bool {
	env := p.source.Go.Env
	return env.GOOS == "linux" && (env.GOARCH == "amd64" || env.GOARCH == "arm64") && !p.skipsSystem()
}

func (p *Plan) skipsSystem() bool {
	pkg := gotool.Lookup(p.source.Packages, "syscall")
	return pkg != nil && p.choice.skipped(pkg)
}

// whyNoEdge says why a program that is built for a system with an edge cannot record that, or is "". applied has the patches that it gets.
func (p *Plan) whyNoEdge(applied map[*patch.Patch]gotool.Overlay) string {
	if p.skipsSystem() {
		return "--skip left out package syscall, which records files"
	}
	patches := slices.Collect(maps.Keys(applied))
	for _, needed := range []*patch.Patch{patch.Syscall, patch.Poll, patch.Fcntl, patch.Files} {
		used := gotool.Lookup(p.source.Packages, needed.Package) != nil // or else only ddgen's runtime links it
		if used && !slices.ContainsFunc(patches, func(each *patch.Patch) bool { return each.Package == needed.Package }) {
			return "it was built without the patch of package " + needed.Package
		}
	}
	return ""
}

// recordsKeys reports whether the build records what the crypto packages draw. It does not where a
// replay would use recorded keys on real connections, or where unseen code may draw them in any order.
func (p *Plan) recordsKeys() bool {
	return p.recordsNet() || p.narrowed() == "" && gotool.Lookup(p.source.Packages, "net") == nil
}

// patchedFolders returns the folders in which patches overlay files.
func (p *Plan) patchedFolders() (folders []string) {
	for _, wanted := range p.wantedPatches() {
		if wanted != patch.Runtime {
			folders = append(folders, gotool.Lookup(p.source.Packages, wanted.Package).Dir)
		}
	}
	return folders
}

// applyPatches adds the patches to the overlay, or for package runtime keeps the files for the link.
// One that cannot be had is named in one line, and the build goes on without it.
func (p *Plan) applyPatches(ctx context.Context) error {
	applied := map[*patch.Patch]gotool.Overlay{}
	for _, wanted := range p.wantedPatches() {
		pkg := gotool.Lookup(p.source.Packages, wanted.Package)
		if p.isCovered(pkg) {
			p.notePatch(wanted, errors.New("the package is covered"))
			continue
		}
		sources, err := p.readSources(pkg)
		if err != nil {
			return err
		}
		changed, err := wanted.Apply(sources, p.source.Go.Env.GOOS)
		if err != nil {
			p.notePatch(wanted, err)
			continue
		}
		applied[wanted] = gotool.Overlay{}
		if err := p.cache.AddOverlay(applied[wanted], changed); err != nil {
			return err
		}
	}
	p.patchedRuntime = applied[patch.Runtime]
	delete(applied, patch.Runtime)
	if err := p.dropBrokenPatches(ctx, applied); err != nil {
		return err
	}
	for _, files := range applied {
		maps.Copy(p.overlay, files)
	}
	p.edgeLacks = p.whyNoEdge(applied)
	return nil
}

// notePatch says why a patch is left out.
func (p *Plan) notePatch(left *patch.Patch, why error) {
	version := p.source.Go.Env.GOVERSION
	if module := gotool.Lookup(p.source.Packages, left.Package).Module; module != nil && module.Version != "" {
		version += " with " + module.Path + " " + module.Version
	}
	p.note("%s", left.LeftOut(version, why))
}

// isCovered reports whether go adds counters to pkg. It does that to the original files, whatever the overlay says.
func (p *Plan) isCovered(pkg *gotool.Package) bool {
	if patterns := p.flag("coverpkg"); patterns != "" {
		return p.anyOf("", strings.Split(patterns, ","))(pkg)
	}
	return p.covers() && (p.choice.named[pkg.Path()] || p.isMain(pkg))
}

// readSources returns the files of pkg without its tests, as the rewriter has left them.
func (p *Plan) readSources(pkg *gotool.Package) (sources patch.Sources, err error) {
	sources = patch.Sources{}
	for _, path := range pkg.Abs(pkg.GoFiles) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		sources[path], err = p.overlay.ReadFile(path)
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// dropBrokenPatches takes out of applied the patches with which their packages do not compile.
// The build reuses what this compiles, and the cache remembers that a set of patches was sound.
func (p *Plan) dropBrokenPatches(ctx context.Context, applied map[*patch.Patch]gotool.Overlay) error {
	for len(applied) > 0 {
		overlay, patched, byPackage := maps.Clone(p.overlay), gotool.Overlay{}, map[string]*patch.Patch{}
		for each, files := range applied {
			maps.Copy(patched, files)
			byPackage[each.Package] = each
		}
		env := p.source.Go.Env
		sound := cache.Files{"patches": fmt.Appendln(nil, env.GOVERSION, env.GOOS, env.GOARCH, p.line.LoadFlags(), patched)}
		if _, err := os.Stat(p.cache.Path(sound.Key())); err == nil {
			return nil
		}
		maps.Copy(overlay, patched)
		listed, err := p.compilePackages(ctx, overlay, slices.Sorted(maps.Keys(byPackage)))
		if err != nil {
			return err
		}
		i := slices.IndexFunc(listed, func(pkg *gotool.Package) bool { return pkg.Error != nil })
		if i < 0 {
			_, err := p.cache.Add(sound)
			return err
		}
		broken := byPackage[listed[i].Path()]
		if broken == nil {
			return nil // the build will say what is wrong there
		}
		p.notePatch(broken, compileFailure(listed[i].Error.Err))
		delete(applied, broken)
	}
	return nil
}

// compilePackages compiles some packages of the build under an overlay, and lists them after their dependencies.
func (p *Plan) compilePackages(ctx context.Context, overlay gotool.Overlay, importPaths []string) ([]*gotool.Package, error) {
	p.showStep("compiling the patched packages")
	if err := overlay.Write(p.overlayFile()); err != nil {
		return nil, err
	}
	var complaints bytes.Buffer
	flags := slices.Concat(p.line.LoadFlags(), p.wiring.Flags, []string{"-overlay=" + p.overlayFile(), "-export"})
	listed, err := p.wiring.Go.List(ctx, &complaints, flags, importPaths)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("cannot list the patched packages: %s", strings.TrimSpace(complaints.String()))
	}
	return listed, err
}

// compileFailure returns the first of the compiler's complaints.
func compileFailure(output string) error {
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "# ") {
			return errors.New("it does not compile: " + strings.TrimSpace(line))
		}
	}
	return errors.New("it does not compile")
}
