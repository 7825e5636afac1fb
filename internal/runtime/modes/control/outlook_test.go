package control

import (
	"fmt"
	"testing"

	"github.com/ddgen/ddgen/internal/base/stacks"
)

func stack(id int, state, top, creator string) string {
	text := fmt.Sprintf("goroutine %d [%s]:\n%s()\n\t/src/a.go:1 +0x1\n", id, state, top)
	if creator != "" {
		text += fmt.Sprintf("created by %s in goroutine 1\n\t/src/a.go:2 +0x1\n", creator)
	}
	return text + "\n"
}

func TestOutlookOfDump(t *testing.T) {
	reader := stack(2, "IO wait", "internal/poll.runtime_pollWait", "testing.runExample")
	stuckExample := stack(1, "sync.WaitGroup.Wait", "sync.runtime_SemacquireWaitGroup", "")
	endedExample := stack(1, "chan receive", "testing.runExample.func2", "")
	for _, c := range []struct {
		name, dump string
		want       outlook
	}{
		{"an example has ended, and its reader is still in the poller", endedExample + reader, doubtful},
		{"the same, with the reader first", reader + endedExample, doubtful},
		{"an example is stuck, and only its reader waits for input", stuckExample + reader, certain},
		{"another goroutine waits for input", stuckExample + reader + stack(3, "IO wait", "internal/poll.runtime_pollWait", "main.serve"), doubtful},
		{"a test waits for its subtest", stack(1, "chan receive", "testing.(*T).Run", "") + stack(2, "chan send", "main.work", "testing.(*T).Run"), certain},
		{"the dump cannot be read", stuckExample + "goroutine 2 of another kind [select\n", doubtful},
	} {
		d := &director{scheduler: new(scheduler)}
		if got := d.outlookOf(stacks.Parse(c.dump)); got != c.want {
			t.Errorf("%s: the outlook is %d, want %d", c.name, got, c.want)
		}
	}
}
