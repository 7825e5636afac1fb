// Package checkpoint holds what the rewriter, a program and the ddgen command tell
// each other about checkpoints: a [Loop], a [Note], an [Index] and a [Route].
// docs/checkpoints.md explains how they are used.
package checkpoint

import (
	"slices"
	"strings"
)

// A Loop is what the rewriter found out about a loop. Its text is the Name of the loop's site.
type Loop struct {
	// Refusal says why it cannot be checkpointed. The rest is then empty.
	Refusal string
	// Assigned are the variables that the loop changes and nothing else can reach.
	// Roots are those from which it reaches other memory. Its head passes both, in this order.
	Assigned, Roots []string
	// Fields are the names of all fields of the package's structs that the loop may use.
	Fields []string
	// Doubts are functions that it may call, whose source the rewriter did not see and which are not known to be harmless.
	Doubts []string
	// Dynamic says that it makes calls through interfaces or function values, or has a library make them.
	// Types are then those of its package whose methods the rewriter has followed there, and Test says that it saw the test files.
	Dynamic, Test bool
	Types         []string
	// Reads are the standard packages whose settings it depends on.
	Reads []string
	// Prints says that it writes to the standard output or error.
	Prints bool
	// Deep says that its state or its messages may hold references.
	Deep bool
	// Counted says that it ranges over a count that Go keeps, so that rounds can only be passed over one by one.
	Counted bool
	// Main says that its package is a command, whose types have another path at run time.
	Main bool
}

func (l *Loop) lists() map[byte]*[]string {
	return map[byte]*[]string{'=': &l.Assigned, '*': &l.Roots, '.': &l.Fields, '?': &l.Doubts, '+': &l.Types, '<': &l.Reads}
}

func (l *Loop) flags() map[string]*bool {
	return map[string]*bool{"deep": &l.Deep, "counted": &l.Counted, "main": &l.Main, "dynamic": &l.Dynamic, "test": &l.Test, "prints": &l.Prints}
}

// String returns "!" and the refusal, or else words whose first character says which list each is from.
func (l Loop) String() string {
	if l.Refusal != "" {
		return "!" + l.Refusal
	}
	var words []string
	for _, mark := range []byte("=*.?+<") {
		for _, name := range *l.lists()[mark] {
			words = append(words, string(mark)+name)
		}
	}
	for _, flag := range []string{"deep", "counted", "main", "dynamic", "test", "prints"} {
		if *l.flags()[flag] {
			words = append(words, flag)
		}
	}
	return strings.Join(words, " ")
}

// ParseLoop is the inverse of [Loop.String]. It passes over words that it does not know.
func ParseLoop(text string) (l Loop) {
	if reason, refused := strings.CutPrefix(text, "!"); refused {
		return Loop{Refusal: reason}
	}
	lists, flags := l.lists(), l.flags()
	for word := range strings.FieldsSeq(text) {
		if list := lists[word[0]]; list != nil {
			*list = append(*list, word[1:])
		} else if flag := flags[word]; flag != nil {
			*flag = true
		}
	}
	return l
}

// Calls returns the refusal of a loop that calls a function which changes the process.
func Calls(function string) string { return "it calls " + function }

// Changes returns the packages whose state the loop may change, as far as its refusal and its doubts tell.
func (l Loop) Changes() (paths []string) {
	if function, ok := strings.CutPrefix(l.Refusal, Calls("")); ok {
		function, _, _ = strings.Cut(function, ",")
		return []string{PackageOf(function)}
	}
	for _, name := range l.Doubts {
		// Logging and failing a test are doubted for what they write, which no other loop reads.
		if path := PackageOf(name); path != "log" && path != "log/slog" && path != "testing" {
			paths = append(paths, path)
		}
	}
	return paths
}

// Doubt returns the reason for which a loop that may call a function is not restored.
func Doubt(function string) string {
	return "it calls " + function + ", which may change variables or files out of ddgen's sight"
}

// PackageOf returns the import path in a name such as example.com/store.DB.Put.
func PackageOf(name string) string {
	name, _, _ = strings.Cut(name, "[")
	folder := name[:strings.LastIndex(name, "/")+1]
	last, _, _ := strings.Cut(name[len(folder):], ".")
	return folder + strings.ReplaceAll(last, "%2e", ".")
}

// Qualify is the inverse of [PackageOf], and spells the path as Go's stack traces do.
func Qualify(path, name string) string {
	last := strings.LastIndex(path, "/") + 1
	return path[:last] + strings.ReplaceAll(path[last:], ".", "%2e") + "." + name
}

// IsStandard reports whether an import path is of the standard library.
// A module's path need not have a dot, so that cannot decide it.
func IsStandard(path string) bool {
	top, _, _ := strings.Cut(path, "/")
	return slices.Contains(strings.Fields(standardFolders), top)
}

const standardFolders = `archive bufio bytes cmp compress container context crypto database debug embed encoding errors
	expvar flag fmt go hash html image index internal io iter log maps math mime net os path plugin reflect regexp runtime
	slices sort strconv strings structs sync syscall testing text time unicode unique unsafe uuid vendor weak`
