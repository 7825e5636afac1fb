// Package stacks reads the goroutine dumps and crash reports that Go prints.
package stacks

import (
	"slices"
	"strconv"
	"strings"
)

// A Dump is a message and the stacks that follow it.
type Dump struct {
	Message    string // empty for a fatal error, whose message Go prints only to stderr
	Goroutines []*Goroutine
}

// A Goroutine is one stack of a dump.
type Goroutine struct {
	ID      int64
	State   string  // such as "running" or "chan receive"
	Frames  []Frame // innermost first
	Creator Frame
}

// A Frame is a call.
type Frame struct {
	Function string // with its import path
	File     string
	Line     int
}

// Parse reads text, and passes over whatever it does not understand.
func Parse(text string) Dump {
	var dump Dump
	var message strings.Builder
	var current *Goroutine
	var frame *Frame
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		switch g := heading(line); {
		case g != nil:
			current, frame, dump.Goroutines = g, nil, append(dump.Goroutines, g)
		case line == "runtime stack:":
			current, frame = &Goroutine{State: "system"}, nil
			dump.Goroutines = append(dump.Goroutines, current)
		case current == nil:
			message.WriteString(line + "\n")
		case strings.HasPrefix(line, "\t"):
			if frame != nil {
				frame.locate(line[1:])
			}
			frame = nil
		case strings.HasPrefix(line, "created by "):
			frame = &current.Creator
			frame.Function, _, _ = strings.Cut(line[len("created by "):], " in goroutine ")
		case strings.HasSuffix(line, ")") && strings.Contains(line, "(") && current.Creator.Function == "":
			current.Frames = append(current.Frames, Frame{Function: line[:strings.LastIndexByte(line, '(')]})
			frame = &current.Frames[len(current.Frames)-1]
		}
	}
	dump.Message = strings.TrimSpace(message.String())
	return dump
}

// heading reads a line such as "goroutine 7 [chan send, 2 minutes]:".
func heading(line string) *Goroutine {
	rest, ok := strings.CutPrefix(line, "goroutine ")
	if !ok || !strings.HasSuffix(line, "]:") {
		return nil
	}
	number, _, _ := strings.Cut(rest, " ")
	id, err := strconv.ParseInt(number, 10, 64)
	_, state, found := strings.Cut(rest[:len(rest)-len("]:")], "[")
	if err != nil || !found {
		return nil
	}
	for _, remark := range []string{",", " labels:", " (scan)", " (leaked)"} {
		state, _, _ = strings.Cut(state, remark)
	}
	return &Goroutine{ID: id, State: state}
}

// locate reads a line such as "/src/main.go:12 +0x1d".
func (f *Frame) locate(line string) {
	for _, suffix := range []string{" fp=0x", " +0x"} {
		if at := strings.LastIndex(line, suffix); at >= 0 {
			line = line[:at]
		}
	}
	if colon := strings.LastIndexByte(line, ':'); colon >= 0 {
		f.File = line[:colon]
		f.Line, _ = strconv.Atoi(line[colon+1:])
	}
}

// In reports whether the frame's function begins with any of prefixes.
func (f Frame) In(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(f.Function, prefix) })
}

// Calls reports whether any of g's functions begins with any of prefixes.
func (g *Goroutine) Calls(prefixes ...string) bool {
	return slices.ContainsFunc(g.Frames, func(f Frame) bool { return f.In(prefixes...) })
}

// Top returns the innermost frame that is not Go's own runtime or package sync.
func (g *Goroutine) Top() Frame {
	for _, frame := range g.Frames {
		if frame.Function != "panic" && !frame.In("runtime.", "sync.", "internal/") {
			return frame
		}
	}
	return Frame{}
}

// Asleep reports whether the dump is that of Go's own "all goroutines are asleep".
func (d Dump) Asleep() bool {
	running := false
	for _, g := range d.Goroutines {
		if g.Calls("runtime.checkdead") {
			return true
		}
		running = running || g.State == "running" || g.State == "system"
	}
	return d.Message == "" && len(d.Goroutines) > 0 && !running
}
