package generate

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/generate/tree"
	"github.com/ddgen/ddgen/internal/run/launch"
)

// CheckCommitted returns an error that names the files which the plan overwrites and git could not bring back.
func (p *Plan) CheckCommitted(ctx context.Context, t *tree.Tree) error {
	var names []string
	committed := map[string][]string{}
	for _, change := range p.Sources {
		if change.Old == nil {
			continue
		}
		dir, name := filepath.Split(change.Path)
		if _, ok := committed[dir]; !ok {
			committed[dir] = committedIn(ctx, dir)
		}
		if !slices.Contains(committed[dir], name) {
			names = append(names, t.Show(change.Path))
		}
	}
	if len(names) > 0 {
		return fmt.Errorf("rewriting cannot be undone, and these files have uncommitted changes or are not in git; "+
			"commit them, or add --force:\n  %s", strings.Join(names, "\n  "))
	}
	return nil
}

// committedIn returns the Go files of dir that are as HEAD has them. Outside a repository there are none.
func committedIn(ctx context.Context, dir string) (names []string) {
	git := func(args ...string) ([]string, error) {
		command := exec.CommandContext(ctx, "git", slices.Concat([]string{"--no-optional-locks"}, args, []string{"--", ":(glob)*.go"})...)
		command.Dir = dir
		var output strings.Builder
		command.Stdout = &output
		err := launch.Run(command)
		return strings.Split(output.String(), "\x00"), err
	}
	changed, err := git("diff", "--name-only", "--relative", "--no-renames", "-z", "HEAD")
	if err != nil {
		return nil
	}
	tracked, _ := git("ls-files", "-v", "-z")
	for _, entry := range tracked {
		// Another letter says that git has been told not to look for changes.
		if name, ok := strings.CutPrefix(entry, "H "); ok && !slices.Contains(changed, name) {
			names = append(names, name)
		}
	}
	return names
}
