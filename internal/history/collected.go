package history

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// uncollected returns what could not be fetched, if the run at path was collected from several machines.
func uncollected(path string) []string {
	name := filepath.Join(path, wire.MissingFile)
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return []string{err.Error()}
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}
