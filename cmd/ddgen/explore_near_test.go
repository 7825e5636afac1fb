package main

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/build/cmdline"
)

func parseSearch(t *testing.T, args string) (*cmdline.Line, *pflag.FlagSet) {
	command := newExploreCommand()
	command.InitDefaultHelpFlag()
	line, err := parseExplore(command.Flags(), strings.Fields(args))
	if err != nil {
		t.Fatal(err)
	}
	return line, command.Flags()
}

func TestNearTakesWhatTheRunHad(t *testing.T) {
	for _, name := range keptSettings {
		t.Setenv(name, "")
	}
	t.Setenv("GODEBUG", "asynctimerchan=1")
	t.Setenv("GOFLAGS", "-tags=a")
	t.Setenv("GOGC", "5")
	earlier := searchCommandOf(parseSearch(t, "--deps a,b --net --calls f,g --timeout 1m --jobs 1 --seed 9 test -race ."))
	os.Unsetenv("GODEBUG")
	t.Setenv("GOFLAGS", "-trimpath")
	t.Setenv("GOGC", "50")
	line, flags := parseSearch(t, "--deps c,a --jobs 2 test .")
	merged, taken, err := earlier.passOn(line, flags, true)
	if err != nil {
		t.Fatal(err)
	}
	want := searchCommand{
		Verb: cmdline.Test, Words: []string{"-race", "."},
		Flags:    map[string][]string{"deps": {"c", "a", "b"}, "net": {"true"}, "calls": {"f", "g"}, "timeout": {"1m0s"}, "jobs": {"2"}},
		Settings: map[string]string{"GODEBUG": "asynctimerchan=1", "GOFLAGS": "-tags=a -trimpath", "GOGC": "50"},
	}
	if got := searchCommandOf(merged, flags); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(taken.Replaced, []string{"GOGC=5"}) {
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
		earlier := searchCommand{Verb: cmdline.Test, Words: strings.Fields(c.words), Settings: map[string]string{"GOFLAGS": c.goflags}}
		line, flags := parseSearch(t, "test "+c.now)
		if _, _, err := earlier.passOn(line, flags, false); (err != nil) != c.refused || os.Getenv("GOFLAGS") != "" {
			t.Errorf("%+v gave %v, and GOFLAGS is %q", c, err, os.Getenv("GOFLAGS"))
		}
	}
}
