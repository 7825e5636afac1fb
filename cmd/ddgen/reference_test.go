package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

// TestReference keeps the page of commands equal to their help. -update rewrites it.
func TestReference(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Commands\n\nThis is what `ddgen help COMMAND` prints. ddgen's flags have two dashes, and those with one go to the go command.\n" +
		"Exit status 125 means that ddgen itself failed.\n")
	for _, command := range newRootCommand().Commands() {
		if command.Hidden {
			continue
		}
		var help bytes.Buffer
		command.SetOut(&help)
		if err := command.Help(); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&page, "\n## %s\n\n```\n%s\n```\n", command.Name(), bytes.TrimSpace(help.Bytes()))
	}
	historytest.Golden(t, filepath.Join("..", "..", "..", "docs", "commands.md"), page.String())
}
