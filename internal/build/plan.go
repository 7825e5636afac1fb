// Package build compiles a user's program or tests with their concurrency recorded.
//
// [Prepare] lists the build as it is, rewrites the packages in scope, and works out
// an overlay. The methods of the [Plan] then run the go command with that overlay.
// Nothing is written to the user's tree.
//
// The go command calls ddgen back to run tools and tests, so a program that
// uses this package must pass such calls to [ServeTool] and [ServeExec].
package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/instrument"
	"github.com/ddgen/ddgen/internal/build/layout"
	"github.com/ddgen/ddgen/internal/scratch"
)

// Options are ddgen's own settings for a build.
type Options struct {
	Deps  []string // if not nil, the patterns of the only libraries to instrument
	Skip  []string // patterns of packages and files to leave as they are
	Net   NetMode
	Calls []string // patterns of functions whose calls are recorded
	// Stdout and Stderr receive the go command's output, and Stderr ddgen's notes.
	Stdout, Stderr io.Writer
}

// A Plan is a build that is ready to compile. It must be closed.
//
// Where the user's code or flags are at fault, Prepare and the methods
// let the go command say so, and return a [gotool.Failure].
type Plan struct {
	line     *cmdline.Line
	options  Options
	progress *buildProgress // on Stderr
	noted    map[string]bool
	cache    *cache.Cache
	scratch  *scratch.Dir

	source  instrument.Source // the build without ddgen
	goflags []string
	choice  choice
	scope   []instrument.Target // a variant of each package that is rewritten
	wiring  *layout.Wiring
	overlay gotool.Overlay // the wiring's, and the rewritten files

	edgeLacks      string         // see [Plan.whyNoEdge]
	patchedRuntime gotool.Overlay // for the link; see applyPatches

	coverable []string
	literals  map[string][]string // by import path
	fallbacks map[string]fallback // likewise
}

// Prepare instruments the build that line describes.
func Prepare(ctx context.Context, line *cmdline.Line, options Options) (*Plan, error) {
	p := &Plan{line: line, options: options, progress: newProgress(options.Stderr), noted: map[string]bool{}}
	defer p.progress.Hide()
	go instrument.Identity() //nolint:errcheck // This only starts the work; its user gets the error.
	for _, step := range []func(context.Context) error{p.open, p.list, p.findCoverable, p.wireAndCompile, p.rewrite} {
		if err := step(ctx); err != nil {
			p.Close()
			return nil, err
		}
	}
	return p, nil
}

// Close removes the plan's temporary files, and with them the programs that it built.
func (p *Plan) Close() {
	p.progress.finish()
	if p.scratch != nil {
		p.scratch.Remove()
	}
}

// flag returns the value of one of go's flags, wherever it is set.
func (p *Plan) flag(name string) string {
	value, _ := p.line.Flag(name, p.goflags)
	return value
}

func (p *Plan) enabled(name string) bool {
	on, _ := strconv.ParseBool(p.flag(name)) // go reports any other value
	return on
}

// note tells the user something, once.
func (p *Plan) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !p.noted[text] {
		p.noted[text] = true
		fmt.Fprintln(p.progress, "ddgen:", text)
	}
}

func (p *Plan) showStep(step string) { p.progress.showStep(step) }

func (p *Plan) open(ctx context.Context) (err error) {
	for _, name := range p.line.Packages {
		if p.line.Verb == cmdline.Run && strings.Contains(name, "@") && !strings.HasSuffix(name, ".go") &&
			!strings.HasPrefix(name, ".") && !filepath.IsAbs(name) {
			return fmt.Errorf("cannot run a package at a version; in a module, 'go get %s' and run it without the @", name)
		}
	}
	if err := p.findGo(ctx); err != nil {
		return err
	}
	if compiler := p.flag("compiler"); compiler != "" && compiler != "gc" {
		return fmt.Errorf("-compiler=%s: ddgen's runtime needs the gc compiler", compiler)
	}
	p.source.Overlay, err = p.source.Go.ReadOverlay(p.flag("overlay"))
	if err != nil {
		return err
	}
	p.cache, err = cache.Open()
	if err != nil {
		return err
	}
	p.scratch, err = p.cache.Scratch()
	if err == nil {
		p.progress.start(ctx, p.scratch.Path)
	}
	return err
}

func (p *Plan) findGo(ctx context.Context) (err error) {
	p.source.Go, err = gotool.Find(ctx, p.line.Dir)
	if err != nil {
		return err
	}
	p.goflags, err = cmdline.Split(p.source.Go.Env.GOFLAGS)
	if err != nil {
		return fmt.Errorf("GOFLAGS: %w", err)
	}
	if p.enabled("work") {
		p.source.Go.KeepWork()
	}
	return nil
}

func (p *Plan) list(ctx context.Context) (err error) {
	p.showStep("listing the packages")
	p.source.Flags, p.source.Patterns = p.line.LoadFlags(), p.line.Packages
	flags := p.line.LoadFlags()
	if p.line.Verb == cmdline.Test {
		flags = append(flags, "-test")
	}
	complaints := &downloadFilter{to: p.progress}
	p.source.Packages, err = p.source.Go.List(ctx, complaints, flags, p.line.Packages)
	if _, failed := errors.AsType[*gotool.Failure](err); failed {
		return p.failAsGo(ctx, complaints.rest.String())
	} else if err != nil {
		return err
	}
	return p.checkBroken(ctx)
}

// checkBroken has go report the packages that are known not to compile. Only go test goes on, with those that do.
func (p *Plan) checkBroken(ctx context.Context) error {
	if broken := p.firstBroken(); broken != nil && (p.line.Verb != cmdline.Test || len(p.compilingTests()) == 0) {
		return p.failAsGo(ctx, broken.Error.Err)
	}
	return nil
}

// A downloadFilter passes on go's news of downloads and keeps the rest, which a later go command will repeat.
type downloadFilter struct {
	to      io.Writer
	pending []byte
	rest    bytes.Buffer
}

func (f *downloadFilter) Write(text []byte) (int, error) {
	f.pending = append(f.pending, text...)
	whole := bytes.LastIndexByte(f.pending, '\n') + 1
	for line := range bytes.Lines(f.pending[:whole]) {
		if bytes.HasPrefix(line, []byte("go: downloading ")) {
			_, _ = f.to.Write(line)
		} else {
			f.rest.Write(line)
		}
	}
	f.pending = f.pending[whole:]
	return len(text), nil
}

func (p *Plan) firstBroken() *gotool.Package {
	for _, pkg := range p.source.Packages {
		if pkg.Error != nil {
			return pkg
		}
	}
	return nil
}

// wireAndCompile does two things that each wait for a go command, and neither of which needs the other.
func (p *Plan) wireAndCompile(ctx context.Context) error {
	p.showStep("preparing the standard library and cgo")
	var compiled []*gotool.Package
	group, both := errgroup.WithContext(ctx)
	group.Go(func() error { return p.wire(both) })
	group.Go(func() (err error) {
		compiled, err = p.source.Compile(both, p.source.NeedCompiling())
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if errors.Is(p.source.Adopt(compiled), instrument.ErrBroken) {
		return p.dropBroken(ctx)
	}
	return nil
}

func (p *Plan) wire(ctx context.Context) (err error) {
	if err := p.choose(); err != nil {
		return err
	}
	if err := p.checkNet(); err != nil {
		return err
	}
	p.scope = p.chooseScope()
	p.expandPatterns()
	tree := layout.Tree{
		Go: p.source.Go, Overlay: p.source.Overlay, Packages: p.source.Packages,
		Mod: p.flag("mod"), ModFile: p.flag("modfile"), Overlaid: p.patchedFolders(),
	}
	for _, pkg := range p.scope {
		tree.Overlaid = append(tree.Overlaid, pkg.Dir)
	}
	p.wiring, err = layout.Wire(ctx, tree, p.cache)
	if err != nil {
		return err
	}
	return p.excludeRuntimeImports(ctx)
}

func (p *Plan) overlayFile() string { return filepath.Join(p.scratch.Path, "overlay.json") }
