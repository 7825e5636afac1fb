package main

import (
	"io"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

// reportText matches ddgen's findings, and not what Go printed before them.
var reportText = regexp.MustCompile(`(?ms)^((?:deadlock|leak|panic|exit|warning): [^\n]*\n  .*)^ddgen: recorded`)

func scriptReport(ts *testscript.TestScript, _ bool, _ []string) {
	match := reportText.FindStringSubmatch(ts.ReadFile("stderr"))
	if match == nil {
		match = []string{1: "no findings\n"}
	}
	_, err := io.WriteString(ts.Stdout(), match[1])
	ts.Check(err)
}
