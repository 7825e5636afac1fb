// Package generate works out the files that make a tree record with the plain
// go command: twins that a build tag selects, or the sources rewritten outright.
//
// It writes nothing. [Twins], [Remove] and [Rewrite] return a [Plan].
package generate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/twincheck"
	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/build/generate/edit"
	"github.com/ddgen/ddgen/internal/build/generate/platform"
	"github.com/ddgen/ddgen/internal/build/generate/tree"
	"github.com/ddgen/ddgen/internal/build/twin"
	"github.com/ddgen/ddgen/rewrite"
)

// A Plan is what a command would change.
type Plan struct {
	Sources []edit.Change // of the user's files and their twins, sorted by path
	Runtime []edit.Change // of the copies of the runtime
	Copies  []string      // the folders of the copies that change
	Notes   []string      // what the user should know, above all what stays unrecorded
}

// Changes returns all of the plan's changes.
func (p *Plan) Changes() []edit.Change { return slices.Concat(p.Runtime, p.Sources) }

// A job is a plan in the making.
type job struct {
	Plan
	tree     *tree.Tree
	folders  []*folder
	sources  map[string]*source
	runtimes map[*tree.Module]runtimeCopy
	changes  map[string]edit.Change
	embeds   tree.Embeds
	renamed  bool     // whether the output is for twins
	calls    []string // see [rewrite.Options]
}

type folder struct {
	*tree.Folder
	sources []*source
	twins   map[string][]byte
	calls   []string // the patterns that have matched one of its functions
}

// A source is a file of the user's.
type source struct {
	path   string
	folder *folder
	disk   []byte
	text   []byte // what the rewriter is given

	constraints *platform.File
	untried     []platform.Build
	checkedIn   *platform.Build // the first build in which it type-checked
	output      []byte          // nil if it needs no rewriting
	skipped     []rewrite.Skipped
	obstacle    string // why it stays as it is
}

func newJob(t *tree.Tree, patterns, calls []string) (*job, error) {
	matched, err := t.Match(patterns)
	if err != nil {
		return nil, err
	}
	j := &job{
		tree: t, calls: calls, sources: map[string]*source{}, runtimes: map[*tree.Module]runtimeCopy{},
		changes: map[string]edit.Change{}, embeds: tree.Embeds{},
	}
	for _, match := range matched {
		if bundle.IsRuntime(match.Module.ImportPath(match.Dir)) {
			continue
		}
		f := &folder{Folder: match, twins: map[string][]byte{}}
		for _, path := range f.Files {
			if err := j.read(f, path); err != nil {
				return nil, err
			}
		}
		j.folders = append(j.folders, f)
	}
	return j, nil
}

func (j *job) read(f *folder, path string) error {
	text, err := os.ReadFile(path)
	switch {
	case err != nil:
		return err
	case twin.Is(path, text):
		f.twins[path] = text
		return nil
	}
	s := &source{path: path, folder: f, disk: text, text: text}
	j.sources[path], f.sources = s, append(f.sources, s)
	if text, err := os.ReadFile(twincheck.Name(path)); f.Loose && err == nil && twin.Generated(text) {
		f.twins[twincheck.Name(path)] = text
	}
	return nil
}

// all returns the sources, sorted by folder and name.
func (j *job) all() (sources []*source) {
	for _, f := range j.folders {
		sources = append(sources, f.sources...)
	}
	return sources
}

// modules returns those that the patterns reach.
func (j *job) modules() []*tree.Module {
	return slices.DeleteFunc(slices.Clone(j.tree.Modules), func(m *tree.Module) bool {
		return !slices.ContainsFunc(j.folders, func(f *folder) bool { return f.Module == m })
	})
}

func (j *job) note(format string, args ...any) {
	j.Notes = append(j.Notes, fmt.Sprintf(format, args...))
}

// report says what stays unrecorded in a file, whose lines will lie shift lines from where the rewriter saw them.
func (j *job) report(s *source, shift int) {
	if s.obstacle != "" {
		j.note("%s: not recorded: %s", j.tree.Show(s.path), s.obstacle)
	}
	for _, skipped := range s.skipped {
		position := skipped.Position
		if position.Filename == s.path {
			position.Line += shift
		}
		position.Filename = j.tree.Show(position.Filename)
		j.note("%s: left as it is: %s", position, skipped.Reason)
	}
}

// replace plans new content for a file of the user's.
func (j *job) replace(s *source, text []byte) {
	if !bytes.Equal(s.disk, text) {
		j.changes[s.path] = edit.Change{Path: s.path, Old: s.disk, New: text}
	}
}

// generated returns the change, if one is needed, that gives a file of ddgen's own its content.
func (j *job) generated(path string, text []byte) ([]edit.Change, error) {
	old, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case !twin.Generated(old):
		return nil, fmt.Errorf("%s is in the way, and ddgen did not generate it; rename or remove it", j.tree.Show(path))
	case twin.Same(old, text):
		return nil, nil
	}
	return []edit.Change{{Path: path, Old: old, New: text}}, nil
}

// finish adds the runtime that the changed tree needs.
func (j *job) finish() (*Plan, error) {
	for _, pattern := range j.calls {
		if !slices.ContainsFunc(j.folders, func(f *folder) bool { return slices.Contains(f.calls, pattern) }) {
			j.note("--calls %s matches no function of these packages", pattern)
		}
	}
	if err := j.planRuntimes(); err != nil {
		return nil, err
	}
	j.Sources = slices.SortedFunc(maps.Values(j.changes), func(a, b edit.Change) int { return cmp.Compare(a.Path, b.Path) })
	return &j.Plan, nil
}

func countLines(text []byte) int { return strings.Count(string(text), "\n") }
