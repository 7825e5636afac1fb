package explore

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// Most tests guard their waits with a timeout, and fail at once if the search holds up for that long what they wait for. That says nothing
// of the code. So such a failure is set apart, if the test did no more than give up and the search's delay accounts for the timeout.
// If the test goes on and finds something wrong, or its guard fires with little delay because something hangs, that is a finding.

// A Guard is a timeout at which a test gave up, because the search had held up its goroutines.
type Guard struct {
	Test      string        `json:"test"`
	Position  string        `json:"position"`
	Limit     time.Duration `json:"limit"` // nanoseconds, or 0 if the test measured the time itself
	Schedules int           `json:"schedules"`

	shortPosition string
}

var (
	// givesUp matches the beginning of a case that only ends a test.
	givesUp = regexp.MustCompile(`\.(Fatal|Error|Fail|FailNow|Panic)[fl]?n?\([^)]|\.Fail(Now)?\(\)|\bpanic\(|\.(Eventually|Never)\w*\(`)
	// passesError matches a complaint that only passes an error on, and saysTimeout the text of a timeout's.
	passesError = regexp.MustCompile(`(?i)err\w* != nil|NoError|\bNil\(|[(,]\s*\w*err\w*[),]`)
	saysTimeout = regexp.MustCompile(`(?i)time(d |-| )?out|deadline`)
	// measuresTime matches a complaint that something took too long.
	measuresTime = regexp.MustCompile(`(?i)(time\.Since\(.*\)|elapsed\w*|took|duration) >`)
)

// guardOf returns the guard that accounts for a failed test, or nil. output is the file that has what it printed.
func (t *trial) guardOf(f findings.Finding, run *history.Run, output string) *Guard {
	if t.journal.Delay == 0 || t.target.pattern == "" || f.Kind != findings.Exit && f.Kind != findings.Panic {
		return nil
	}
	found, latest := t.timeoutThatEndsTest(run)
	if found.site == nil && f.Kind == findings.Exit {
		printed, _ := os.ReadFile(output) // with none there is no complaint
		found = t.complaintOfTimeout(run, f.Tests, lastMessage(string(printed), f.Tests, t.target.program.Dir), latest)
	}
	if found.site == nil {
		return nil
	}
	return &Guard{
		Test: cmp.Or(cmp.Or(f.Tests...), t.target.test), Limit: found.limit,
		Position: history.Position(found.site), shortPosition: display.NewNames(run).Position(found.site),
	}
}

// timeoutThatEndsTest returns a forced one at which a test's source gives up. If there is none it returns the latest
// that was forced, unless the test has sat out a longer one since.
func (t *trial) timeoutThatEndsTest(run *history.Run) (ends, latest timeout) {
	for _, each := range timeoutsOf(run) {
		inTest := strings.HasSuffix(each.site.File, "_test.go")
		switch forced := t.mayHaveForced(each); {
		case forced && inTest && givesUp.MatchString(caseAt(each.site)):
			return each, each
		case forced:
			latest = each
		case inTest || each.goroutine.Origin == history.Test:
			latest = timeout{}
		}
	}
	return timeout{}, latest
}

// complaintOfTimeout returns the line of what a test said, with its limit, if that only tells of a forced timeout.
func (t *trial) complaintOfTimeout(run *history.Run, tests []string, said string, latest timeout) timeout {
	match := messageStart.FindStringSubmatch(said)
	if match == nil {
		return timeout{}
	}
	site := &trace.Site{File: filepath.Join(t.target.program.Dir, match[1])}
	site.Line, _ = strconv.Atoi(match[2])
	matches := func(pattern *regexp.Regexp, at *trace.Site, from, to int) bool {
		return slices.ContainsFunc(sourceLines(at.File, at.Line+from, at.Line+to), pattern.MatchString)
	}
	tellsOfTimeout, onlyPassesError := saysTimeout.MatchString(said[len(match[0]):]), matches(passesError, site, -1, 0)
	// A helper's complaint has its caller's line.
	if latest.site != nil && tellsOfTimeout && (onlyPassesError || matches(passesError, latest.site, 1, 2) && matches(givesUp, latest.site, 1, 2)) {
		return timeout{site: site, limit: latest.limit}
	}
	switch last, polling := retriesOf(run, tests); {
	case polling.site != nil && t.mayHaveForced(polling):
		return timeout{site: site, limit: polling.limit}
	case last.site != nil && t.mayHaveForced(last) && (onlyPassesError || tellsOfTimeout || history.Position(last.site) == history.Position(site)):
		return timeout{site: site, limit: last.limit}
	case matches(measuresTime, site, -1, 0):
		return timeout{site: site}
	}
	return timeout{}
}

// caseAt returns the first lines of the case of a select at a site, or else the site's own line.
func caseAt(site *trace.Site) string {
	lines := sourceLines(site.File, site.Line, site.Line+4)
	if len(lines) == 0 || !strings.HasPrefix(lines[0], "case ") {
		return strings.Join(lines[:min(len(lines), 1)], "")
	}
	ends := func(line string) bool {
		return slices.ContainsFunc([]string{"case ", "default:", "}", "if ", "for "}, func(word string) bool { return strings.HasPrefix(line, word) })
	}
	if end := slices.IndexFunc(lines[1:], ends); end >= 0 {
		lines = lines[:end+1]
	}
	return strings.Join(lines, "\n")
}

// setGuardsApart takes the failures out of a trial's findings that only a guard accounts for.
func (t *trial) setGuardsApart(run *history.Run, output string) {
	t.findings = slices.DeleteFunc(t.findings, func(f findings.Finding) bool {
		guard := t.guardOf(f, run, output)
		if guard != nil {
			t.guards = append(t.guards, guard)
		}
		return guard != nil
	})
}

// addGuards counts a trial's guards among those of the search, of which each test has one.
func addGuards(all, more []*Guard) []*Guard {
	for _, guard := range more {
		at := slices.IndexFunc(all, func(other *Guard) bool { return other.Test == guard.Test })
		if at < 0 {
			at, all = len(all), append(all, guard)
		}
		all[at].Schedules++
	}
	return all
}

// guardsText returns the paragraph of a report on its guards.
func guardsText(guards []*Guard) string {
	if len(guards) == 0 {
		return ""
	}
	const most = 5
	text := "set apart: " + display.Count(len(guards), "test") + " only gave up at a timeout, when the search had held up goroutines for about as long\n"
	for _, guard := range guards[:min(len(guards), most)] {
		text += "  " + display.Clip(guard.Test, maxName) + " at " + guard.shortPosition
		if guard.Limit > 1 {
			text += ", after " + rounded(guard.Limit).String()
		}
		text += "\n"
	}
	if len(guards) > most {
		text += "  and " + display.Number(len(guards)-most) + " more, which --json lists\n"
	}
	return text + "  a loaded machine can do that too; with --max-delay they are findings\n\n"
}
