package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/run/rerun"
)

// addTrustFlag is for every command that may execute a run's program.
func addTrustFlag(command *cobra.Command) {
	command.Flags().BoolFunc("trust", "execute the run's program even if you did not record it on this machine", func(value string) error {
		consent, err := strconv.ParseBool(value)
		rerun.Trust(consent)
		return err
	})
}
