package rerun

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/history"
)

func (a *Attempt) isTest() bool {
	return slices.Contains(a.header.Args, "-test.paniconexit0") ||
		slices.ContainsFunc(a.process.Goroutines, func(g *history.Goroutine) bool { return g.Origin == history.Test })
}

// testArguments adapts the arguments that go test gave a test binary.
func testArguments(binary string, recorded []string) ([]string, error) {
	// The recording decides which parallel tests run together. Package testing must not hold any back.
	args := []string{binary, "-test.parallel=1000000"}
	for i := 1; i < len(recorded); i++ {
		switch name, value, joined := strings.Cut(strings.TrimLeft(recorded[i], "-"), "="); {
		case !strings.HasPrefix(recorded[i], "-"):
			args = append(args, recorded[i])
		case name == "test.shuffle" && (value == "on" || !joined && i+1 < len(recorded) && recorded[i+1] == "on"):
			return nil, errors.New("cannot replay a test binary that was started with -test.shuffle=on; record it with 'ddgen test', or with -test.shuffle=N")
		case name == "test.timeout":
			// A replay may be slower than its recording. It stops by itself where that timed out.
			if !joined && i+1 < len(recorded) {
				i++
				value = recorded[i]
			}
			if timeout, _ := time.ParseDuration(value); timeout > 0 {
				args = append(args, "-test.timeout="+max(timeout, 24*time.Hour).String())
			}
		case name == "test.v" && value == "test2json":
			args = append(args, "-test.v=true")
		case slices.Contains(droppedTestFlags, name):
			if !joined {
				i++
			}
		default:
			args = append(args, recorded[i])
		}
	}
	return args, nil
}

// droppedTestFlags are -parallel, and those that name files of the go command's or would overwrite the recording's results.
var droppedTestFlags = []string{
	"test.parallel", "test.testlogfile", "test.gocoverdir", "test.coverprofile", "test.outputdir",
	"test.cpuprofile", "test.memprofile", "test.blockprofile", "test.mutexprofile", "test.trace",
}
