package patch

import (
	"testing"
)

func TestSameExports(t *testing.T) {
	archive := func(exports, code string) []byte { return []byte("!<arch>\n$$B\n" + exports + "\n$$\n" + code) }
	if !SameExports(archive("a", "x"), archive("a", "y")) || SameExports(archive("a", "x"), archive("b", "x")) || SameExports(nil, nil) {
		t.Error("only export data that is there and equal is the same")
	}
}
