package instrument

import (
	"bytes"
	"context"
	"fmt"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/rewrite"
)

// A unit is a package on its way through the type checker and the rewriter.
type unit struct {
	*Source
	pkg       Target
	rewritten bool             // otherwise only its types are needed
	imports   map[string]*unit // by ImportPath
	// files are read once, so that an edit during the build cannot part an entry from its key.
	files cache.Files

	// Other units read the rest only after done is closed.
	done       chan struct{}
	result     *Result // nil if the package, or one that it imports, does not compile
	exportFile string
	broken     *gotool.Package // go's listing of the package, if it is the one at fault
}

// run takes the unit from the cache, or else makes it while it holds a place in processors.
func (u *unit) run(ctx context.Context, c *cache.Cache, processors chan struct{}) error {
	defer close(u.done)
	for _, imported := range u.imports {
		<-imported.done
		if imported.result == nil {
			return nil
		}
	}
	processors <- struct{}{}
	defer func() { <-processors }()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	defer func() { u.files = nil }()
	key, err := u.key()
	if err != nil || u.readEntry(c, key) {
		return err
	}
	if u.rewritten && u.OnRewrite != nil {
		u.OnRewrite(u.pkg)
	}
	if err := u.readFiles(); err != nil {
		return err
	}
	loaded, exportData, failure := u.check(u.rewritten)
	if failure != nil {
		// Either the code is wrong, or it is beyond this ddgen. The compiler knows which.
		compiled, err := u.Compile(ctx, []*gotool.Package{u.pkg.Package})
		if err != nil {
			return err
		}
		if compiled[0].Error != nil {
			u.broken = compiled[0]
			return nil
		}
		// Its declarations may yet be readable, and what a newer compiler has written may not be.
		_, exportData, err = u.check(false)
		if err != nil {
			exportData, err = readExportData(compiled[0].Export)
		}
		if err != nil {
			return fmt.Errorf("cannot read the types of %s: %w", u.pkg.Path(), err)
		}
	}
	output := new(rewrite.Result)
	if u.rewritten && failure == nil {
		if internal := usedInternal(loaded); internal != "" {
			return u.writeEntry(c, key, exportData, output, "it uses "+internal+", under which no operation may wait")
		}
		failure = u.rewrite(loaded, output)
	}
	return u.writeEntry(c, key, exportData, output, u.explain(failure))
}

// check returns the package with its types, and its export data.
func (u *unit) check(whole bool) (loaded *packages.Package, exportData []byte, err error) {
	defer recoverInto(&err)
	loaded, err = u.load(whole)
	if err != nil {
		return nil, nil, err
	}
	// With no positions in it, an edit that only moves lines leaves the importers' entries valid.
	var data bytes.Buffer
	err = gcexportdata.Write(&data, nil, loaded.Types)
	return loaded, data.Bytes(), err
}

// rewrite fills in output, unless it fails.
func (u *unit) rewrite(loaded *packages.Package, output *rewrite.Result) (err error) {
	defer recoverInto(&err)
	result, err := rewrite.Package(loaded, rewrite.Options{
		ReadFile: u.readFile, AbsoluteNames: u.needsAbsoluteNames(), Calls: u.pkg.Calls, Final: true, Library: u.pkg.Library, Skip: u.pkg.Skip,
	})
	if err != nil {
		return err
	}
	if u.pkg.Standard {
		// A blank import would only keep the order of initialisation, which nothing in the standard library depends on.
		result.Files = slices.DeleteFunc(result.Files, func(f rewrite.File) bool { return f.Sites == 0 })
	}
	*output = *result
	return nil
}

func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
}

// explain says in one line why a package could not be rewritten, or returns "" for no error.
func (u *unit) explain(cause error) string {
	if cause == nil {
		return ""
	}
	first, _, _ := strings.Cut(cause.Error(), "\n")
	if err := u.Go.Outdated(); err != nil {
		return fmt.Sprintf("%v (%s)", err, first)
	}
	return fmt.Sprintf("it cannot be rewritten, which is a bug in ddgen (%s)", first)
}

// needsAbsoluteNames reports whether the compiler would look for the files of the user's line directives in ddgen's cache.
func (u *unit) needsAbsoluteNames() bool {
	return version.Compare(u.Go.Language(), "go1.27") >= 0
}
