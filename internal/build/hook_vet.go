package build

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/gotool"
)

// vet shows vet the original files in place of the rewritten ones, so that go test
// reports what it would without ddgen. Both have the same API, so the imports' types serve either.
func (c *toolCall) vet() (int, error) {
	if len(c.args) > 0 && strings.HasSuffix(c.args[len(c.args)-1], "vet.cfg") {
		if err := c.restoreOriginals(c.args[len(c.args)-1]); err != nil {
			return 0, err
		}
	}
	return c.run(os.Stdout)
}

// vetConfig is the part of vet's input that changes.
type vetConfig struct {
	ImportPath             string
	GoFiles                []string
	ImportMap, PackageFile map[string]string
}

func (c *toolCall) restoreOriginals(name string) error {
	var config vetConfig
	var whole map[string]any
	job, jobErr := c.job()
	if err := cmp.Or(readJSON(name, &config), readJSON(name, &whole), jobErr); err != nil {
		return err
	}
	pkg := job.target(config.ImportPath)
	if pkg == nil {
		return nil
	}
	isTest := func(name string) bool { return strings.HasSuffix(name, "_test.go") }
	withTests := slices.ContainsFunc(config.GoFiles, isTest)
	config.GoFiles = nil
	for _, name := range pkg.Sources() {
		if withTests || !isTest(name) {
			config.GoFiles = append(config.GoFiles, job.Overlay.Actual(name))
		}
	}
	job.addDroppedImports(pkg.Package, &config)
	whole["GoFiles"], whole["ImportMap"], whole["PackageFile"] = config.GoFiles, config.ImportMap, config.PackageFile
	return writeJSON(name, whole)
}

// addDroppedImports supplies the packages that only the original imports.
func (j *toolJob) addDroppedImports(pkg *gotool.Package, config *vetConfig) {
	written := map[string]string{}
	for text, id := range pkg.ImportMap {
		written[id] = text
	}
	for _, id := range pkg.Imports {
		path := gotool.PathOf(id)
		if config.PackageFile[path] == "" && j.Exports[id] != "" {
			config.ImportMap[cmp.Or(written[id], id)], config.PackageFile[path] = path, j.Exports[id]
		}
	}
}
