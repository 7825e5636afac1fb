package main

import "github.com/spf13/cobra"

// addTrustFlag is for every command that may execute a run's program.
func addTrustFlag(command *cobra.Command, trust *bool) {
	command.Flags().BoolVar(trust, "trust", false, "execute the run's program even if you did not record it on this machine")
}
