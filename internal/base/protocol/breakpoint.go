package protocol

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Breakpoint applies to the events that agree with every field that it has.
type Breakpoint struct {
	Number    int
	Kinds     []trace.Kind
	Channels  []Channel // any of them
	File      string    // base name
	Line      int
	Function  string     // that is called
	Type      string     // of the message
	Condition *eval.Node // over the goroutine's variables and [MessageName]
	Process   string     // the only one of several that is given the breakpoint
	// Line is one of the user's that has an event, unless it is in a Library, or Calls one.
	Library, Calls bool
}

// MessageName is what a condition calls the message.
const MessageName = "msg"

// A Channel names channels in one of four ways, perhaps before they are made.
type Channel struct {
	Name    string // of the variable or field that it is made into
	Operand string // what the operation calls it
	File    string // with Line, where it is made
	Line    int
	ID      string
}

// Covers reports whether b may apply to an event of a kind at a site, leaving its channel and its values aside.
func (b *Breakpoint) Covers(kind trace.Kind, at *site.Site) bool {
	switch {
	case len(b.Kinds) > 0 && !slices.Contains(b.Kinds, kind):
		return false
	case b.Line != 0: // a goroutine's first and last events have the site of its go statement
		return !b.Calls && at.Library == b.Library && at.Line == b.Line && at.File == b.File && kind != trace.Start && kind != trace.End
	}
	return b.Function == "" || Abbreviates(b.Function, at.Name) || Abbreviates(b.Function, at.Package+"."+at.Function)
}

// CoversCall reports whether b applies to the first event of a call into a library.
func (b *Breakpoint) CoversCall(call *site.Site) bool {
	return b.Calls && call.Line == b.Line && call.File == b.File
}

// CoversChannel reports whether b may apply to an operation at a site, on the channel with that id and origin.
// What a library does to its own objects counts only if b names one, or a place. The network is mostly used there, and so always counts.
func (b *Breakpoint) CoversChannel(at *site.Site, id string, made *site.Site) bool {
	for _, c := range b.Channels {
		if names(c.Operand, at) || c.Names(id, made) {
			return true
		}
	}
	folded := at.Library && (made.Library || made.File == "")
	return len(b.Channels) == 0 && (!folded || b.Line != 0 || b.Function != "" || slices.ContainsFunc(b.Kinds, trace.Kind.IsNetwork))
}

// Names reports whether c names the channel with that id and origin.
func (c Channel) Names(id string, made *site.Site) bool {
	return c.ID != "" && c.ID == id || names(c.Name, made) || c.Line != 0 && c.Line == made.Line && c.File == made.File && !made.Library
}

// names reports whether short stands for the name that a site gives its object. For a library's it must begin with the package.
func names(short string, at *site.Site) bool {
	if at.Library && short != "" {
		rest, qualified := strings.CutPrefix(short, site.Qualify(at.Package, ""))
		return qualified && Abbreviates(rest, at.Name)
	}
	return short != "" && Abbreviates(short, at.Name)
}

// Abbreviates reports whether short is name, or name without its first parts or its index: jobs stands for s.jobs[i].
func Abbreviates(short, name string) bool {
	for {
		if before, found := strings.CutSuffix(name, short); found && (before == "" || strings.ContainsRune("./", rune(before[len(before)-1]))) {
			return true
		}
		index := strings.LastIndexByte(name, '[')
		if index < 0 || !strings.HasSuffix(name, "]") {
			return false
		}
		name = name[:index]
	}
}
