package generate

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ddgen/ddgen/internal/base/twincheck"
	"github.com/ddgen/ddgen/internal/build/generate/platform"
	"github.com/ddgen/ddgen/internal/build/generate/tree"
	"github.com/ddgen/ddgen/internal/build/twin"
	"github.com/ddgen/ddgen/internal/gotext"
)

// This file finds the sources that must stay as they are.

// exclude gives an obstacle to the sources whose editing would reach beyond their own package.
func (j *job) exclude(inPlace bool) error {
	linked := map[string]bool{}
	for _, m := range j.tree.Modules {
		err := m.Walk(func(dir string, files []fs.DirEntry) {
			for _, file := range files {
				if file.Type()&fs.ModeSymlink != 0 {
					linked[tree.Physical(filepath.Join(dir, file.Name()))] = true
				}
			}
		})
		if err != nil {
			return err
		}
	}
	for _, s := range j.all() {
		if s.output == nil || s.obstacle != "" {
			continue
		}
		pattern := j.embeds.Pattern(s.folder.Module, s.path)
		if pattern == "" && j.renamed {
			pattern = j.embeds.Pattern(s.folder.Module, twincheck.Name(s.path))
		}
		if pattern != "" {
			s.obstacle = fmt.Sprintf("what //go:embed %s holds would change; narrow the pattern, or use 'ddgen run'", pattern)
		} else if inPlace && (s.isLink() || linked[tree.Physical(s.path)]) {
			s.obstacle = "it is shared through a symbolic link; use 'ddgen run' or 'ddgen rewrite --to'"
		}
	}
	return nil
}

func (s *source) isLink() bool {
	info, err := os.Lstat(s.path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// hasOwnTag reports whether the user wrote the tag into the file's constraint.
//
// A !ddgen with no twin is in doubt, since twins get deleted or are never committed. It is the
// user's if the file says //ddgen:ignore, or if a file for the tag declares one of its names again.
func (s *source) hasOwnTag() bool {
	if !twin.Marked(s.disk) {
		return s.namesTag()
	}
	if s.folder.twins[twincheck.Name(s.path)] != nil {
		return false
	}
	names := declared(s.disk)
	return s.isIgnored() || slices.ContainsFunc(s.folder.sources, func(other *source) bool {
		return !twin.Marked(other.disk) && other.namesTag() &&
			slices.ContainsFunc(declared(other.disk), func(name string) bool { return slices.Contains(names, name) })
	})
}

func (s *source) namesTag() bool {
	return slices.Contains(platform.Tags(twin.Condition(s.disk)), twin.Tag)
}

// isIgnored reports whether the file says //ddgen:ignore above its package clause.
func (s *source) isIgnored() bool {
	syntax, _ := parser.ParseFile(token.NewFileSet(), "", s.disk, parser.PackageClauseOnly|parser.ParseComments)
	return slices.ContainsFunc(gotext.HeaderComments(syntax), func(c *ast.Comment) bool { return gotext.FirstWord(c.Text) == "//ddgen:ignore" })
}

// declared returns the top-level names of a file that a package can have only once.
func declared(text []byte) (names []string) {
	syntax, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	for _, declaration := range syntax.Decls {
		names = append(names, gotext.Declared(declaration)...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "_" || name == "init" })
}
