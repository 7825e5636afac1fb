package recorder

import "testing"

func TestAFileOfTheSameNameIsNotTheSites(t *testing.T) {
	// Package testing's testing.go is on this stack.
	if file := locate("example.com/app|f|0|testing.go|1|1||"); file != "" {
		t.Errorf("a site of another package was placed in %s", file)
	}
	if file := locate("testing|tRunner|0|testing.go|1|1||"); file == "" {
		t.Error("a site of package testing was not found")
	}
}
