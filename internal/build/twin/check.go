package twin

import (
	"fmt"
	"go/build/constraint"
	"go/format"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/twincheck"
)

// A Check is the file that ends a program whose twins are out of date.
type Check struct {
	twincheck.Package
	Clause    string          // the package's name
	Condition constraint.Expr // under which the package has a twin
	Runtime   string          // the import path of rt
	Embeds    []string        // patterns for the folder's files; with none, the program looks on disk
	Module    string
}

// IsCheck reports whether path is that of a check file.
func IsCheck(path string) bool {
	return filepath.Base(path) == twincheck.CheckFile || filepath.Base(path) == twincheck.TestCheckFile
}

// Text returns the file.
func (c *Check) Text() ([]byte, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "%s// It ends the program if a file here has changed since 'ddgen gen' ran.\n\n%s %s\n\npackage %s\n\n", banner, modernPrefix, c.Condition, c.Clause)
	if len(c.Embeds) == 0 {
		fmt.Fprintf(&text, "import _ddgenRuntime %q\n\nvar _ = _ddgenRuntime.CheckTwinsOnDisk(%q, ", c.Runtime, c.Module)
	} else {
		variable := "_ddgenSources"
		if c.Tests {
			variable = "_ddgenTestSources"
		}
		fmt.Fprintf(&text, "import (\n_ddgenEmbed \"embed\"\n\n_ddgenRuntime %q\n)\n\n", c.Runtime)
		for _, pattern := range c.Embeds {
			fmt.Fprintf(&text, "//go:embed %q\n", pattern)
		}
		fmt.Fprintf(&text, "var %s _ddgenEmbed.FS\n\nvar _ = _ddgenRuntime.CheckTwins(%[1]s, ", variable)
	}
	fmt.Fprintf(&text, "_ddgenRuntime.Twins{\nPath: %q,\nCommand: %q,\nTests: %t,\nPlain: map[string]string{\n", c.Path, c.Command, c.Tests)
	for _, name := range slices.Sorted(maps.Keys(c.Plain)) {
		fmt.Fprintf(&text, "%q: %q,\n", name, c.Plain[name])
	}
	text.WriteString("},\n})\n")
	return format.Source([]byte(text.String()))
}
