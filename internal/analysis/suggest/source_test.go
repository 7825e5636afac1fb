package suggest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/logging/trace"
)

// What a select chose is optional in a model, so a switch must not be taken for one.
func TestOnlySelectsHaveCases(t *testing.T) {
	const text = `package p
func f(c chan int) {
	switch {
	case <-c == 1:
	}
	select {
	case <-c:
	}
}`
	path := filepath.Join(t.TempDir(), "p.go")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[int]bool{4: false, 7: true} {
		source := strings.Split(text, "\n")[line-1]
		site := &trace.Site{File: path, Line: line, Column: strings.Index(source, "<-") + 1, Source: strings.TrimSpace(source)}
		if got := new(sources).settingOf(site).isCase; got != want {
			t.Errorf("%s counts as a case of a select: %v, want %v", site.Source, got, want)
		}
	}
}
