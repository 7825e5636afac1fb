// Package instrument rewrites the packages of a listing, and caches the result.
package instrument

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/version"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/rewrite"
)

// A Source is a listing made with -export and -compiled, and what is needed to read its files.
type Source struct {
	Go       *gotool.Go
	Overlay  gotool.Overlay
	Packages []*gotool.Package
	Calls    []string // see [rewrite.Options]
}

// A Target is a package to rewrite.
type Target struct {
	*gotool.Package
	Library bool     // see [rewrite.Options]
	Skip    []string // likewise
}

// A Result is one rewritten package.
type Result struct {
	Files    map[string]string // the path of an original to that of its rewritten form
	Skipped  []rewrite.Skipped
	Calls    []string // the patterns that matched
	Literals []string
}

// summaryFile holds a cache entry's Result. The rewritten files lie beside it under their own names.
const summaryFile = "summary.json"

// Identity returns a digest of the running ddgen, which stands for the rewriter's version.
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
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
})

// Rewrite rewrites the given packages of the source, which must compile. The results are in the same order.
func (s *Source) Rewrite(ctx context.Context, c *cache.Cache, chosen []Target) ([]*Result, error) {
	exports := make(map[string]string, len(s.Packages))
	for _, pkg := range s.Packages {
		exports[pkg.ImportPath] = pkg.Export
	}
	results := make([]*Result, len(chosen))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, pkg := range chosen {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			results[i], err = (&unit{Source: s, pkg: pkg, exports: exports}).cached(c)
			return err
		})
	}
	return results, group.Wait()
}

// A unit is a package on its way through the rewriter.
type unit struct {
	*Source
	pkg     Target
	exports map[string]string
	// files are read once, so that an edit during the build cannot part an entry from its key.
	files cache.Files
}

func (u *unit) cached(c *cache.Cache) (*Result, error) {
	key, err := u.read()
	if err != nil {
		return nil, err
	}
	if result, ok := readEntry(c.Path(key)); ok {
		return result, nil
	}
	rewritten, err := u.rewrite()
	if err != nil {
		return nil, err
	}
	u.dropCopies(rewritten)
	result := &Result{Files: map[string]string{}, Skipped: rewritten.Skipped, Calls: rewritten.Calls}
	entry := cache.Files{}
	for _, file := range rewritten.Files {
		// Cover and vet are given the original, so go's cache must notice every change to it.
		entry[filepath.Base(file.Name)] = fmt.Appendf(file.Source, "\n// ddgen: from %x\n", sha256.Sum256(u.files[file.Name]))
		result.Literals = append(result.Literals, file.Literals...)
		result.Files[file.Name] = filepath.Join(c.Path(key), filepath.Base(file.Name))
	}
	entry[summaryFile], err = json.Marshal(result)
	if err != nil {
		return nil, err
	}
	_, err = c.Put(key, entry)
	return result, err
}

// read reads the package's files and returns its key. The build id
// covers the toolchain, the flags and the types of all that the package imports.
func (u *unit) read() (key string, err error) {
	identity, err := Identity()
	if err != nil {
		return "", err
	}
	u.files = cache.Files{}
	for _, name := range u.pkg.Abs(u.pkg.GoFiles, u.pkg.CgoFiles) {
		u.files[name], err = u.Overlay.ReadFile(name)
		if err != nil {
			return "", err
		}
	}
	parts := cache.Files{"ddgen": []byte(identity), "build": []byte(u.pkg.BuildID), "files": []byte(u.files.Key())}
	parts["options"] = fmt.Appendf(nil, "%q %t %q", u.Calls, u.pkg.Library, u.pkg.Skip)
	if u.needsAbsoluteNames() {
		parts["folder"] = []byte(u.pkg.Dir)
	}
	return parts.Key(), nil
}

func (u *unit) readFile(name string) ([]byte, error) {
	if content, ok := u.files[name]; ok {
		return content, nil
	}
	return u.Overlay.ReadFile(name)
}

func readEntry(dir string) (result *Result, ok bool) {
	text, err := os.ReadFile(filepath.Join(dir, summaryFile))
	if err != nil || json.Unmarshal(text, &result) != nil {
		return nil, false
	}
	for original := range result.Files {
		result.Files[original] = filepath.Join(dir, filepath.Base(original)) // the cache may have moved
		if _, err := os.Stat(result.Files[original]); err != nil {
			return nil, false
		}
	}
	return result, true
}

func (u *unit) rewrite() (result *rewrite.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if err != nil {
			err = u.explain(err)
		}
	}()
	loaded, err := u.load()
	if err != nil {
		return nil, err
	}
	result, err = rewrite.Package(loaded, rewrite.Options{
		ReadFile: u.readFile, AbsoluteNames: u.needsAbsoluteNames(), Calls: u.Calls, Final: true, Library: u.pkg.Library, Skip: u.pkg.Skip,
	})
	if err == nil && u.pkg.Standard {
		// A blank import would only keep the order of initialisation, which nothing in the standard library depends on.
		result.Files = slices.DeleteFunc(result.Files, func(f rewrite.File) bool { return f.Sites == 0 })
	}
	return result, err
}

// needsAbsoluteNames reports whether the compiler would look for the files of the user's line directives in ddgen's cache.
func (u *unit) needsAbsoluteNames() bool {
	return version.Compare(u.Go.Language(), "go1.27") >= 0
}
