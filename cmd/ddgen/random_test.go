package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/testenv/randomprogram"
)

var (
	randomCount = flag.Int("random.programs", 12, "how many random programs to compare")
	randomSeed  = flag.Uint64("random.seed", 1, "the seed of the first random program")
	randomRace  = flag.Bool("random.race", false, "record the random programs with the race detector")
)

// TestRandomPrograms requires that a recording computes what the native program
// does, and that its replay also repeats all that the schedule decided.
func TestRandomPrograms(t *testing.T) {
	t.Parallel()
	const batch = 50
	for done := 0; done < *randomCount; done += batch {
		comparePrograms(t, *randomSeed+uint64(done), min(batch, *randomCount-done))
	}
}

func comparePrograms(t *testing.T, first uint64, count int) {
	dir := t.TempDir()
	for name, text := range map[string]string{"go.mod": "module random\n\ngo 1.25\n", "main.go": randomprogram.Source(first, count)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	environment := append(os.Environ(), "DDGEN_STORE="+filepath.Join(dir, "store"))
	for name, value := range sharedEnvironment(t) {
		environment = append(environment, name+"="+value)
	}
	execute := func(t *testing.T, variables []string, program string, args ...string) string {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		defer cancel()
		command := exec.CommandContext(ctx, program, args...)
		var messages strings.Builder
		command.Dir, command.Env, command.Stderr = dir, slices.Concat(environment, variables), &messages
		output, err := command.Output()
		if err != nil {
			t.Fatalf("%s %v: %v\n%s%s", program, args, err, output, &messages)
		}
		return string(output)
	}
	native, recorded := filepath.Join(dir, "native.exe"), filepath.Join(dir, "recorded.exe")
	execute(t, nil, "go", "build", "-o", native, ".")
	execute(t, nil, "ddgen", "build", "-race="+strconv.FormatBool(*randomRace), "-o", recorded, ".")

	for seed := first; seed < first+uint64(count); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			argument, run := fmt.Sprint(seed), t.TempDir()
			processors := func(turn uint64) string { return "GOMAXPROCS=" + []string{"1", "2", "8"}[turn%3] }
			want, _, _ := strings.Cut(execute(t, nil, native, argument), "\n")
			recording := execute(t, []string{"DDGEN_OUT=" + run, processors(seed)}, recorded, argument)
			if got, _, _ := strings.Cut(recording, "\n"); got != want || !strings.HasPrefix(want, "result ") {
				t.Errorf("recorded, the program prints %q, and natively %q", got, want)
			}
			if replay := execute(t, []string{processors(seed / 3)}, "ddgen", "replay", run); replay != recording {
				t.Errorf("the recording printed\n%sand its replay\n%s", recording, replay)
			}
		})
	}
}
