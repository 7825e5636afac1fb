package generate

import (
	"context"

	"github.com/ddgen/ddgen/internal/base/twincheck"
	"github.com/ddgen/ddgen/internal/build/generate/edit"
	"github.com/ddgen/ddgen/internal/build/generate/tree"
	"github.com/ddgen/ddgen/internal/build/twin"
)

// Twins plans up-to-date twins for the packages, and the removal of those that are no longer needed.
func Twins(ctx context.Context, t *tree.Tree, patterns, calls []string) (*Plan, error) {
	j, err := newJob(t, patterns, calls)
	if err != nil {
		return nil, err
	}
	j.renamed = true
	// The rewriter sees each file as it will be if it gets a twin, so the twin has the right line numbers.
	ownTag := map[*source]bool{}
	for _, s := range j.all() {
		ownTag[s] = s.hasOwnTag()
		if !ownTag[s] {
			s.text = twin.Mark(s.disk)
		}
	}
	if err := j.rewriteAll(ctx, true); err != nil {
		return nil, err
	}
	j.removeTwins()
	for _, s := range j.all() {
		if ownTag[s] {
			j.noteOwnTag(s)
		} else if err := j.planTwin(s); err != nil {
			return nil, err
		}
	}
	if err := j.planChecks(); err != nil {
		return nil, err
	}
	return j.finish()
}

// Remove plans the removal of the packages' twins and of the constraints that made room for them.
// It needs no code to compile.
func Remove(t *tree.Tree, patterns []string) (*Plan, error) {
	j, err := newJob(t, patterns, nil)
	if err != nil {
		return nil, err
	}
	j.removeTwins()
	for _, s := range j.all() {
		if !s.hasOwnTag() && !s.isLink() {
			j.replace(s, twin.Unmark(s.disk))
		}
	}
	j.pickRuntimes(false)
	if err := j.planChecks(); err != nil { // files that were not named keep their twins
		return nil, err
	}
	return j.finish()
}

func (j *job) removeTwins() {
	for _, f := range j.folders {
		for path, text := range f.twins {
			j.changes[path] = edit.Change{Path: path, Old: text}
		}
	}
}

// planTwin plans the source's constraint and its twin. It overrides the removal that removeTwins has planned.
func (j *job) planTwin(s *source) error {
	name := twincheck.Name(s.path)
	old := s.folder.twins[name]
	switch {
	case s.checkedIn == nil && twin.MadeFrom(old, s.disk) && imports(old, j.runtimes[s.folder.Module].entry()):
		delete(j.changes, name) // it comes from a machine that could check the file
		return nil
	case s.output == nil || s.obstacle != "":
		plain := s.disk
		if !s.isLink() {
			plain = twin.Unmark(s.disk)
		}
		j.replace(s, plain)
		j.report(s, countLines(plain)-countLines(s.text))
		return nil
	}
	if old == nil && twin.Marked(s.disk) {
		j.note("%s has the constraint !%s and no twin, so it needs one; if the constraint is your own, put //ddgen:ignore above the package clause",
			j.tree.Show(s.path), twin.Tag)
	}
	delete(j.changes, name)
	changes, err := j.generated(name, twin.Make(s.text, s.output))
	for _, change := range changes {
		j.changes[name] = change
	}
	j.replace(s, s.text)
	j.report(s, 0)
	return err
}

// noteOwnTag says that a file is unrecorded if the tagged build may have it.
func (j *job) noteOwnTag(s *source) {
	if !twin.Marked(s.disk) && !s.isIgnored() {
		j.note("%s: not recorded: its own constraint uses the tag %s, so it can have no twin", j.tree.Show(s.path), twin.Tag)
	}
}
