package tree

import (
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/twin"
)

// Embeds finds the //go:embed patterns that reach a file, on any platform. It holds those of each folder that it has read.
type Embeds map[string][]string

// Pattern returns a pattern whose result would change if the file were edited or created, or "".
func (e Embeds) Pattern(m *Module, file string) string {
	for dir := filepath.Dir(file); gotool.Within(m.Dir, dir); dir = filepath.Dir(dir) {
		if _, ok := e[dir]; !ok {
			context := build.Default
			context.UseAllFiles, context.CgoEnabled = true, true
			context.ReadDir = readOwnFiles
			pkg, _ := context.ImportDir(dir, 0) // it returns what it could read
			e[dir] = slices.Concat(pkg.EmbedPatterns, pkg.TestEmbedPatterns, pkg.XTestEmbedPatterns)
		}
		relative, _ := filepath.Rel(dir, file)
		for _, pattern := range e[dir] {
			if reaches(pattern, dir, strings.Split(filepath.ToSlash(relative), "/")) {
				return pattern
			}
		}
		if dir == m.Dir {
			break
		}
	}
	return ""
}

// readOwnFiles lists a folder without its check files, whose patterns are meant to follow every change.
func readOwnFiles(dir string) (files []fs.FileInfo, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !twin.IsCheck(entry.Name()) {
			files = append(files, info)
		}
	}
	return files, err
}

func reaches(pattern, dir string, elements []string) bool {
	glob, all := strings.CutPrefix(pattern, "all:")
	depth := strings.Count(glob, "/") + 1
	if depth > len(elements) {
		return false
	}
	named := path.Join(elements[:depth]...)
	if match, _ := path.Match(glob, named); !match {
		return false
	}
	// A new folder that has only hidden files is an error to embed.
	_, err := os.Stat(filepath.Join(dir, named))
	return all || err != nil || !slices.ContainsFunc(elements[depth:], hidden)
}
