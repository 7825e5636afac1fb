package gotool

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

// An Overlay maps absolute paths to the files that go reads in their place. An empty name is a deleted file.
type Overlay map[string]string

type overlayFile struct{ Replace Overlay }

// ReadOverlay reads the value of -overlay, which may be empty.
func (g *Go) ReadOverlay(name string) (Overlay, error) {
	overlay := Overlay{}
	if name == "" {
		return overlay, nil
	}
	text, err := os.ReadFile(g.Abs(name))
	if err != nil {
		return nil, fmt.Errorf("-overlay: %w", err)
	}
	var file overlayFile
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("-overlay: %s: %w", name, err)
	}
	for path, actual := range file.Replace {
		if actual != "" {
			actual = g.Abs(actual)
		}
		overlay[g.Abs(path)] = actual
	}
	return overlay, nil
}

// Actual returns the file that go reads for path.
func (o Overlay) Actual(path string) string {
	if actual, ok := o[path]; ok {
		return actual
	}
	return path
}

// ReadFile reads path as go sees it.
func (o Overlay) ReadFile(path string) ([]byte, error) {
	actual := o.Actual(path)
	if actual == "" {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return os.ReadFile(actual)
}

// Write saves the overlay for -overlay.
func (o Overlay) Write(name string) error {
	text, err := json.Marshal(overlayFile{o})
	if err != nil {
		return err
	}
	return os.WriteFile(name, text, 0o600)
}

// ReadModule parses a go.mod.
func (o Overlay) ReadModule(name string) (*modfile.File, error) {
	text, err := o.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return modfile.Parse(name, text, nil)
}

// ReadWorkspace parses a go.work, and the go.mod of each module that it uses.
func (o Overlay) ReadWorkspace(name string) (work *modfile.WorkFile, modules []*modfile.File, err error) {
	text, err := o.ReadFile(name)
	if err == nil {
		work, err = modfile.ParseWork(name, text, nil)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, use := range work.Use {
		module, err := o.ReadModule(filepath.Join(Resolve(filepath.Dir(name), use.Path), "go.mod"))
		if err != nil {
			return nil, nil, err
		}
		modules = append(modules, module)
	}
	return work, modules, nil
}
