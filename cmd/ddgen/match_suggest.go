package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/analysis/suggest"
	"github.com/ddgen/ddgen/internal/history/display"
)

// suggestModel prints a model of the named runs, or of the latest.
func suggestModel(command *cobra.Command, names []string) error {
	var sampler suggest.Sampler
	for i := range max(len(names), 1) {
		run, err := openRun(command, names[i:])
		if err != nil {
			return err
		}
		for _, p := range run.Processes {
			if doubt := suggest.Doubt(p); doubt != "" {
				fmt.Fprintf(command.ErrOrStderr(), "ddgen: warning: %s %s\n", display.Clean(p.ID), doubt)
			}
		}
		if err := errors.Join(sampler.Add(run), run.Close()); err != nil {
			return err
		}
	}
	_, err := io.WriteString(command.OutOrStdout(), sampler.Model())
	return err
}
