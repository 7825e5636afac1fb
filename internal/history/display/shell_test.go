package display

import (
	"testing"
)

func TestShellWord(t *testing.T) {
	for path, want := range map[string]string{"runs/a-1": "runs/a-1", "-run": "./-run", "my run": "'my run'", "it's $x": `'it'\''s $x'`, "": "''"} {
		if got := ShellWord(path); got != want {
			t.Errorf("%q: got %s, want %s", path, got, want)
		}
	}
}
