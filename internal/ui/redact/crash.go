package redact

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ddgen/ddgen/internal/base/stacks"
)

// crashReport writes a crash report anew from its functions, positions and states.
// That leaves out a panic's value, the arguments of calls, goroutines' labels and registers.
func crashReport(report string) string {
	dump := stacks.Parse(report)
	var text strings.Builder
	if dump.Message != "" {
		text.WriteString(crashMessage(dump.Message) + "\n\n")
	}
	for _, g := range dump.Goroutines {
		writeStack(&text, g)
	}
	if dump.Err != nil { // a heading that cannot be read keeps the report from being taken for whole
		text.WriteString("goroutine 0 " + leftOut + "\n")
	}
	return text.String()
}

func writeStack(text *strings.Builder, g *stacks.Goroutine) {
	status := g.State
	if g.Durable {
		status += " (durable)"
	}
	if g.Bubble != 0 {
		status += fmt.Sprint(", synctest bubble ", g.Bubble)
	}
	fmt.Fprintf(text, "goroutine %d [%s]:\n", g.ID, status)
	for _, frame := range g.Frames {
		fmt.Fprintf(text, "%s(...)\n\t%s:%d\n", frame.Function, frame.File, frame.Line)
	}
	if g.Creator.Function != "" {
		fmt.Fprintf(text, "created by %s in goroutine %d\n\t%s:%d\n", g.Creator.Function, g.Parent, g.Creator.File, g.Creator.Line)
	}
	text.WriteString("\n")
}

// fixedWords matches as much of a message's first line as Go or ddgen wrote, whatever the program's data was.
var fixedWords = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`ddgen: .*`,
	`SIG[A-Z]+: [a-z/ -]+$`,
	`panic: test timed out after [0-9.hmsµn]+$`,
	`panic: (?:send on closed channel|close of (?:closed|nil) channel|assignment to entry in nil map|interface conversion)`,
	`panic: sync: (?:negative WaitGroup counter|WaitGroup is reused before previous Wait has returned|WaitGroup misuse: Add called concurrently with Wait)`,
	`panic: runtime error: (?:invalid memory address or nil pointer dereference|integer divide by zero|(?:index|slice bounds) out of range)`,
	`panic: runtime error`,
	`panic:`,
	`fatal error:`,
}, "|") + `)`)

func crashMessage(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	line, _, _ = strings.Cut(line, " [recovered")
	kept := fixedWords.FindString(line)
	if kept == line {
		return kept
	}
	return strings.TrimSpace(kept + " " + leftOut)
}
