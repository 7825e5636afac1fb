package instrument

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/rewrite"
)

// A unit's entry in the cache has these, and the rewritten files under their own names.
const (
	summaryFile = "summary.json" // the Result
	typesFile   = "types"        // the export data
)

// key digests all that the unit's entry depends on. That is nothing of the project
// or of go's flags but the files that they select, so other builds find the entry too.
func (u *unit) key() (string, error) {
	identity, err := Identity()
	if err != nil {
		return "", err
	}
	pkg, env := u.pkg, u.Go.Env
	parts := cache.Files{
		"ddgen":   fmt.Appendln(nil, identity, env.GOVERSION, env.GOARCH),
		"package": fmt.Appendln(nil, pkg.Path(), u.language()),
		"options": fmt.Appendf(nil, "%t %t %q %q", u.rewritten, pkg.Library, pkg.Skip, pkg.Calls),
	}
	if len(pkg.CgoFiles) > 0 {
		parts["cgo"] = []byte(pkg.BuildID) // which covers the headers and the C compiler
	}
	for id, imported := range u.imports {
		parts["import "+gotool.PathOf(id)] = []byte(imported.result.Types)
	}
	u.files = cache.Files{}
	for _, name := range pkg.Abs(pkg.GoFiles, pkg.CgoFiles) {
		parts[name], err = u.version(name)
		if err != nil {
			return "", err
		}
	}
	return parts.Key(), nil
}

// version returns what tells one content of a file from another. A build has thousands of files in GOROOT
// and the module cache, which are not for editing, so their sizes and times stand for them.
func (u *unit) version(name string) (_ []byte, err error) {
	_, overlaid := u.Overlay[name]
	if overlaid || !u.pkg.Standard && !gotool.Within(u.Go.Env.GOMODCACHE, name) {
		u.files[name], err = u.Overlay.ReadFile(name)
		return u.files[name], err
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	return fmt.Appendln(nil, info.Size(), info.ModTime().UnixNano()), nil
}

// readFiles reads those of the package's files that its key did not need.
func (u *unit) readFiles() (err error) {
	for _, name := range u.pkg.Abs(u.pkg.GoFiles, u.pkg.CgoFiles, u.pkg.CompiledGoFiles) {
		u.files[name], err = u.readFile(name)
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *unit) readFile(name string) ([]byte, error) {
	if content, ok := u.files[name]; ok {
		return content, nil
	}
	return u.Overlay.ReadFile(name)
}

// readEntry completes the unit from the cache, if that has all of its entry.
func (u *unit) readEntry(c *cache.Cache, key string) bool {
	dir := c.Path(key)
	var result *Result
	text, err := os.ReadFile(filepath.Join(dir, summaryFile))
	if err != nil || json.Unmarshal(text, &result) != nil || !exists(filepath.Join(dir, typesFile)) {
		return false
	}
	for original := range result.Files {
		result.Files[original] = filepath.Join(dir, filepath.Base(original)) // the cache may have moved
		if !exists(result.Files[original]) {
			return false
		}
	}
	u.result, u.exportFile = result, filepath.Join(dir, typesFile)
	return true
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// writeEntry completes the unit, and keeps it in the cache.
func (u *unit) writeEntry(c *cache.Cache, key string, exportData []byte, output *rewrite.Result, failure string) (err error) {
	u.dropCopies(output)
	dir, entry := c.Path(key), cache.Files{typesFile: exportData}
	result := &Result{Key: key, Files: map[string]string{}, Skipped: output.Skipped, Calls: output.Calls, Failure: failure, Types: entry.Key()}
	for _, file := range output.Files {
		// Cover and vet are given the original, so go's cache must notice every change to it.
		entry[filepath.Base(file.Name)] = fmt.Appendf(file.Source, "\n// ddgen: from %x\n", sha256.Sum256(u.files[file.Name]))
		result.Literals = append(result.Literals, file.Literals...)
		result.Files[file.Name] = filepath.Join(dir, filepath.Base(file.Name))
	}
	entry[summaryFile], err = json.Marshal(result)
	if err != nil {
		return err
	}
	if _, err := c.Put(key, entry); err != nil {
		return err
	}
	u.result, u.exportFile = result, filepath.Join(dir, typesFile)
	return nil
}
