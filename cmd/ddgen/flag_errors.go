package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	wholeNumber = "a whole number, such as 100"
	numberFrom0 = "a whole number from 0 up, such as 100"
	trueOrFalse = "true or false, or no value for true"
)

// valueForms says what to give for each of pflag's types. ddgen's own types word their errors themselves.
var valueForms = map[string]string{
	"duration":    "a duration with its unit, such as 500ms, 30s or 1h30m",
	"int":         wholeNumber,
	"int64":       wholeNumber,
	"uint":        numberFrom0,
	"uint64":      numberFrom0,
	"uint16":      "a whole number from 0 to 65535, such as 8080",
	"float64":     "a number, such as 0.5",
	"bool":        trueOrFalse,
	"boolfunc":    trueOrFalse,
	"stringSlice": `a list with commas between its parts, such as a,b`,
}

// explainFlagError words every error in a command line. It puts an example in the place of a parser's complaint.
// The result wraps any other error, so cobra still answers [pflag.ErrHelp] with the command's help.
func explainFlagError(command *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag, advice := invalid.GetFlag(), invalid.Unwrap().Error()
		if form, known := valueForms[flag.Value.Type()]; known {
			advice = "give " + form
			if errors.Is(err, strconv.ErrRange) {
				advice = "it is out of range; " + advice
			}
		}
		err = fmt.Errorf("invalid argument %q for --%s: %s", invalid.GetValue(), flag.Name, advice)
	}
	return fmt.Errorf("%w; see '%s --help'", err, command.CommandPath())
}
