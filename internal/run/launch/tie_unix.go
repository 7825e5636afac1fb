//go:build unix

package launch

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// killerScript reads lists of process ids. Its input ends when ddgen does, and it kills those of the last list.
const killerScript = `while read -r line; do pids=$line; done; [ -z "$pids" ] || kill -9 $pids`

// killer is a shell that outlives ddgen by a moment, since a process that gets SIGKILL can do nothing itself.
var killer struct {
	sync.Mutex
	shell *exec.Cmd
	input io.WriteCloser // nil until the shell runs
	pids  []int
}

// tie has processes killed when ddgen ends. Without a shell, only the death signal is left to do that.
func tie(pids ...int) (untie func()) {
	killer.Lock()
	defer killer.Unlock()
	killer.pids = append(killer.pids, pids...)
	if killer.input == nil {
		startKiller()
	}
	tellKiller()
	return func() {
		killer.Lock()
		defer killer.Unlock()
		for _, pid := range pids {
			at := slices.Index(killer.pids, pid) // it may be tied more than once
			killer.pids = slices.Delete(killer.pids, at, at+1)
		}
		tellKiller()
	}
}

func startKiller() {
	shell := exec.Command("/bin/sh", "-c", killerScript) // not named after ddgen, so that killing by name spares it
	shell.Dir, shell.Env = "/", []string{}
	leaveGroup(shell) // a signal to ddgen's group must not end it first
	input, err := shell.StdinPipe()
	if err == nil && shell.Start() == nil {
		killer.shell, killer.input = shell, input
	}
}

func tellKiller() {
	if killer.input != nil {
		_, _ = fmt.Fprintln(killer.input, strings.Trim(fmt.Sprint(killer.pids), "[]")) // this fails only if the shell was killed
	}
}

// Finish kills the processes that still run, and leaves no child behind. A command calls it last.
func Finish() {
	killer.Lock()
	defer killer.Unlock()
	if killer.input != nil {
		killer.input.Close()
		_ = killer.shell.Wait() // kill fails for a process that has just ended
		killer.shell, killer.input = nil, nil
	}
}
