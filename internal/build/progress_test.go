package build

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgress(t *testing.T) {
	const line = eraseLine + "ddgen: compiling (1 s)"
	for name, test := range map[string]struct {
		terminal     bool
		takes        time.Duration
		before, want string
	}{
		"long":            {true, 1200 * time.Millisecond, "", line + eraseLine + "done\n"},
		"short":           {true, 900 * time.Millisecond, "", "done\n"},
		"no terminal":     {false, time.Minute, "", "done\n"},
		"unfinished line": {true, 1200 * time.Millisecond, "well ", "well done\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var screen strings.Builder
			p := newProgress(&screen)
			p.terminal = test.terminal
			p.start("compiling")
			if test.before != "" {
				fmt.Fprint(p, test.before)
			}
			time.Sleep(test.takes)
			fmt.Fprintln(p, "done")
			p.stop()
			time.Sleep(time.Minute)
			if screen.String() != test.want {
				t.Errorf("%s: the screen has %q, want %q", name, &screen, test.want)
			}
		})
	}
}
