package invocation

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/build/cmdline"
)

func parseSearch(t *testing.T, args string) (*cmdline.Line, *pflag.FlagSet) {
	flags := pflag.NewFlagSet("explore", pflag.ContinueOnError)
	for _, name := range []string{"deps", "skip", "calls", "ignore", "faults"} {
		flags.StringSlice(name, nil, "")
	}
	flags.Bool("net", true, "")
	flags.Duration("max-delay", 0, "")
	flags.Duration("timeout", 0, "")
	flags.Int("jobs", 0, "")
	flags.Int("seed", 0, "")
	line, err := cmdline.Parse(cmdline.Test, strings.Fields(args), flags)
	if err != nil {
		t.Fatal(err)
	}
	return line, flags
}

func TestNearTakesWhatTheRunHad(t *testing.T) {
	for _, name := range keptSettings {
		t.Setenv(name, "")
	}
	t.Setenv("GODEBUG", "asynctimerchan=1")
	t.Setenv("GOFLAGS", "-tags=a")
	t.Setenv("GOGC", "5")
	earlier := Of(parseSearch(t, "--deps a,b --skip s --net=false --calls f,g --timeout 1m --jobs 1 --seed 9 -race ."))
	os.Unsetenv("GODEBUG")
	t.Setenv("GOFLAGS", "-trimpath")
	t.Setenv("GOGC", "50")
	line, flags := parseSearch(t, "--deps c,a --jobs 2 .")
	merged, taken, err := earlier.Restore(line, flags, true)
	if err != nil {
		t.Fatal(err)
	}
	want := Invocation{
		Verb: cmdline.Test, Words: []string{"-race", "."},
		Flags:    map[string][]string{"deps": {"c", "a", "b"}, "skip": {"s"}, "net": {"false"}, "calls": {"f", "g"}, "timeout": {"1m0s"}, "jobs": {"2"}},
		Settings: map[string]string{"GODEBUG": "asynctimerchan=1", "GOFLAGS": "-tags=a -trimpath", "GOGC": "50"},
	}
	if got := Of(merged, flags); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(taken.Replaced, []string{"GOGC=5"}) {
		t.Errorf("got %v without %v, want %v without GOGC=5", got, taken.Replaced, want)
	}
}

func TestNearTakesOnlyHarmlessFlagsFromElsewhere(t *testing.T) {
	t.Setenv("GOFLAGS", "")
	for _, c := range []struct {
		words, goflags, now string
		refused             bool
	}{
		{"-race -tags a -run X .", "", ".", false},
		{"-exec tool .", "", ".", true},
		{"-exec tool .", "", "-exec tool .", false},
		{". -out=file", "", ".", true},
		{".", "-toolexec=tool", ".", true},
	} {
		earlier := Invocation{Verb: cmdline.Test, Words: strings.Fields(c.words), Settings: map[string]string{"GOFLAGS": c.goflags}}
		line, flags := parseSearch(t, c.now)
		if _, _, err := earlier.Restore(line, flags, false); (err != nil) != c.refused || os.Getenv("GOFLAGS") != "" {
			t.Errorf("%+v gave %v, and GOFLAGS is %q", c, err, os.Getenv("GOFLAGS"))
		}
	}
}
