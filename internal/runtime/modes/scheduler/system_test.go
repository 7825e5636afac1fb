package scheduler

import (
	"fmt"
	"testing"

	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/runtime/quiesce"
)

func stack(id int, state, top, creator string) string {
	text := fmt.Sprintf("goroutine %d [%s]:\n%s()\n\t/src/a.go:1 +0x1\n", id, state, top)
	if creator != "" {
		text += fmt.Sprintf("created by %s in goroutine 1\n\t/src/a.go:2 +0x1\n", creator)
	}
	return text + "\n"
}

func TestIsStuck(t *testing.T) {
	reader := stack(2, "IO wait", "internal/poll.runtime_pollWait", "testing.runExample")
	stuckExample := stack(1, "sync.WaitGroup.Wait", "sync.runtime_SemacquireWaitGroup", "")
	endedExample := stack(1, "chan receive", "testing.runExample.func2", "")
	for _, c := range []struct {
		name, dump string
		stuck      bool
	}{
		{"an example has ended, and its reader is still in the poller", endedExample + reader, false},
		{"the same, with the reader first", reader + endedExample, false},
		{"an example is stuck, and only its reader waits for input", stuckExample + reader, true},
		{"another goroutine waits for input", stuckExample + reader + stack(3, "IO wait", "internal/poll.runtime_pollWait", "main.serve"), false},
		{"a test waits for its subtest", stack(1, "chan receive", "testing.(*T).Run", "") + stack(2, "chan send", "main.work", "testing.(*T).Run"), true},
		{"the dump cannot be read", stuckExample + "goroutine 2 of another kind [select\n", false},
	} {
		if got := (&scheduler{core: new(core)}).isStuck(quiesce.ViewOf(stacks.Parse(c.dump))); got != c.stuck {
			t.Errorf("%s: stuck is %t", c.name, got)
		}
	}
}
