package generate

import (
	"context"
	"fmt"

	"github.com/ddgen/ddgen/internal/build/generate/tree"
	"github.com/ddgen/ddgen/internal/build/twin"
)

// A Target is what rewritten sources are for.
type Target int

// The targets.
const (
	InPlace Target = iota // they replace the originals
	Preview               // the same, but only shown
	Copy                  // they go into a copy of the tree
)

// Rewrite plans to replace the packages' sources by their rewritten form.
func Rewrite(ctx context.Context, t *tree.Tree, patterns, calls []string, target Target) (*Plan, error) {
	j, err := newJob(t, patterns, calls)
	if err != nil {
		return nil, err
	}
	for _, f := range j.folders {
		if target == InPlace && len(f.twins) > 0 {
			return nil, fmt.Errorf("package %s has twins, which rewriting in place would make stale; run 'ddgen gen --remove' first",
				f.Module.ImportPath(f.Dir))
		}
	}
	if err := j.rewriteAll(ctx, target != Copy); err != nil {
		return nil, err
	}
	for _, s := range j.all() {
		if s.checkedIn == nil && s.namesTag() && !twin.Marked(s.disk) {
			s.obstacle = "it is built only with the tag " + twin.Tag
		}
		if s.output != nil && s.obstacle == "" {
			j.replace(s, s.output)
		}
		j.report(s, 0)
	}
	return j.finish()
}
