// Package longtest marks the tests that take too long for every change. Most of them
// compile the standard library or ddgen's runtime again, under other flags or in another folder.
package longtest

import (
	"os"
	"testing"
)

// Enabled reports whether DDGEN_TEST_LONG is set.
func Enabled() bool { return os.Getenv("DDGEN_TEST_LONG") != "" }

// Require skips the test unless long tests are enabled.
func Require(t testing.TB) {
	t.Helper()
	if !Enabled() {
		t.Skip("a long test; DDGEN_TEST_LONG=1 runs it")
	}
}
