package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func forEachFlag(visit func(*cobra.Command, *pflag.Flag)) {
	for _, command := range newRootCommand().Commands() {
		command.Flags().VisitAll(func(flag *pflag.Flag) { visit(command, flag) })
	}
}

// The help takes a backquoted word of a flag's usage for the name of its value.
func TestHelpNamesEveryValue(t *testing.T) {
	capitals := regexp.MustCompile(`^[A-Z][^a-z]*$`)
	forEachFlag(func(command *cobra.Command, flag *pflag.Flag) {
		name, usage := pflag.UnquoteUsage(flag)
		switch where := command.Name() + " --" + flag.Name; {
		case strings.Contains(usage, "`"):
			t.Errorf("%s: the help shows a backquote: %s", where, usage)
		case flag.NoOptDefVal != "" && strings.Contains(flag.Usage, "`"):
			t.Errorf("%s takes no value, and the help shows %q", where, name)
		case flag.NoOptDefVal == "" && !capitals.MatchString(name):
			t.Errorf("%s: the help calls its value %q; backquote a noun in capitals", where, name)
		case flag.Value.Type() == "duration" && name != "DURATION":
			t.Errorf("%s: the help calls its value %q, want DURATION", where, name)
		}
	})
}

var parserError = regexp.MustCompile(`strconv\.|time: (invalid|missing|unknown)|invalid syntax|parse error`)

func TestBadValuesGetAnExample(t *testing.T) {
	refused := 0
	forEachFlag(func(command *cobra.Command, flag *pflag.Flag) {
		for _, value := range []string{`so"on`, "1.5", "99999999999999999999"} {
			err := command.Flags().Set(flag.Name, value)
			if err == nil {
				continue
			}
			refused++
			message := command.FlagErrorFunc()(command, err).Error()
			_, parsed := valueForms[flag.Value.Type()]
			if parserError.MatchString(message) || !strings.Contains(message, "--"+flag.Name) || parsed && !strings.Contains(message, "give ") {
				t.Errorf("%s --%s=%s: %s", command.Name(), flag.Name, value, message)
			}
		}
	})
	if refused == 0 {
		t.Error("no flag refused a value")
	}
	for _, s := range settings {
		if err := s.Check("soon"); err == nil || parserError.MatchString(err.Error()) || !strings.Contains(err.Error(), "; ") {
			t.Errorf("%s=soon: %v", s.Variable, err)
		}
	}
}
