package build

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/instrument"
)

func (p *Plan) covers() bool {
	return slices.ContainsFunc([]string{"covermode", "coverpkg", "coverprofile"}, func(name string) bool {
		_, set := p.line.Flag(name, p.goflags)
		return set
	}) || p.enabled("cover")
}

// findCoverable notes which of the packages that ddgen may add to a build go could cover without ddgen too.
// The others must stay out of the profile. A standard package is covered if it is named or -coverpkg matches it.
func (p *Plan) findCoverable(ctx context.Context) error {
	if !p.covers() {
		return nil
	}
	byPattern, packages := p.flag("coverpkg") != "", p.source.Packages
	if byPattern && slices.ContainsFunc(p.named(), func(pkg *gotool.Package) bool { return pkg.Name == "main" }) {
		// Under -cover, go adds this import to every main package.
		added, err := p.source.Go.List(ctx, p.progress, p.line.LoadFlags(), []string{"runtime/coverage"})
		if err != nil {
			return err
		}
		packages = slices.Concat(packages, added)
	}
	unvisited := map[string]*gotool.Package{}
	for _, pkg := range slices.Backward(packages) {
		unvisited[pkg.ImportPath] = pkg
	}
	var visit func(id string)
	visit = func(id string) {
		pkg := unvisited[id]
		if pkg == nil {
			return
		}
		delete(unvisited, id)
		if bundle.Contains(pkg.Path()) || pkg.Standard && (byPattern || !pkg.DepOnly) {
			p.coverable = append(p.coverable, pkg.Path())
		}
		for _, imported := range pkg.Imports {
			visit(imported)
		}
	}
	for _, pkg := range packages {
		// What only a generated test main imports is never covered.
		if p.line.Verb != cmdline.Test || pkg.ImportPath == "runtime" || !pkg.DepOnly && !pkg.IsTestMain() {
			visit(pkg.ImportPath)
		}
	}
	slices.Sort(p.coverable)
	return nil
}

func (j *toolJob) importedOnlyByDdgen(path string) bool {
	if slices.Contains(j.Coverable, path) {
		return false
	}
	info, err := os.Stat(filepath.Join(j.Go.Env.GOROOT, "src", path))
	return bundle.Contains(path) || err == nil && info.IsDir()
}

// coverVersion prints a version of the tool that covers all that steers [toolCall.cover].
func (c *toolCall) coverVersion() (int, error) {
	identity, identityErr := instrument.Identity()
	job, jobErr := c.job()
	if err := cmp.Or(identityErr, jobErr); err != nil {
		return 0, err
	}
	return c.saltVersion(fmt.Sprint(identity, job.Coverable))
}

// saltVersion prints the tool's version with a digest of what ddgen changes in its work,
// so that go's cache never confuses that with what the tool makes otherwise.
func (c *toolCall) saltVersion(changes string) (int, error) {
	var version bytes.Buffer
	if status, err := c.run(&version); status != 0 || err != nil {
		return status, err
	}
	salt := sha256.Sum256([]byte(changes))
	// Of a development toolchain's line go reads only the end of the build id, so nothing may come between.
	separator := " ddgen="
	if strings.Contains(version.String(), "buildID=") {
		separator = ""
	}
	_, err := fmt.Printf("%s%s%x\n", bytes.TrimSpace(version.Bytes()), separator, salt)
	return 0, err
}
