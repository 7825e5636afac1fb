package explore

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/display"
	"github.com/ddgen/ddgen/internal/findings"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/stacks"
	"github.com/ddgen/ddgen/logging/trace"
)

// The kinds of finding that only a search has.
const (
	Race findings.Kind = "race"
	Spin findings.Kind = "spin"
)

// Kinds lists all that a search can find.
var Kinds = []findings.Kind{findings.Deadlock, findings.Leak, findings.Panic, findings.Exit, Race, Spin}

// spin returns the finding for an abandoned trial that would never have ended.
// Being long is no proof of that, so it takes other schedules of the target that are far shorter.
func (s *search) spin(t *trial, run *history.Run) []findings.Finding {
	process := run.Processes[0]
	var witnesses []findings.Witness
	switch {
	case t.abandoned == spun, t.abandoned == tooLong && t.target.length > 0 && t.target.length < maxSteps/50:
		witnesses = pollers(process, t.abandoned == spun)
	case t.abandoned == timedOut && t.target.longest > 0 && t.took > 10*t.target.longest:
		for _, stack := range stacks.Parse(process.Trace.Crash()).Goroutines {
			if site := ownFrame(process, stack.Frames); site != nil && strings.HasPrefix(stack.State, "runn") {
				// Which line of its loop the signal finds it at is chance.
				witnesses = append(witnesses, findings.Witness{Site: site, Identity: site.Function, Fact: "keeps running, with no recorded operation"})
			}
		}
	}
	if len(witnesses) == 0 {
		return nil
	}
	return []findings.Finding{findings.New(run, Spin, "the program keeps running and never ends", witnesses)}
}

// pollers returns the sites of the loop in which a process spent its last events.
func pollers(process *history.Process, idle bool) (witnesses []findings.Witness) {
	const window = 5000
	var latest [window]trace.Record
	count := 0
	for r, err := range process.Trace.Causal() {
		if err == nil && r.Kind.IsEvent() {
			latest[count%window], count = *r, count+1
		}
	}
	repeats, who := map[uint32]int{}, map[uint32]uint64{}
	for _, r := range latest[:min(count, window)] {
		repeats[r.Site], who[r.Site] = repeats[r.Site]+1, r.Goroutine
	}
	fact := "goes round and round"
	if idle {
		fact = "polls, and nothing is left that could change the answer"
	}
	for number, site := range process.Sites() {
		number := uint32(number + 1)
		if g := slices.IndexFunc(process.Goroutines, func(g *history.Goroutine) bool { return g.Number() == who[number] }); repeats[number] > 10 && g >= 0 {
			witnesses = append(witnesses, findings.Witness{Goroutine: process.Goroutines[g], Site: site, Fact: fact})
		}
	}
	return witnesses
}

// ownFrame returns the innermost frame in a folder with instrumented code, or nil.
// Frames of ddgen's runtime within it mean that it is not running its own code.
func ownFrame(process *history.Process, frames []stacks.Frame) *trace.Site {
	for _, frame := range frames {
		if slices.ContainsFunc(process.Sites(), func(s *trace.Site) bool { return path.Dir(s.File) == path.Dir(frame.File) }) {
			return &trace.Site{File: frame.File, Line: frame.Line, Function: frame.Function}
		}
	}
	return nil
}

var (
	raceReport = regexp.MustCompile(`(?s)WARNING: DATA RACE\n(.*?)\n={18}`)
	raceAccess = regexp.MustCompile(`(?i)^(?:previous )?((?:atomic )?(?:read|write)) at 0x\w+ by `)
	raceFrame  = regexp.MustCompile(`(?m)^  (\S.*)\(\)\n +(.+):(\d+)(?: \+0x\w+)?$`)
)

// parseRaces reads the race detector's reports in a program's output.
func parseRaces(output string, run *history.Run) (races []findings.Finding) {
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
				if !strings.HasPrefix(match[1], path.Dir(bundle.Entry)+"/internal/") && !strings.HasPrefix(match[1], bundle.Entry+".") {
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
		if !slices.ContainsFunc(races, func(f findings.Finding) bool { return f.Fingerprint == race.Fingerprint }) {
			races = append(races, race)
		}
	}
	return races
}
