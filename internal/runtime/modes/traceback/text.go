package traceback

import "runtime"

// translateAll writes the native form of what runtime.Stack returned, and returns its length.
//
//go:norace
func translateAll(out []byte, raw string) int {
	w := writer{buffer: out}
	for raw != "" && w.length < len(out) {
		end := index(raw, "\n\n") + 1
		if end == 0 {
			end = len(raw)
		}
		before := w.length
		if before > 0 {
			w.byte('\n')
		}
		if !w.goroutine(raw[:end]) {
			w.length = before
		}
		raw = raw[min(end+1, len(raw)):]
	}
	return w.length
}

// translate is [translateAll] for one goroutine of a crash report.
//
//go:norace
func translate(out []byte, raw string) int {
	w := writer{buffer: out}
	w.goroutine(raw)
	return w.length
}

// An entry is a frame or a "created by", which have two lines, or any other line.
type entry struct {
	text           string // with its last line end
	function, file string // empty for another line
	line           int
	creator        bool
}

const createdBy = "created by "

// firstEntry returns the entry with which text begins.
//
//go:norace
func firstEntry(text string) entry {
	call, rest := cut(text, "\n")
	position, after := cut(rest, "\n")
	e := entry{text: text[:len(text)-len(after)], creator: hasPrefix(call, createdBy)}
	arguments, colon := lastIndex(call, '('), lastIndex(position, ':')
	switch {
	case !hasPrefix(position, "\t") || colon < 0 || !e.creator && arguments < 0:
		return entry{text: text[:len(text)-len(rest)]}
	case e.creator:
		e.function, _ = cut(call[len(createdBy):], " in goroutine ")
	default:
		e.function = call[:arguments]
	}
	e.file = position[1:colon]
	e.line, _ = cutNumber(position[colon+1:])
	return e
}

// maxFrames is more than Go prints of one stack.
const maxFrames = 128

// goroutine writes the native form of one goroutine's heading and stack. It reports false if there is none.
//
//go:norace
func (w *writer) goroutine(raw string) bool {
	heading, body := cut(raw, "\n")
	var classes [maxFrames]class
	var creator entry
	count := 0
	for rest := body; rest != "" && !creator.creator && count < maxFrames; {
		e := firstEntry(rest)
		rest = rest[len(e.text):]
		if e.creator {
			creator = e
		} else if e.function != "" {
			classes[count] = classify(e.function, e.file, e.line)
			count++
		}
	}
	number, state, remarks := splitHeading(heading)
	v := newView(classes[:count], state)
	if v.hidden {
		return false
	}
	if v.raw {
		w.text(raw)
		return true
	}
	w.text(number, v.state, remarks, "\n")
	if v.wait != nil {
		w.wait(v.wait, firstEntry(body))
	}
	if v.starting && creator.creator { // as Go shows a goroutine that has not run yet
		_, position := cut(creator.text, "\n")
		w.name(creator)
		w.text(".gowrap1()\n", position)
		if isWrapped(creator.file, creator.line) { // Go shows this frame only below a wrapper, and leak checkers go by it
			w.native(&goexit)
		}
	}
	for i := 0; body != ""; {
		e := firstEntry(body)
		body = body[len(e.text):]
		switch {
		case e.function == "":
			w.text(e.text)
		case e.creator:
			w.creator(e)
		case i >= count: // of an ancestor, under GODEBUG=tracebackancestors
			w.frame(e, classify(e.function, e.file, e.line))
		default:
			if i >= v.first && !v.starting {
				w.frame(e, classes[i])
			}
			i++
		}
	}
	return true
}

// splitHeading splits "goroutine 7 [select (durable), synctest bubble 1]:" around the word select.
//
//go:norace
func splitHeading(heading string) (before, state, after string) {
	begin := index(heading, "[") + 1
	end := begin
	for end < len(heading) && !hasAnyPrefix(heading[end:], stateEnds) {
		end++
	}
	return heading[:begin], heading[begin:end], heading[end:]
}

var stateEnds = []string{"]", ",", " (", " labels:"}

// wait writes the frames of a wait. It has those of package runtime only if the raw stack, whose first frame is top, has them.
//
//go:norace
func (w *writer) wait(wait *wait, top entry) {
	showsRuntime := top.function == gopark
	if showsRuntime {
		w.text(top.text)
	}
	for i := range wait.frames {
		if f := &wait.frames[i]; showsRuntime || !hasPrefix(f.name, "runtime.") {
			w.native(f)
		}
	}
}

const gopark = "runtime.gopark"

var goexit = function{name: "runtime.goexit"}

//go:norace
func (w *writer) frame(e entry, c class) {
	switch native := rules[c.rule].native; {
	case native != nil && native.name != timerCreator:
		w.native(native)
	case !c.kind.isOwn():
		w.name(e)
		w.text(e.text[len(e.function):])
	}
}

//go:norace
func (w *writer) creator(e entry) {
	call, position := cut(e.text, "\n")
	parent := call[len(createdBy)+len(e.function):]
	native := rules[classify(e.function, e.file, e.line).rule].native
	w.text(createdBy)
	if native == nil || native.entry() == 0 {
		w.name(e)
		w.text(parent, "\n", position)
		return
	}
	if native.name == timerCreator {
		parent = ""
	}
	w.text(native.name, parent, "\n")
	w.position(native.entry())
}

// name writes the name that e's function has natively.
//
//go:norace
func (w *writer) name(e entry) {
	if l := findLiteral(e.function, e.file, e.line); l.native != "" {
		w.text(l.prefix, l.native, l.suffix)
	} else {
		w.text(e.function)
	}
}

//go:norace
func (w *writer) native(f *function) {
	if f.entry() != 0 {
		w.text(f.name, "(...)\n")
		w.position(f.entry())
	}
}

//go:norace
func (w *writer) position(entry uintptr) {
	file, line := runtime.FuncForPC(entry).FileLine(entry)
	w.text("\t", file, ":")
	w.number(line)
	w.byte('\n')
}
