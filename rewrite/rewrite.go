package rewrite

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// LoadMode is what [Package] needs of the packages that it is given.
const LoadMode = packages.LoadSyntax | packages.NeedModule

// Options steer [Package]. The zero value is ready to use.
type Options struct {
	// Runtime is the import path of package rt. The default is ddgen's own.
	// The runtime's other packages lie beside it, and are never rewritten.
	Runtime string
	// ReadFile returns a file's original source. The default is [os.ReadFile].
	ReadFile func(name string) ([]byte, error)
	// Renamed says that the output will be compiled under another file name,
	// beside the original. Its line directives then spell out the original's
	// base name. Leave it unset for output that replaces or overlays the original.
	Renamed bool
	// AbsoluteNames puts the original's folder before relative file names in the
	// user's own line directives. From Go 1.27 on the compiler does that with the
	// folder of the file that it reads, so set it for overlays of such builds.
	// The output of files with such directives then depends on where they are.
	AbsoluteNames bool
	// Calls are patterns of the functions whose calls are recorded. Each is matched against
	// Function, Type.Method and Method, and if it has a dot, against the first two after
	// the package's name or import path. A * stands for any text.
	Calls []string
	// Final says that the output will be compiled with just the files of the package that were
	// loaded, as they are now. Waits on channels that cannot leave the package are then cheaper.
	// And since nobody will read it, each added statement gets a line directive, which debuggers need,
	// and no time goes into layout.
	Final bool
	// Library says that the package is not the user's. Its events are then shown at the user's calls,
	// and it shows no variables, takes no checkpoints and has no marks.
	Library bool
	// Skip has the base names of files to leave as they are.
	Skip []string
}

// A Result is a rewritten package.
type Result struct {
	Files   []File    // only those that changed, sorted by name
	Skipped []Skipped // in source order
	Calls   []string  // those of [Options.Calls] that matched a function
}

// A File is the rewritten source of one file.
type File struct {
	Name   string // of the original, as in [packages.Package.GoFiles]
	Source []byte
	Sites  int
	// Literals is for the ddgen command: rows of the table by which a stack trace gives function literals their original names.
	Literals []string
}

// Skipped is an operation that was left as it is, and so runs unrecorded,
// or a //ddgen: comment that had no effect.
type Skipped struct {
	Position token.Position
	Reason   string
	// WholeFile says that nothing in the file is recorded.
	WholeFile bool
}

const unprintable = "cannot record anything in this file: it does not survive formatting; change what gofmt breaks in it, or else report a bug in ddgen"

// Package rewrites pkg, which must have been loaded with [LoadMode] and have no errors.
func Package(pkg *packages.Package, options Options) (*Result, error) {
	options.Runtime = cmp.Or(options.Runtime, typed.DefaultRuntime)
	if options.ReadFile == nil {
		options.ReadFile = os.ReadFile
	}
	if len(pkg.Errors) > 0 {
		return nil, fmt.Errorf("cannot rewrite %s: %w", pkg.PkgPath, pkg.Errors[0])
	}
	if pkg.Types == nil || pkg.TypesInfo == nil || pkg.Fset == nil {
		return nil, fmt.Errorf("cannot rewrite %s: load it with rewrite.LoadMode", pkg.ID)
	}
	result := &Result{}
	if pkg.Types == types.Unsafe || typed.PartOfRuntime(pkg.PkgPath, options.Runtime) {
		return result, nil
	}
	checked, err := typed.New(pkg.Fset, pkg.Types, pkg.TypesInfo, pkg.TypesSizes, pkg.Syntax, options.ReadFile)
	if err != nil {
		return nil, err
	}
	checked.Files = slices.DeleteFunc(checked.Files, func(f *typed.File) bool { return !slices.Contains(pkg.GoFiles, f.Name) })
	for _, name := range pkg.GoFiles {
		i := slices.IndexFunc(checked.Files, func(f *typed.File) bool { return f.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("cannot rewrite %s: %s was not loaded with its syntax", pkg.PkgPath, name)
		}
		if f := checked.Files[i]; f.GoVersion == "" && pkg.Module != nil && pkg.Module.GoVersion == "" {
			f.GoVersion = "go1.16" // what the go command assumes
		}
	}
	source := newSource(checked)
	source.library = options.Library
	for _, f := range source.files {
		f.ignored = slices.Contains(options.Skip, filepath.Base(f.Name))
	}
	source.calls, err = compileCalls(options.Calls)
	if err != nil {
		return nil, err
	}
	problems := source.findSites()
	result.Calls = source.calls.matched

	if options.Final {
		source.confine()
	}
	blankImporters := source.blankImporters(options.Runtime)
	for _, f := range source.files {
		if len(f.sites) == 0 && !blankImporters[f] {
			continue
		}
		text, err := options.ReadFile(f.Name)
		if err != nil {
			return nil, fmt.Errorf("cannot rewrite %s: %w", pkg.PkgPath, err)
		}
		if len(text) != f.Tokens.Size() {
			return nil, changedError(f)
		}
		output, err := source.print(f, text, options)
		if errors.As(err, new(printError)) {
			if options.Final { // the proof has counted on this file's sites
				options.Final = false
				return Package(pkg, options)
			}
			problems, f.sites, f.literals = append(problems, problem{f.sites[0].pos, unprintable}), nil, nil
			if source.importsRuntime(f, options.Runtime) {
				continue
			}
			output, err = source.print(f, text, options)
		}
		if err != nil {
			return nil, err
		}
		result.Files = append(result.Files, File{Name: f.Name, Source: output, Sites: len(f.sites), Literals: f.literals})
	}
	slices.SortStableFunc(problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(pkg.Fset.File(a.pos).Name(), pkg.Fset.File(b.pos).Name()), cmp.Compare(a.pos, b.pos))
	})
	for _, p := range problems {
		result.Skipped = append(result.Skipped, Skipped{pkg.Fset.Position(p.pos), p.reason, p.reason == unprintable})
	}
	return result, nil
}

func changedError(f *file) error {
	return fmt.Errorf("%s changed after it was loaded; try again", f.Name)
}
