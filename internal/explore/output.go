package explore

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ddgen/ddgen/internal/display"
	"github.com/ddgen/ddgen/internal/findings"
)

// quote adds what a failed test or program said last, which the trace does not hold.
func (f *Finding) quote(v *view) {
	output, err := os.ReadFile(filepath.Join(v.keep, outputFile))
	if f.Kind != findings.Exit || err != nil {
		return
	}
	said := strings.TrimSpace(string(output))
	said = said[strings.LastIndexByte(said, '\n')+1:]
	if v.target.pattern != "" {
		said = lastMessage(string(output), f.Tests)
	}
	if said == "" {
		return
	}
	f.Remarks = append(f.Remarks, "it printed last: "+display.Clip(said, 200))
	if match := messageStart.FindStringSubmatch(said); match != nil && v.target.pattern != "" {
		if _, err := os.Stat(filepath.Join(v.target.program.Dir, match[1])); err == nil {
			f.Positions = merge([]string{filepath.Join(v.target.program.Dir, match[1]) + ":" + match[2]}, f.Positions)
		}
	}
}

var messageStart = regexp.MustCompile(`^(\S+\.go):(\d+):`)

// lastMessage returns, as one line, the last that the first of tests logged, or what an example got.
func lastMessage(output string, tests []string) string {
	name := ""
	if len(tests) > 0 {
		name = tests[0] + " ("
	}
	before, after, failed := strings.Cut(output, "--- FAIL: "+name)
	if !failed {
		return ""
	}
	_, after, _ = strings.Cut(after, "\n")
	if strings.HasPrefix(after, "got:\n") {
		got, _, _ := strings.Cut(after, "\nFAIL\n")
		return strings.Join(strings.Fields(got), " ")
	}
	after, _, _ = strings.Cut(after, "--- ")
	return cmp.Or(lastLogged(after), lastLogged(before)) // with -v, messages come first
}

func lastLogged(output string) string {
	var words []string
	continues := false
	for line := range strings.Lines(output) {
		indented, line := strings.HasPrefix(line, "    "), strings.TrimSpace(line)
		if indented && messageStart.MatchString(line) {
			words, continues = nil, true
		}
		if continues = continues && indented; continues {
			words = append(words, strings.Fields(line)...)
		}
	}
	return strings.Join(words, " ")
}
