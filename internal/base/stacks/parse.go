package stacks

import (
	"errors"
	"strconv"
	"strings"
)

// threadState stands for the state of a stack that belongs to no goroutine.
const threadState = "system"

// Parse reads text. It passes over what belongs to no stack, such as registers, and
// sets the dump's Err if it meets a stack that it cannot read or cannot give to a goroutine.
func Parse(text string) Dump {
	p := parser{text: text, messageEnd: len(text)}
	for line := range strings.Lines(text) {
		p.read(strings.TrimRight(line, "\r\n"))
		p.offset += len(line)
	}
	p.endStack()
	p.dump.Message = strings.TrimSpace(strings.ReplaceAll(text[:p.messageEnd], "\r\n", "\n"))
	if len(p.dump.Goroutines) > 0 && !strings.HasSuffix(text, "\n") {
		p.fail("it is cut short after", text[strings.LastIndexByte(text, '\n')+1:])
	}
	return p.dump
}

type parser struct {
	dump       Dump
	text       string
	offset     int // of the line that is being read
	messageEnd int

	current   *Goroutine // nil between stacks
	start     int        // of current's heading
	unlocated *Frame     // the frame whose file and line come next
	ancestry  bool       // the lines are those of a creator's stack, as GODEBUG=tracebackancestors adds them
}

func (p *parser) read(line string) {
	switch {
	case line == "runtime stack:":
		p.beginStack(&Goroutine{State: threadState})
	case isHeading(line):
		g, ok := parseHeading(line)
		if !ok {
			p.fail("unknown heading", line)
			p.endStack()
			return
		}
		p.beginStack(g)
	case line == "":
		p.endStack()
	case p.current != nil:
		p.readStackLine(line)
	case len(p.dump.Goroutines) > 0 && strings.HasPrefix(line, "\t"):
		p.fail("no goroutine has the frame", line)
	}
}

func (p *parser) readStackLine(line string) {
	g, frame := p.current, p.unlocated
	p.unlocated = nil
	switch {
	case p.ancestry:
	case strings.HasPrefix(line, "[originating from goroutine "):
		p.ancestry = true
	case strings.HasPrefix(line, "\t"):
		if frame != nil {
			frame.locate(line[1:])
		}
	case strings.HasPrefix(line, "created by "):
		if g.Creator.Function != "" {
			p.fail("a goroutine has a second creator", line)
			return
		}
		function, parent, _ := strings.Cut(line[len("created by "):], " in goroutine ")
		g.Creator.Function, g.Parent, p.unlocated = function, leadingNumber(parent), &g.Creator
	case strings.HasSuffix(line, ")") && strings.Contains(line, "("):
		if g.Creator.Function != "" {
			p.fail("no goroutine has the frame", line)
			return
		}
		g.Frames = append(g.Frames, Frame{Function: line[:strings.LastIndexByte(line, '(')]})
		p.unlocated = &g.Frames[len(g.Frames)-1]
	}
}

func (p *parser) beginStack(g *Goroutine) {
	p.endStack()
	p.current, p.start, p.messageEnd = g, p.offset, min(p.messageEnd, p.offset)
	p.dump.Goroutines = append(p.dump.Goroutines, g)
}

func (p *parser) endStack() {
	if p.current != nil {
		p.current.Text = p.text[p.start:p.offset]
	}
	p.current, p.unlocated, p.ancestry = nil, nil, false
}

func (p *parser) fail(what, line string) {
	if p.dump.Err == nil {
		p.dump.Err = errors.New("cannot read Go's goroutine dump: " + what + " " + strconv.Quote(line[:min(len(line), 200)]))
	}
}

func isHeading(line string) bool {
	rest, found := strings.CutPrefix(line, "goroutine ")
	return found && rest != "" && '0' <= rest[0] && rest[0] <= '9'
}

// parseHeading reads a line such as these. Labels are the program's own text, and may hold anything.
//
//	goroutine 7 gp=0xc0 m=0 [chan send, 2 minutes, synctest bubble 3]:
//	goroutine 7 [select labels:{"key": "value"}]:      Go 1.26
//	goroutine 7 [select] {key: value}:                 Go 1.27
func parseHeading(line string) (*Goroutine, bool) {
	name, rest, opened := strings.Cut(line, " [")
	status, labels, closed := strings.Cut(rest, "]")
	status, _, labelledInside := strings.Cut(status, " labels:{")
	switch {
	case !opened || !closed:
		return nil, false
	case labelledInside && strings.HasSuffix(line, "}]:"):
	case labels == ":", strings.HasPrefix(labels, " {") && strings.HasSuffix(labels, "}:"):
	default:
		return nil, false
	}
	g := &Goroutine{ID: leadingNumber(name[len("goroutine "):])}
	state, remarks, _ := strings.Cut(status, ",")
	_, bubble, _ := strings.Cut(remarks, "synctest bubble ")
	g.Bubble, g.Durable = leadingNumber(bubble), strings.Contains(state, " (durable)")
	for _, remark := range [...]string{" (leaked)", " (scan)", " (durable)"} {
		state, _, _ = strings.Cut(state, remark)
	}
	g.State = state
	return g, true
}

// locate reads a line such as "/src/main.go:12 +0x1d".
func (f *Frame) locate(line string) {
	for _, suffix := range [...]string{" fp=0x", " +0x"} {
		if at := strings.LastIndex(line, suffix); at >= 0 {
			line = line[:at]
		}
	}
	if colon := strings.LastIndexByte(line, ':'); colon >= 0 {
		f.File, f.Line = line[:colon], int(leadingNumber(line[colon+1:]))
	}
}

func leadingNumber(text string) (number uint64) {
	for i := 0; i < len(text) && '0' <= text[i] && text[i] <= '9'; i++ {
		number = 10*number + uint64(text[i]-'0')
	}
	return number
}
