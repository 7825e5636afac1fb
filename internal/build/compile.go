package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/run/launch"
)

// overridden are the flags that ddgen gives a value of its own, which takes in the user's.
var overridden = []string{"overlay", "mod", "toolexec", "exec"}

// instrumented prepares a go command that sees the rewritten code. The arguments must lack the overridden flags.
func (p *Plan) instrumented(ctx context.Context, verb cmdline.Verb, args ...string) (*exec.Cmd, error) {
	toolexec, err := p.toolexec()
	if err != nil {
		return nil, err
	}
	return p.wiring.Go.Command(ctx, slices.Concat(
		[]string{string(verb), "-overlay=" + p.overlayFile(), "-toolexec=" + toolexec}, p.wiring.Flags, args)...), nil
}

// Build carries out a build line.
func (p *Plan) Build(ctx context.Context) error {
	return p.compile(ctx, p.line.Words(overridden...))
}

func (p *Plan) compile(ctx context.Context, args []string) error {
	command, err := p.instrumented(ctx, cmdline.Build, args...)
	if err != nil {
		return err
	}
	p.showStep("compiling the rewritten code")
	defer p.progress.finish()
	command.Stdout, command.Stderr = p.options.Stdout, p.progress
	return p.blame(ctx, gotool.Run(ctx, command))
}

// Program builds the program of a run line. It is nil under -n, which builds nothing.
func (p *Plan) Program(ctx context.Context) (*launch.Program, error) {
	pkg, err := p.mainPackage()
	if err != nil {
		return nil, err
	}
	program := &launch.Program{
		Package: pkg.ImportPath,
		Path:    filepath.Join(p.scratch.Path, "exe", programName(pkg, p.line.Packages)+p.source.Go.Env.GOEXE),
		Args:    p.line.Args,
		Dir:     p.source.Go.Dir,
		Env:     p.runEnvironment(),
	}
	program.Exec, err = p.execCommand()
	if err != nil {
		return nil, err
	}
	args := []string{"-o", program.Path}
	if value := p.flag("buildvcs"); value == "" || value == "auto" { // go run stamps only on request
		args = append(args, "-buildvcs=false")
	}
	key := cache.Files{"program": []byte(pkg.Dir + "\n" + program.Package + "\n" + strings.Join(p.line.BuildFlags(), "\n"))}.Key()
	if !p.enabled("n") {
		p.cache.Lend(key, program.Path)
	}
	if err := p.compile(ctx, append(args, p.line.Words(overridden...)...)); err != nil || p.enabled("n") {
		return nil, err
	}
	p.cache.Keep(key, program.Path)
	return program, nil
}

func (p *Plan) mainPackage() (*gotool.Package, error) {
	named := p.named()
	mains := slices.DeleteFunc(slices.Clone(named), func(pkg *gotool.Package) bool { return pkg.Name != "main" })
	switch pattern := p.line.Packages[0]; {
	case len(mains) > 1:
		return nil, fmt.Errorf("%s matches several programs: %s", pattern, some(importPaths(mains)))
	case len(mains) == 0:
		return nil, fmt.Errorf("%s is not a main package", pattern)
	case len(named) > 1: // go run leaves out the libraries that a wildcard matches
		p.line = p.line.WithPackages(importPaths(mains))
	}
	return mains[0], nil
}

// programName returns the name that go run gives the binary.
func programName(pkg *gotool.Package, written []string) string {
	if pkg.ImportPath == gotool.LooseFiles {
		return strings.TrimSuffix(filepath.Base(written[0]), ".go")
	}
	if prefix, major, ok := module.SplitPathVersion(pkg.ImportPath); ok && pkg.Module != nil && strings.HasPrefix(major, "/") {
		return path.Base(prefix)
	}
	return path.Base(pkg.ImportPath)
}

// runEnvironment is the user's, with the toolchain first on PATH as under go run.
func (p *Plan) runEnvironment() []string {
	searchPath := filepath.Join(p.source.Go.Env.GOROOT, "bin")
	if rest := os.Getenv("PATH"); rest != "" {
		searchPath += string(os.PathListSeparator) + rest
	}
	return append(os.Environ(), "PATH="+searchPath)
}

// execCommand returns what go would start a binary with: -exec, or for another platform go_GOOS_GOARCH_exec.
func (p *Plan) execCommand() ([]string, error) {
	words, err := cmdline.Split(p.flag("exec"))
	if err != nil {
		return nil, fmt.Errorf("-exec: %w", err)
	}
	env := p.source.Go.Env
	if len(words) == 0 && (env.GOOS != env.GOHOSTOS || env.GOARCH != env.GOHOSTARCH) {
		if found, err := exec.LookPath(fmt.Sprintf("go_%s_%s_exec", env.GOOS, env.GOARCH)); err == nil {
			words = []string{found}
		}
	}
	return words, nil
}

// failAsGo has the go command report, in its own words, what made the listing fail.
func (p *Plan) failAsGo(ctx context.Context, complaint string) error {
	args := slices.Concat([]string{"build", "-o", os.DevNull}, p.line.BuildFlags(), p.line.Packages)
	if p.line.Verb == cmdline.Test {
		refuse, err := p.execHook(execJob{})
		if err != nil {
			return err
		}
		args = append([]string{"test", refuse}, p.line.Words("exec", "o", "c")...)
	}
	command := p.source.Go.Command(ctx, args...)
	p.progress.finish()
	command.Stdout, command.Stderr = p.options.Stdout, p.options.Stderr
	return cmp.Or(gotool.Run(ctx, command),
		fmt.Errorf("go list rejects what go %s accepts: %s", args[0], strings.TrimSpace(complaint)))
}

// errOwnFault follows the go command's message when the rewritten code is what fails, and [toolCall.compile] cannot fall back.
var errOwnFault = errors.New("the original code builds and the rewritten code does not, which is a bug in ddgen; " +
	"until it is fixed, --skip leaves a package or file as it is")

// blame turns a failure into errOwnFault if the code builds without ddgen and not with it.
// Other failures, such as a link error or an unwritable -o, are the user's to read.
func (p *Plan) blame(ctx context.Context, err error) error {
	if _, failed := errors.AsType[*gotool.Failure](err); !failed {
		return err
	}
	verb, flags, packages := cmdline.Build, []string{"-o", os.DevNull}, p.line.Packages
	if p.line.Verb == cmdline.Test {
		verb, flags = cmdline.Test, append(flags, "-c", "-vet=off")
		if p.firstBroken() != nil {
			packages = importPaths(p.compilingTests())
		}
	}
	if p.covers() {
		flags = append(flags, "-cover")
	}
	rewritten, hookErr := p.instrumented(ctx, verb, slices.Concat(flags, p.line.BuildFlags(overridden...), packages)...)
	if hookErr != nil || gotool.Run(ctx, rewritten) == nil {
		return err
	}
	original := p.source.Go.Command(ctx, slices.Concat([]string{string(verb)}, flags, p.line.BuildFlags(), packages)...)
	if gotool.Run(ctx, original) == nil {
		return errOwnFault
	}
	return err
}
