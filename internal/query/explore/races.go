package explore

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

var (
	raceReport = regexp.MustCompile(`(?s)WARNING: DATA RACE\n(.*?)\n={18}`)
	raceAccess = regexp.MustCompile(`(?i)^(?:previous )?((?:atomic )?(?:read|write)) at 0x\w+ by `)
	raceFrame  = regexp.MustCompile(`(?m)^  (\S.*)\(\)\n +(.+):(\d+)(?: \+0x\w+)?$`)
)

// parseRaces reads the race detector's reports in a program's output. It also returns, by fingerprint, the functions that race.
func parseRaces(output string, run *history.Run) (races []findings.Finding, functions map[string][]string) {
	functions = map[string][]string{}
	for _, report := range raceReport.FindAllStringSubmatch(output, -1) {
		var witnesses []findings.Witness
		for paragraph := range strings.SplitSeq(report[1], "\n\n") {
			access := raceAccess.FindStringSubmatch(paragraph)
			if access == nil {
				continue
			}
			var frames []stacks.Frame
			for _, match := range raceFrame.FindAllStringSubmatch(paragraph, -1) {
				line, _ := strconv.Atoi(match[3])
				if runtimepath.Machinery(match[1]) == "" {
					frames = append(frames, stacks.Frame{Function: match[1], File: match[2], Line: line})
				}
			}
			site := ownFrame(run.Processes[0], frames)
			if site == nil && len(frames) > 0 {
				site = &trace.Site{File: frames[0].File, Line: frames[0].Line, Function: frames[0].Function}
			} else if site == nil {
				continue
			}
			fact := fmt.Sprintf("%ss the memory, in %s", strings.ToLower(access[1]), display.Clean(path.Base(site.Function)))
			witnesses = append(witnesses, findings.Witness{Site: site, Identity: site.Function, Fact: fact})
		}
		race := findings.New(run, Race, "two goroutines use the same memory, and nothing orders them", witnesses)
		race.Remarks = []string{"the race detector's whole report is in the run's " + outputFile}
		races = append(races, race)
		for _, w := range witnesses {
			functions[race.Fingerprint] = append(functions[race.Fingerprint], functionOf(w.Site))
		}
	}
	return races, functions
}

// ownFrame returns the innermost frame in a folder of the user's with recorded operations or calls, or nil.
// Frames of ddgen's runtime within it mean that it is not running its own code.
func ownFrame(process *history.Process, frames []stacks.Frame) *trace.Site {
	for _, frame := range frames {
		if slices.ContainsFunc(process.Sites(), func(s *trace.Site) bool { return isUsersLine(s) && path.Dir(s.File) == path.Dir(frame.File) }) {
			return &trace.Site{File: frame.File, Line: frame.Line, Function: frame.Function}
		}
	}
	return nil
}
