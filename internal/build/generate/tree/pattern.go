package tree

import (
	"fmt"
	"go/build"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/gotool"
)

// A Folder is a package's folder, or those of its files that the command line names.
type Folder struct {
	Module *Module
	Dir    string
	Files  []string // absolute and sorted
	Loose  bool     // whether the files were named one by one
}

// Match returns the folders that patterns name, sorted. With no pattern it is the current one.
func (t *Tree) Match(patterns []string) ([]*Folder, error) {
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	if slices.ContainsFunc(patterns, t.isFile) {
		return t.matchFiles(patterns)
	}
	found := map[string]*Folder{}
	for _, pattern := range patterns {
		matched := false
		add := func(m *Module, dir string, files []fs.DirEntry) {
			if len(files) > 0 {
				matched, found[dir] = true, &Folder{Module: m, Dir: dir}
			}
			for _, file := range files {
				found[dir].Files = append(found[dir].Files, filepath.Join(dir, file.Name()))
			}
		}
		if err := t.match(pattern, add); err != nil {
			return nil, err
		}
		if !matched {
			return nil, fmt.Errorf("%s matches no Go files in %s; only your own modules are rewritten, each from inside it or its workspace",
				pattern, t.describe())
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *Folder) int { return strings.Compare(a.Dir, b.Dir) }), nil
}

func (t *Tree) describe() string {
	switch {
	case t.Work != "":
		return "the workspace"
	case t.Modules[0].Invented != nil:
		return "the current folder"
	}
	return "module " + t.Modules[0].Path
}

func (t *Tree) isFile(pattern string) bool {
	info, err := os.Stat(t.Go.Abs(pattern))
	return strings.HasSuffix(pattern, ".go") && err == nil && !info.IsDir()
}

func (t *Tree) matchFiles(names []string) ([]*Folder, error) {
	folder := &Folder{Loose: true}
	for _, name := range names {
		m, dir := t.locate(filepath.Dir(t.Go.Abs(name)))
		switch {
		case !t.isFile(name):
			return nil, fmt.Errorf("%s is not a Go file; name either files or packages", name)
		case m == nil:
			return nil, fmt.Errorf("%s is not in %s", name, t.describe())
		case folder.Dir != "" && dir != folder.Dir:
			return nil, fmt.Errorf("%s and %s are in different folders; name their packages", names[0], name)
		}
		folder.Module, folder.Dir = m, dir
		folder.Files = append(folder.Files, filepath.Join(dir, filepath.Base(name)))
	}
	slices.Sort(folder.Files)
	folder.Files = slices.Compact(folder.Files)
	return []*Folder{folder}, nil
}

// locate returns the main module that owns dir, if any, and dir as that module spells it.
func (t *Tree) locate(dir string) (*Module, string) {
	for _, spelling := range []string{dir, Physical(dir)} {
		root := spelling
		for !HasManifest(root) && Physical(root) != Physical(t.Root) && root != filepath.Dir(root) {
			root = filepath.Dir(root)
		}
		for _, m := range t.Modules {
			if Physical(m.Dir) == Physical(root) {
				dir := filepath.Join(m.Dir, strings.TrimPrefix(spelling, root))
				if gotool.Within(filepath.Join(m.Dir, "vendor"), dir) {
					return nil, ""
				}
				return m, dir
			}
		}
	}
	return nil, ""
}

func (t *Tree) match(pattern string, add func(*Module, string, []fs.DirEntry)) error {
	if pattern == "all" || pattern == "work" {
		pattern = "..."
	}
	local := build.IsLocalImport(filepath.ToSlash(pattern)) || filepath.IsAbs(pattern)
	if strings.Contains(pattern, "...") {
		return t.matchWildcard(filepath.ToSlash(pattern), local, add)
	}
	dirs := []string{t.Go.Abs(pattern)}
	if !local {
		dirs = nil
		for _, m := range t.Modules {
			if rest, ok := strings.CutPrefix(pattern+"/", m.Path+"/"); ok {
				dirs = append(dirs, filepath.Join(m.Dir, rest))
			}
		}
	}
	for _, dir := range dirs {
		if m, dir := t.locate(dir); m != nil {
			entries, err := os.ReadDir(dir)
			if err != nil && !os.IsNotExist(err) {
				return err
			}
			add(m, dir, goFiles(entries))
		}
	}
	return nil
}

func (t *Tree) matchWildcard(pattern string, local bool, add func(*Module, string, []fs.DirEntry)) error {
	// The fixed part may name folders that a wildcard passes over.
	split := strings.LastIndex(pattern[:strings.Index(pattern, "...")], "/") + 1
	fixed, wild := pattern[:split], pattern[split:]
	if local {
		fixed = strings.TrimSuffix(filepath.ToSlash(Physical(t.Go.Abs(fixed))), "/") + "/"
	}
	expression := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(wild, "\uFFFD")), `\.\.\.`, `.*`)
	matches := regexp.MustCompile("^" + expression + "/?$").MatchString
	for _, m := range t.Modules {
		root := m.Path
		if local {
			root = filepath.ToSlash(Physical(m.Dir))
		}
		err := m.Walk(func(dir string, files []fs.DirEntry) {
			inside := filepath.ToSlash(strings.TrimPrefix(dir, m.Dir)) + "/"
			rest, ok := strings.CutPrefix(root+inside, fixed)
			passed := strings.Split(inside[max(0, len(inside)-len(rest)):], "/")
			if ok && matches(rest) && !slices.ContainsFunc(passed, hidden) && !slices.Contains(passed, "testdata") {
				add(m, dir, files)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
