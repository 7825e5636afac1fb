package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/rewrite"
)

// callPatterns is the value of --calls.
type callPatterns []string

func addCallsFlag(command *cobra.Command, patterns *[]string) {
	command.Flags().Var((*callPatterns)(patterns), "calls",
		"also record each call and return of the functions that match `PATTERN[,...]`, such as transfer or 'Pool.*'")
}

func (c *callPatterns) Set(text string) error {
	for pattern := range strings.SplitSeq(text, ",") {
		pattern = strings.TrimSpace(pattern)
		if err := rewrite.CheckCalls(pattern); err != nil {
			return err
		}
		*c = append(*c, pattern)
	}
	return nil
}

func (c *callPatterns) GetSlice() []string { return *c }
func (c *callPatterns) String() string     { return strings.Join(*c, ",") }
func (*callPatterns) Type() string         { return "patterns" }
