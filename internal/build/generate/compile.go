package generate

import (
	"bytes"
	"context"
	"fmt"
	"go/build"
	"go/version"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/scratch"
)

// compile returns the compiler's message if the folders do not compile in the user's own build.
func (j *job) compile(ctx context.Context, folders []*folder) error {
	if len(folders) == 0 {
		return nil
	}
	var flags []string
	if m := j.tree.Modules[0]; m.Invented != nil {
		dir, err := scratch.New("gen")
		if err != nil {
			return err
		}
		defer dir.Remove()
		manifest, overlay := filepath.Join(dir.Path, "manifest"), filepath.Join(dir.Path, "overlay.json")
		if err := os.WriteFile(manifest, m.Invented, 0o600); err != nil {
			return err
		}
		if err := (gotool.Overlay{m.Manifest(): manifest}).Write(overlay); err != nil {
			return err
		}
		flags = []string{"-overlay=" + overlay}
	}
	return Compile(ctx, j.tree.Go, flags, patterns(folders))
}

// Compile returns the go command's message if packages or their tests do not compile.
// A package that has no files in this build is no error.
func Compile(ctx context.Context, g *gotool.Go, flags, patterns []string) error {
	var stderr bytes.Buffer
	listed, err := g.List(ctx, &stderr, slices.Concat(flags, []string{"-export", "-test"}), patterns)
	if ctx.Err() != nil {
		return err
	} else if err != nil {
		return fmt.Errorf("the go command cannot list the code:\n%s", strings.TrimSpace(stderr.String()))
	}
	var messages []string
	reported := map[string]bool{}
	for _, pkg := range listed {
		if pkg.Error == nil || reported[pkg.Path()] || !pkg.DepOnly && strings.HasPrefix(pkg.Error.Err, "build constraints exclude") {
			continue
		}
		reported[pkg.Path()] = true
		message := strings.TrimSpace(pkg.Error.Err)
		if pkg.Error.Pos != "" {
			message = pkg.Error.Pos + ": " + message
		}
		messages = append(messages, message)
	}
	if len(messages) == 0 {
		return nil
	}
	return fmt.Errorf("the code does not compile:\n%s", strings.Join(slices.Compact(messages), "\n"))
}

// Outdated returns an error if g knows a newer language than this ddgen can read.
func Outdated(g *gotool.Go) error {
	if own := build.Default.ReleaseTags; version.Compare(g.Language(), own[len(own)-1]) <= 0 {
		return nil
	}
	return fmt.Errorf("this ddgen was built with %s, which is older than the %s that the source is for; install ddgen again with GOTOOLCHAIN=%[2]s",
		runtime.Version(), g.Env.GOVERSION)
}
