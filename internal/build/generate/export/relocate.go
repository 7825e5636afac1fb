package export

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/ddgen/ddgen/internal/build/generate/tree"
	"github.com/ddgen/ddgen/internal/build/gotool"
)

// outsiders is the folder of the copy that takes modules from outside the tree. Wildcards pass over it.
const outsiders = "_modules"

// relocate brings along the modules that use and replace lines reach outside
// the tree, and respells those lines. No other line changes.
func (e *exporter) relocate() error {
	for _, m := range e.tree.Modules {
		e.include(m.Dir)
	}
	if err := e.relocateWorkspace(); err != nil {
		return err
	}
	for _, m := range e.tree.Modules {
		if e.relocateReplacements(m.Dir, m.File.Replace) {
			e.replaced[e.place(m.Manifest())] = modfile.Format(m.File.Syntax)
		}
	}
	e.relocateVendorList()
	return nil
}

// include sees to it that the module in dir is copied.
func (e *exporter) include(dir string) {
	inside := gotool.Within(e.tree.Root, dir)
	if relative, err := filepath.Rel(e.tree.Root, dir); inside && err == nil { // a link to a folder is not followed
		inside = tree.Physical(dir) == filepath.Join(tree.Physical(e.tree.Root), relative)
	}
	if inside || e.places[dir] != "" {
		return
	}
	text, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // with none, the name is only less telling
	stem := filepath.Join(e.dir, outsiders, "m-"+strings.NewReplacer("/", "-", `\`, "-").Replace(modfile.ModulePath(text)))
	place := stem
	for n := 2; slices.Contains(slices.Collect(maps.Values(e.places)), place); n++ {
		place = fmt.Sprint(stem, "-", n)
	}
	e.places[dir] = place
}

// respell returns how the copy of dir reaches what written reaches from dir.
func (e *exporter) respell(dir, written string) string {
	from, to := e.place(dir), e.place(gotool.Resolve(dir, written))
	if gotool.Resolve(from, written) == to {
		return written
	}
	relative, _ := filepath.Rel(from, to) // both are in the copy
	relative = filepath.ToSlash(relative)
	if modfile.IsDirectoryPath(relative) {
		return relative
	}
	return "./" + relative
}

// movable reports whether a replacement is a module at a relative path.
func movable(dir, written string) bool {
	return modfile.IsDirectoryPath(written) && !filepath.IsAbs(written) && tree.HasManifest(gotool.Resolve(dir, written))
}

func (e *exporter) relocateReplacements(dir string, replacements []*modfile.Replace) (changed bool) {
	for _, r := range replacements {
		if movable(dir, r.New.Path) {
			e.include(gotool.Resolve(dir, r.New.Path))
			changed = e.respellLine(dir, r.New.Path, r.Syntax) || changed
		}
	}
	return changed
}

// respellLine edits a line that ends in the path written.
func (e *exporter) respellLine(dir, written string, line *modfile.Line) (changed bool) {
	path := e.respell(dir, written)
	line.Token[len(line.Token)-1] = modfile.AutoQuote(path)
	return path != written
}

func (e *exporter) relocateWorkspace() error {
	work := e.tree.WorkFile
	if work == nil {
		return nil
	}
	text, err := os.ReadFile(e.tree.Work)
	if err != nil {
		return err
	}
	changed := e.relocateReplacements(e.tree.Root, work.Replace)
	for _, use := range work.Use {
		changed = e.respellLine(e.tree.Root, use.Path, use.Syntax) || changed
	}
	if changed {
		text = modfile.Format(work.Syntax)
	}
	e.replaced[filepath.Join(e.dir, "go.work")] = text // GOWORK may give it another name
	return nil
}

// relocateVendorList keeps vendor/modules.txt in step with the replace lines, as the go command demands.
func (e *exporter) relocateVendorList() {
	name := filepath.Join(e.tree.Root, "vendor", "modules.txt")
	text, _ := os.ReadFile(name) // most trees have none
	var edited []byte
	for line := range strings.Lines(string(text)) {
		before, written, _ := strings.Cut(strings.TrimSpace(line), " => ")
		if movable(e.tree.Root, written) && e.respell(e.tree.Root, written) != written {
			line = before + " => " + e.respell(e.tree.Root, written) + "\n"
		}
		edited = append(edited, line...)
	}
	if !bytes.Equal(edited, text) {
		e.replaced[e.place(name)] = edited
	}
}
