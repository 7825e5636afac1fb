package cmdline

import "slices"

// An Inheritance is what a line has taken over from an earlier one.
type Inheritance struct {
	Flags []string // the names of go's flags
	Words []string // those flags as they were written, and the program's own arguments
	Args  bool     // there are such arguments
	// Replaced has the earlier line's words in whose place the line has others.
	Replaced []string
}

// Inherit returns a copy of the line that also has the flags of earlier which it does not set itself.
// It has earlier's arguments for the program or the test binary too, unless it has some of its own.
func (l *Line) Inherit(earlier *Line) (*Line, Inheritance) {
	var taken Inheritance
	var flags, arguments []word
	isArgument := func(w word) bool { return w.name == "" && !w.packages }
	hasArguments := slices.ContainsFunc(l.words, isArgument)
	for _, w := range earlier.words {
		value, set := l.Flag(w.name, nil)
		switch {
		case w.name != "" && set && value != w.value:
			taken.Replaced = append(taken.Replaced, w.text...)
		case w.name != "" && !set:
			flags, taken.Flags = append(flags, w), append(taken.Flags, w.name)
		case isArgument(w) && !hasArguments:
			arguments = append(arguments, w)
		}
	}
	if hasArguments && !slices.Equal(l.collect(isArgument), earlier.collect(isArgument)) {
		taken.Replaced = append(taken.Replaced, earlier.collect(isArgument)...)
	}
	if len(l.Args) > 0 && !slices.Equal(l.Args, earlier.Args) {
		taken.Replaced = append(taken.Replaced, earlier.Args...)
	}
	merged := *l
	// Only go test takes a flag that it does not know after the packages.
	merged.words = slices.Concat(flags, arguments, l.words)
	if l.Verb == Test {
		merged.words = slices.Concat(flags, l.words, arguments)
	}
	for _, w := range slices.Concat(flags, arguments) {
		taken.Words = append(taken.Words, w.text...)
	}
	taken.Args = len(arguments) > 0
	if len(l.Args) == 0 && len(earlier.Args) > 0 {
		merged.Args, taken.Words, taken.Args = earlier.Args, append(taken.Words, earlier.Args...), true
	}
	return &merged, taken
}
