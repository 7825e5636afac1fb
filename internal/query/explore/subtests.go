package explore

import (
	"regexp"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
)

// Suites in the style of testify or gRPC are one test, whose subtests are the real ones. A schedule of them all takes long,
// and has few switches in each. So the subtests of a long test are also searched alone, each if it passes so.

// subtestsOf returns the names, below that of a top-level test, of those that it has run itself.
func subtestsOf(process *history.Process, test string) (names []string) {
	for _, g := range process.Goroutines {
		if name, below := strings.CutPrefix(g.Function(), test+"/"); below && g.Origin == history.Test && g.Parent != nil && g.Parent.Function() == test {
			names = append(names, name)
		}
	}
	return names
}

// maxSubtests keeps the rows of a large table from crowding out other tests.
const maxSubtests = 200

// addSubtests follows the first schedule of a target.
func (s *explorer) addSubtests(first *trial) {
	whole := first.target
	if whole.isSubtest && first.fails() { // it needs those before it, which the whole test has
		whole.settled, first.findings = true, nil
	}
	if whole.isSubtest || first.summary.events < longTarget/4 || first.fails() || len(first.subtests) < 2 || len(first.subtests) > maxSubtests {
		return
	}
	for _, name := range first.subtests {
		s.targets = append(s.targets, whole.subtest(name))
	}
}

// subtest returns the target for one of t's.
func (t *Target) subtest(name string) *Target {
	levels := strings.Split(t.test+"/"+name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	if given := splitOutsideBrackets(splitOutsideBrackets(t.pattern, '|')[0], '/'); len(given) > len(levels) {
		levels = append(levels, given[len(levels):]...)
	}
	return &Target{
		Name: t.Name + "/" + name, test: t.test, pattern: strings.Join(levels, "/"), isSubtest: true,
		program: t.program, racePath: t.racePath, realSockets: t.realSockets,
	}
}
