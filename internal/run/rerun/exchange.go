package rerun

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/source"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file describes the requests that a hermetic replay makes of the system.

const maxRequest = 300 // characters

// comparedRequest is [Attempt.compared] for a request.
func (a *Attempt) comparedRequest(side, request string, site trace.Site) string {
	return a.side(side, a.placed(display.Clip(request, maxRequest), site, true), site)
}

// siteOfRequest returns the user's call that makes a place's request.
func (a *Attempt) siteOfRequest(p job.Place) trace.Site {
	site := a.siteOf(p)
	if site.Inner == nil && p.CallFile != "" {
		site.File = p.CallFile
	}
	if a.options.Binary != "" { // the files that fit the recording are not those of this build
		return site
	}
	return a.withLine(site)
}

// withLine gives its text to a site that was read from a stack, if the file is at hand.
func (a *Attempt) withLine(site trace.Site) trace.Site {
	site.Source = source.FilesOf(a.process).Line(&site)
	return site
}

// differsInData reports whether a goroutine puts data out by the same system call as in the recording, and yet has diverged.
func differsInData(p job.Place) bool {
	const beforeData = `) of "` // see [trace.DescribeRequest]
	then, _, _ := strings.Cut(p.Recorded, "(")
	now, _, _ := strings.Cut(p.Now, "(")
	return then == now && strings.Contains(p.Recorded, beforeData) && strings.Contains(p.Now, beforeData)
}

// comparePanics fails a hermetic replay that ended with another panic than its recording. Go prints that, and so no exchange has it.
func (a *Attempt) comparePanics() error {
	then := panicOf(a.process.Trace.Crash())
	if then == "" || a.options.Live || a.options.Binary != "" {
		return nil
	}
	folder := os.DirFS(a.Dir()) // whose path may hold a pattern's characters
	reports, _ := fs.Glob(folder, "*"+wire.CrashSuffix)
	now := ""
	for _, name := range reports {
		report, _ := fs.ReadFile(folder, name) // with none, it did not panic
		now = panicOf(string(report))
	}
	if now == "" || hexadecimal.ReplaceAllString(then, "") == hexadecimal.ReplaceAllString(now, "") {
		return nil
	}
	return a.failure(evidence{otherData: true}, "replay diverged after its last event\n  recorded: %s\n  now:      %s\n",
		display.Clip(then, maxRequest), display.Clip(now, maxRequest))
}

var hexadecimal = regexp.MustCompile(`0x[0-9a-f]+`)

// panicOf returns the first line of a crash report if that is a panic's.
func panicOf(report string) string {
	if line, _, _ := strings.Cut(report, "\n"); strings.HasPrefix(line, "panic: ") {
		return line
	}
	return ""
}

// Unrecorded says which input the recording lacked, if that is why a replay that has branched has ended. Otherwise it returns nil.
func (a *Attempt) Unrecorded() error {
	if result, _ := a.Task.Result(); result.Outcome == job.Unrecorded {
		return a.unrecorded(result)
	}
	return nil
}

func (a *Attempt) unrecorded(result job.Result) error {
	who, site := "the program", trace.Site{}
	if len(result.Places) == 1 {
		who, site = a.name(result.Places[0].Goroutine), a.siteOfRequest(result.Places[0])
	}
	return fmt.Errorf("the branch has ended, since %s needs input that was never recorded\n%s  with --live, a branch uses the real world",
		who, a.comparedRequest("request", result.Why, site))
}
