// Package gotool runs the user's go command.
package gotool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"go/token"
	"go/version"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/scratch"
)

// oldest is the first Go that compiles ddgen's runtime.
const oldest = "go1.26"

// A Go is a go command with the folder and environment to run it in.
type Go struct {
	Path    string
	Dir     string   // spelled as go spells it, which overlays depend on
	Environ []string // later entries win
	Env     Env
}

// Env is part of what go env prints.
type Env struct {
	GOARCH, GOEXE, GOFLAGS, GOHOSTARCH, GOHOSTOS, GOMOD, GOMODCACHE, GOOS, GOPATH, GOROOT, GOTMPDIR, GOVERSION, GOWORK string

	CGOEnabled string `json:"CGO_ENABLED"`
}

// A Failure is a go command that has failed and said why.
type Failure struct{ Status int }

func (f *Failure) Error() string { return fmt.Sprintf("go: exit status %d", f.Status) }

// Find returns the go command that serves dir, the value of -C.
// If go cannot start there, its message goes to stderr and the error is a [Failure].
func Find(ctx context.Context, dir string) (*Go, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return nil, fmt.Errorf("cannot find the go command, which ddgen builds with: %w", err)
	}
	g := &Go{Path: path, Environ: os.Environ()}
	g.Dir, err = workingDir(dir)
	if err != nil {
		return nil, err
	}
	output, err := g.Output(ctx, os.Stderr, "env", "-json", "GOARCH", "GOEXE", "GOFLAGS", "GOHOSTARCH", "GOHOSTOS",
		"GOMOD", "GOMODCACHE", "GOOS", "GOPATH", "GOROOT", "GOTMPDIR", "GOVERSION", "GOWORK", "CGO_ENABLED")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(output, &g.Env); err != nil {
		return nil, fmt.Errorf("cannot read the output of go env: %w", err)
	}
	if version.Compare(g.Language(), oldest) < 0 {
		return nil, fmt.Errorf("the go command is %s, and ddgen's runtime needs %s or later; "+
			"install a newer Go or set GOTOOLCHAIN (the module's go line can stay)",
			strings.TrimSpace(g.Env.GOVERSION+" at "+path), oldest)
	}
	g.moveWork()
	return g, nil
}

// WorkVariable names the folder in which the go command makes its work folder.
// [Find] changes it, so a program that go starts must be given the user's value back.
const WorkVariable = "GOTMPDIR"

// moveWork puts go's work folder inside one that a later command removes, since a go that is killed leaves it behind.
func (g *Go) moveWork() {
	// If there is no such folder to be had, go says why in its own words.
	if dir, err := scratch.UntilFinish(g.Abs(cmp.Or(g.Env.GOTMPDIR, os.TempDir())), "go"); err == nil {
		g.Environ = append(g.Environ, WorkVariable+"="+dir)
	}
}

// KeepWork leaves go's work folder where the user expects it, as -work needs.
func (g *Go) KeepWork() { g.Environ = append(g.Environ, WorkVariable+"="+g.Env.GOTMPDIR) }

// workingDir returns what os.Getwd would after a change to dir.
func workingDir(dir string) (string, error) {
	here, err := os.Getwd()
	if err != nil || dir == "" {
		return here, err
	}
	physical, err := filepath.EvalSymlinks(here)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(dir) {
		dir = physical + string(filepath.Separator) + dir
	}
	there, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", fmt.Errorf("-C: %w", err)
	}
	if there == physical {
		return here, nil
	}
	return there, nil
}

var language = regexp.MustCompile(`go1\.\d+`)

// Language returns the toolchain's language version, such as go1.26.
func (g *Go) Language() string { return language.FindString(g.Env.GOVERSION) }

// Abs resolves a path as the go command would.
func (g *Go) Abs(path string) string { return Resolve(g.Dir, path) }

// Resolve returns the absolute form of a path that is written in dir.
func Resolve(dir, written string) string {
	if filepath.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(dir, written)
}

// Show returns a position as go's messages spell it: relative to the go command's folder, if it lies within.
func (g *Go) Show(position token.Position) token.Position {
	if Within(g.Dir, position.Filename) {
		position.Filename, _ = filepath.Rel(g.Dir, position.Filename) // Within has had the same result
	}
	return position
}

// OwnLanguage is the newest language version that this ddgen can read.
var OwnLanguage = build.Default.ReleaseTags[len(build.Default.ReleaseTags)-1]

// Outdated returns an error if g knows a newer language than this ddgen can read.
func (g *Go) Outdated() error {
	if version.Compare(g.Language(), OwnLanguage) <= 0 {
		return nil
	}
	return fmt.Errorf("this ddgen was built with %s, which is older than the %s that the source is for; install ddgen again with GOTOOLCHAIN=%[2]s",
		runtime.Version(), g.Env.GOVERSION)
}

// Command prepares a go command, which ends with its children when ctx does.
func (g *Go) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, g.Path, args...)
	command.Dir = g.Dir
	command.Env = append(slices.Clip(g.Environ), "PWD="+g.Dir)
	command.Cancel = func() error { return launch.EndTree(command.Process) }
	command.WaitDelay = 2 * time.Second
	return command
}

// Output runs a go command as [Run] does, and returns its standard output.
func (g *Go) Output(ctx context.Context, stderr io.Writer, args ...string) ([]byte, error) {
	var output bytes.Buffer
	command := g.Command(ctx, args...)
	command.Stdout, command.Stderr = &output, stderr
	err := Run(ctx, command)
	return output.Bytes(), err
}

// Run runs a [Go.Command]. The error is a [Failure] if go exits with a status, and ctx's cause if ctx ends.
func Run(ctx context.Context, command *exec.Cmd) error {
	err := launch.Run(command)
	var exit *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, &exit) && exit.Exited():
		return &Failure{Status: exit.ExitCode()}
	case exit != nil && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGINT: // Ctrl-C reached go first
		return launch.Interrupted{Signal: syscall.SIGINT}
	case err != nil:
		return fmt.Errorf("go %s: %w", command.Args[1], err)
	}
	return nil
}

// Within reports whether path is dir or lies beneath it.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && dir != "" && filepath.IsLocal(relative)
}
