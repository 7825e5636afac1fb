package model_test

import (
	"os"
	"strings"
	"testing"
)

func TestDocsShowTheExampleModel(t *testing.T) {
	example, err := os.ReadFile("../../../examples/tournament/tournament.model")
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../../../docs/match.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), string(example)) {
		t.Error("docs/match.md differs from examples/tournament/tournament.model")
	}
}
