package cmdline

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func parse(text string) (line *Line, out string, err error) {
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.StringVar(&out, "out", "", "")
	own.Bool("replace", false, "")
	own.String("skip", "", "")
	words := strings.Fields(text)
	line, err = Parse(Verb(words[0]), words[1:], own)
	return line, out, err
}

func TestParse(t *testing.T) {
	for _, test := range []struct{ line, dir, out, packages, args, words string }{
		{line: "run --out r -race . --out x -v", out: "r", packages: ".", args: "--out x -v", words: "-race ."},
		{line: "run --race -tags --out a.go b.go c d.go", packages: "a.go b.go", args: "c d.go", words: "--race -tags --out a.go b.go"},
		{line: "run --replace -C sub -overlay o.json -- . x", dir: "sub", packages: ".", args: "x", words: "."},
		{line: "build -o f ./a ./b --out=r", out: "r", packages: "./a ./b", words: "-o f ./a ./b"},
		{line: "build -novel ./a", packages: "./a", words: "-novel ./a"},
		{line: "test", words: ""},
		{line: "test --skip io --skip=Big.go ./a", packages: "./a", words: "./a"},
		{line: "test --skip TestBig|Slow.* --skip=^(Example)$ ./a", packages: "./a", words: "--skip TestBig|Slow.* --skip=^(Example)$ ./a"},
		{line: "test -run X ./a ./b -test.count 2 --out r", out: "r", packages: "./a ./b", words: "-run X ./a ./b -test.count 2"},
		{line: "test ./a --out r ./b", out: "r", packages: "./a ./b", words: "./a ./b"},
		{line: "test ./a -v ./b --out r", packages: "./a", words: "./a -v ./b --out r"},
		{line: "test -golden dir -overlay=o --out r", out: "r", words: "-golden dir"},
		{line: "test ./a --update -out x", packages: "./a", words: "./a --update -out x"},
		{line: "test ./a -args --out r -overlay o", packages: "./a", words: "./a -args --out r -overlay o"},
		{line: "test --update", words: "--update"},
		{line: "test --golden dir ./a --out r", words: "--golden dir ./a --out r"},
		{line: "test --golden=dir -v --out r", out: "r", words: "--golden=dir -v"},
		{line: "test -args=x -overlay o --out r", out: "r", words: "-args=x"},
		{line: "test -h=x --help=true", words: "-h=x --help=true"},
		{line: "test ./a -v ---x --out r", packages: "./a", words: "./a -v ---x --out r"},
		{line: "test ./a -overlay o ./b -v", packages: "./a", words: "./a -args ./b -v"},
		{line: "test -update -overlay o x -v", words: "-update -args x -v"},
		{line: "test . -- --out r", packages: ".", words: ". -- --out r"},
	} {
		line, out, err := parse(test.line)
		if err != nil {
			t.Errorf("%s: %v", test.line, err)
			continue
		}
		join := func(words []string) string { return strings.Join(words, " ") }
		got := []string{line.Dir, out, join(line.Packages), join(line.Args), join(line.Words("overlay"))}
		if want := []string{test.dir, test.out, test.packages, test.args, test.words}; !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %q\nwant %q", test.line, got, want)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for line, want := range map[string]string{
		"run":               "no package",
		"run --otu r .":     "unknown flag: --otu",
		"run -out r .":      "write --out",
		"run -o f .":        "no flag -o",
		"run -race -C d .":  "-C must be the first",
		"test --out":        "needs an argument",
		"test . -run":       "needs an argument",
		"build . -o f":      "before the packages",
		"run --replace=x .": "invalid argument",
	} {
		if _, _, err := parse(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want one with %q", line, err, want)
		}
	}
	for _, help := range []string{"--help", "-h", "-?"} {
		if _, _, err := parse("test -v " + help); !errors.Is(err, pflag.ErrHelp) {
			t.Errorf("%s: error %v", help, err)
		}
	}
}

func TestFlag(t *testing.T) {
	line, _, err := parse("test -tags a . -tags=b -test.list X")
	if err != nil {
		t.Fatal(err)
	}
	goflags := []string{"-tags=c", "--mod=mod", "-mod=vendor", "-race", "-test.short"}
	for name, want := range map[string]string{"tags": "b", "list": "X", "mod": "vendor", "race": "true", "short": "true", "cover": ""} {
		if got, set := line.Flag(name, goflags); got != want || set != (want != "") {
			t.Errorf("Flag(%q) = %q, %v, want %q", name, got, set, want)
		}
	}
}

func TestJoinAndSplit(t *testing.T) {
	words := []string{"/a b/ddgen", "it's", `say "x"`, `C:\tools`}
	text, err := Join(words...)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Split(text + "\t plain "); err != nil || !slices.Equal(got, append(words, "plain")) {
		t.Errorf("Split(%q) = %q, %v", text, got, err)
	}
	if _, err := Join(`'"`); err == nil {
		t.Error("Join accepts a word that go cannot read")
	}
	if _, err := Split(`'open`); err == nil {
		t.Error("Split accepts an open quote")
	}
}
