package explore

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history/display"
)

// quote adds what a failed test or program said last, which the trace does not hold.
func (f *Finding) quote(v *openTrial) {
	output, err := os.ReadFile(filepath.Join(v.keep, outputFile))
	if f.Kind != findings.Exit || err != nil {
		return
	}
	said := strings.TrimSpace(string(output))
	said = said[strings.LastIndexByte(said, '\n')+1:]
	if v.target.pattern != "" {
		said = lastMessage(string(output), f.Tests, v.target.program.Dir)
	}
	if said == "" {
		return
	}
	f.Remarks = append(f.Remarks, "it said: "+display.Clip(said, 200))
	if match := messageStart.FindStringSubmatch(said); match != nil && v.target.pattern != "" {
		if _, err := os.Stat(filepath.Join(v.target.program.Dir, match[1])); err == nil {
			f.Positions = merge([]string{filepath.Join(v.target.program.Dir, match[1]) + ":" + match[2]}, f.Positions)
		}
	}
}

var messageStart = regexp.MustCompile(`^(\S+\.go):(\d+):`)

// lastMessage returns, as one line, the last complaint of the first of tests, or what an example got. dir holds their source.
func lastMessage(output string, tests []string, dir string) string {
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
	return cmp.Or(lastComplaint(after, dir), lastComplaint(before, dir)) // with -v, messages come first
}

func lastComplaint(output, dir string) string {
	var words []string
	continues := false
	for line := range strings.Lines(output) {
		indented, line := strings.HasPrefix(line, "    "), strings.TrimSpace(line)
		if match := messageStart.FindStringSubmatch(line); indented && match != nil {
			continues = !onlyLogs(filepath.Join(dir, match[1]), match[2])
			if continues {
				words = nil
			}
		}
		continues = continues && indented
		if continues {
			words = append(words, strings.Fields(line)...)
		}
	}
	return testifyTrace.ReplaceAllString(strings.Join(words, " "), "")
}

var testifyTrace = regexp.MustCompile(`Error Trace: .*? Error: `)

var logCall = regexp.MustCompile(`\.Logf?\(`)

// onlyLogs reports whether a line of source calls t.Log, whose output looks the same as t.Error's.
func onlyLogs(path, line string) bool {
	number, _ := strconv.Atoi(line)
	return slices.ContainsFunc(sourceLines(path, number, number), logCall.MatchString)
}

// sourceLines returns those of a file from first to last that it has, trimmed.
func sourceLines(path string, first, last int) (lines []string) {
	source, _ := os.ReadFile(path)
	for i, line := range strings.Split(string(source), "\n") {
		if first <= i+1 && i < last {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}
