package rt_test

import (
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/testenv/longtest"
)

// A case points to a value on its goroutine's stack, and Go adjusts only the
// stack's own pointers when it moves a stack. So a case that reached the heap
// would deliver wrong values, and only now and then.
func TestCasesStayOnTheStack(t *testing.T) {
	if race.Enabled {
		longtest.Require(t)
	}
	output, err := exec.Command("go", "build", "-race="+strconv.FormatBool(race.Enabled), "-gcflags=-m", "../internal/runtime/ops/channel", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, parameter := range []string{`channel/lone.go:.*: value`, `channel/select.go:.*: cases`, `variables.go:.*: values`} {
		if !regexp.MustCompile(parameter + ` does not escape`).Match(output) {
			t.Errorf("the compiler does not say that %s stays on the stack", parameter)
		}
	}
	if leak := regexp.MustCompile(`(lone|select|variables).go:.*(leaking param( content)?|moved to heap): (value|cases|values|local)\b`).Find(output); leak != nil {
		t.Errorf("%s", leak)
	}
}
