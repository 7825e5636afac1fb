package display

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestStatusLineStaysBelowTheText(t *testing.T) {
	for terminal, want := range map[bool]string{
		false: "one\ntwo, three\n",
		true:  "one\n" + eraseLine + "busy" + eraseLine + "two, three\n" + eraseLine + "busy" + eraseLine,
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			line := &StatusLine{to: &out, terminal: terminal}
			line.Show(redrawInterval, func() string { return "busy" })
			for _, text := range []string{"one\n", "two, ", "three\n"} {
				fmt.Fprint(line, text)
				time.Sleep(redrawInterval + time.Millisecond)
			}
			line.Hide()
			time.Sleep(time.Minute)
			if out.String() != want {
				t.Errorf("got %q, want %q", out.String(), want)
			}
		})
	}
}
