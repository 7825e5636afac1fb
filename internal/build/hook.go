package build

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/scratch"
)

// The first arguments with which the go command calls ddgen back. The second is the plan's
// scratch folder, through which the two processes talk; go's own arguments follow.
const (
	ToolHook = "go-tool"
	ExecHook = "go-exec"
)

// Files in the scratch folder.
const (
	execJobFile    = "exec.json"
	toolJobFile    = "tool.json"
	toolChainFile  = "toolexec.json" // apart from the job, which most tools do not need
	toolFailedMark = "tool-failed"
	testRanMark    = "test-ran"
)

// hookCommand returns the value of a flag that makes go call ddgen back.
func (p *Plan) hookCommand(hook string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return cmdline.Join(self, hook, p.scratch.Path)
}

// exitWithPlan ends a hook, and with it the process that it runs, once the ddgen that made the plan is gone.
// The go command stands between the two, and ties nothing that it starts to itself.
func exitWithPlan(dir string) {
	const killed = 128 + 9
	if scratch.AwaitOwner(dir) {
		os.Exit(killed)
	}
}

func writeJSON[T any](name string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(name, text, 0o600)
}

func readJSON[T any](name string, into *T) error {
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// appendFile is safe for several hooks at once.
func appendFile(name, text string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func mark(scratch, name string) error { return os.WriteFile(filepath.Join(scratch, name), nil, 0o600) }

func marked(scratch, name string) bool {
	_, err := os.Stat(filepath.Join(scratch, name))
	return err == nil
}
