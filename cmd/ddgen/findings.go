package main

import (
	"io"
	"path/filepath"

	"github.com/ddgen/ddgen/internal/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/runtime/store"
)

// reportStyle returns how to print to w the findings of the run that commands know by name.
func reportStyle(w io.Writer, name string) findings.Style {
	return findings.Style{Color: findings.WantsColor(w), Replay: "ddgen replay " + shellWord(name)}
}

// runName returns a RUN argument for an open run, which args may have named.
func runName(args []string, run *history.Run) string {
	if len(args) > 0 {
		return args[0]
	}
	if stored, err := store.Dir(); err == nil && filepath.Dir(run.Path) == stored {
		return filepath.Base(run.Path)
	}
	return run.Path
}
