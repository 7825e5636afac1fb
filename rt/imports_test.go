package rt_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/ddgen/ddgen/"

// dependencies lists all that the packages import on a system, and marks the standard library with a leading "std:".
func dependencies(t *testing.T, system string, patterns ...string) []string {
	cmd := exec.Command("go", append([]string{"list", "-deps", "-f", "{{if .Standard}}std:{{end}}{{.ImportPath}}"}, patterns...)...)
	cmd.Env = append(cmd.Environ(), "GOOS="+system)
	output, err := cmd.Output()
	paths := strings.Fields(string(output))
	if err != nil || !slices.Contains(paths, module+"rt") {
		t.Fatalf("go list: %v\n%s", err, output)
	}
	return paths
}

func TestImportRules(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		// The runtime is linked into other people's programs.
		for _, path := range dependencies(t, system, "../rt/...", "../clock/...", "../logging/...", "../replay/...", "../internal/runtime/...") {
			own := slices.ContainsFunc([]string{"rt", "clock", "logging", "replay", "snapshot", "internal/runtime"}, func(root string) bool {
				return strings.HasPrefix(path+"/", module+root+"/")
			})
			if !own && !strings.HasPrefix(path, "std:") {
				t.Errorf("on %s the runtime imports %s", system, path)
			}
		}
		// What rt imports cannot be instrumented, and cgo turns off Go's deadlock error.
		for _, path := range dependencies(t, system, ".") {
			if slices.Contains([]string{"std:net", "std:context", "std:os/signal", "std:testing", "std:runtime/cgo"}, path) {
				t.Errorf("on %s rt reaches %s", system, path)
			}
		}
	}
}
