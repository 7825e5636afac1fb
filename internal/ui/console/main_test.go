package console

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/ddgen/ddgen/internal/build"
)

// TestMain serves the go command, which calls the program that prepared a build for each of its tools.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != build.ToolHook {
		os.Exit(m.Run())
	}
	status, err := build.ServeTool(context.Background(), os.Args[2:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}
