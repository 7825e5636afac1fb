//go:build unix

package rt_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A limit on the size of files stands in for a disk that is full from the start.
func TestOneWarningWhereThereIsNoRoom(t *testing.T) {
	if isChild() {
		exchange(30_000)
		return
	}
	for name, fault := range map[string]struct{ blocks, out, warning string }{
		"for anything":    {"0", "run", "cannot record"},
		"for the trace":   {"8", "run", "cannot record"},
		"for the program": {"400", "run", "cannot keep the program"},
		"no folder":       {"unlimited", "file/run", "cannot record"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "file"), nil, 0o600); err != nil {
				t.Fatal(err)
			}
			child, _ := command(t, os.Args[0], strings.Split(t.Name(), "/")[0], "DDGEN_KEEP_PROGRAM=1", "DDGEN_OUT="+filepath.Join(dir, fault.out))
			limited := exec.Command("sh", append([]string{"-c", `ulimit -f "$0" && exec "$@"`, fault.blocks}, child.Args...)...)
			limited.Env = child.Env
			output, err := limited.CombinedOutput()
			if err != nil || strings.Count(string(output), "ddgen: ") != 1 || !strings.Contains(string(output), fault.warning) {
				t.Fatalf("want success and one warning: %v\n%s", err, output)
			}
			if fault.warning != "cannot record" {
				if damage := read(t, filepath.Join(dir, fault.out)).Damage; !strings.Contains(damage, "recording failed after") {
					t.Errorf("the trace says %q", damage)
				}
			}
		})
	}
}
