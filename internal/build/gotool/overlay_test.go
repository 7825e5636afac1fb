package gotool

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestReadWorkspaceThroughAnOverlay(t *testing.T) {
	dir := t.TempDir()
	path := func(name string) string { return filepath.Join(dir, name) }
	for name, text := range map[string]string{"go.work": "use .\nuse ./b\n", "go.mod": "module a\n", "other": "module b\n"} {
		if err := os.WriteFile(path(name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, modules, err := Overlay{path("b/go.mod"): path("other")}.ReadWorkspace(path("go.work"))
	if err != nil || len(modules) != 2 || modules[1].Module.Mod.Path != "b" || modules[1].Syntax.Name != path("b/go.mod") {
		t.Errorf("got %v, %v", modules, err)
	}
	if _, _, err := (Overlay{path("b/go.mod"): path("other"), path("go.mod"): ""}).ReadWorkspace(path("go.work")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a deleted go.mod gave %v", err)
	}
}
