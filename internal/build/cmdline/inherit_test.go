package cmdline

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestInherit(t *testing.T) {
	for _, c := range []struct {
		verb                         Verb
		earlier, now, want, replaced string
	}{
		{Test, "-race -tags a ./... -run X -mode=fast", ".", "-race -tags a -run X . -mode=fast", ""},
		{Test, "-race -tags a . -args one", "-tags b -race ./pkg", "-tags b -race ./pkg -args one", "-tags a"},
		{Test, "-test.short . -mode=fast", ". -short=false -mode=slow", ". -short=false -mode=slow", "-test.short -mode=fast"},
		{Run, "-race . -n 3", "./cmd", "-race ./cmd -n 3", ""},
		{Run, "-ldflags -X=a=b . one", ". two", "-ldflags -X=a=b . two", "one"},
	} {
		parse := func(text string) *Line {
			line, err := Parse(c.verb, strings.Fields(text), pflag.NewFlagSet("", pflag.ContinueOnError))
			if err != nil {
				t.Fatal(err)
			}
			return line
		}
		merged, taken := parse(c.now).Inherit(parse(c.earlier))
		got, replaced := strings.Join(slices.Concat(merged.Words(), merged.Args), " "), strings.Join(taken.Replaced, " ")
		if got != c.want || replaced != c.replaced {
			t.Errorf("%q after %q is %q without %q, want %q without %q", c.now, c.earlier, got, replaced, c.want, c.replaced)
		}
	}
}
