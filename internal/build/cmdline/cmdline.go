// Package cmdline takes apart the arguments of run, test and build as the go command would.
package cmdline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// A Verb is the go command that a [Line] stands for.
type Verb string

// The verbs.
const (
	Run   Verb = "run"
	Test  Verb = "test"
	Build Verb = "build"
)

// A Line is a command line without ddgen's own flags.
type Line struct {
	Verb     Verb
	Dir      string   // the value of -C
	Packages []string // patterns or files
	Args     []string // of the program, for Run

	// words is all but -C and Args, in order: go test's meaning depends on the order.
	words []word
}

// A word is one of go's flags with its value, or else an argument that has no name.
type word struct {
	name, value string
	text        []string
	packages    bool
	positional  bool // the text is all that is left, and the test binary's because of what precedes it
}

// Parse reads the arguments that follow verb. It sets the two-dash flags that own
// defines, and returns [pflag.ErrHelp] if help is asked for.
func Parse(verb Verb, args []string, own *pflag.FlagSet) (*Line, error) {
	p := parser{Line: Line{Verb: verb}, rest: args, own: own}
	for len(p.rest) > 0 {
		var err error
		switch arg := p.rest[0]; {
		case arg == "--":
			p.terminator()
		case isFlag(arg):
			err = p.flag()
		default:
			p.operand()
		}
		if err != nil {
			return nil, err
		}
	}
	if verb == Run && len(p.Packages) == 0 {
		return nil, fmt.Errorf("no package or Go files to run")
	}
	return &p.Line, nil
}

type parser struct {
	Line
	rest []string
	own  *pflag.FlagSet

	packagesEnded bool // go test takes one stretch of packages
	valueMayCome  bool // the last argument was a test binary's flag with no =
}

func (p *parser) take(count int) []string {
	taken := p.rest[:count:count]
	p.rest = p.rest[count:]
	return taken
}

func (p *parser) keep(count int) { p.words = append(p.words, word{text: p.take(count)}) }

func (p *parser) takePackages(count int) {
	names := p.take(count)
	p.Packages = append(p.Packages, names...)
	p.words = append(p.words, word{text: names, packages: true})
}

func (p *parser) terminator() {
	if p.Verb == Test {
		p.keep(len(p.rest))
		return
	}
	p.take(1)
	for len(p.rest) > 0 {
		p.operand()
	}
}

func (p *parser) operand() {
	switch {
	case p.Verb == Run:
		files := 0
		for files < len(p.rest) && strings.HasSuffix(p.rest[files], ".go") {
			files++
		}
		p.takePackages(max(files, 1))
		p.Args = p.take(len(p.rest))
	case !p.packagesEnded:
		p.takePackages(1)
	case p.valueMayCome:
		p.valueMayCome = false
		p.keep(1)
	default:
		p.words = append(p.words, word{text: p.take(len(p.rest)), positional: true})
	}
}

// isFlag follows the go command, for which ---x and -=x are no flags.
func isFlag(arg string) bool {
	name, _, _ := splitFlag(arg)
	return strings.HasPrefix(arg, "-") && name != "" && name[0] != '-'
}

// testNames matches a pattern of tests that no import path or file's name is like.
var testNames = regexp.MustCompile(`^--skip[= ][(^]*\p{Lu}([^.]|\.[*+])*$`)

// skipsTests reports whether the next flag is go test's -skip, written with two dashes.
func (p *parser) skipsTests() bool {
	words := p.rest[:min(2, len(p.rest))]
	if strings.Contains(words[0], "=") {
		words = words[:1]
	}
	return p.Verb == Test && testNames.MatchString(strings.Join(words, " "))
}

func (p *parser) flag() error {
	arg := p.rest[0]
	long := strings.HasPrefix(arg, "--")
	name, _, hasValue := splitFlag(arg)
	if slices.Contains([]string{"help", "h", "?"}, name) && !hasValue && len(p.Packages) == 0 {
		return pflag.ErrHelp
	}
	if flag := p.own.Lookup(name); long && flag != nil && name != "help" && !p.skipsTests() {
		return p.ownFlag(flag)
	}

	name, takesValue, known := lookup(p.Verb, name)
	p.valueMayCome = false
	if p.Verb == Build && len(p.Packages) > 0 {
		return fmt.Errorf("%s must come before the packages", arg)
	}
	p.packagesEnded = p.packagesEnded || len(p.Packages) > 0
	switch {
	case p.Verb == Test && name == "args" && !hasValue:
		p.keep(len(p.rest))
	case known:
		return p.goFlag(name, takesValue)
	case p.Verb == Test: // the test binary may know it
		p.packagesEnded, p.valueMayCome = true, !hasValue
		p.keep(1)
	case long:
		return fmt.Errorf("unknown flag: --%s", name)
	case p.own.Lookup(name) != nil:
		return fmt.Errorf("ddgen's flags have two dashes: write --%s", name)
	case p.Verb == Run && name == "o":
		return fmt.Errorf("run has no flag -o; 'ddgen build' keeps the program")
	default: // a newer go may know it, and this one will say if it does not
		p.keep(1)
	}
	return nil
}

// value takes a flag, and the next argument if that is its value.
func (p *parser) value(takesValue bool, otherwise string) (value string, text []string, err error) {
	_, value, hasValue := splitFlag(p.rest[0])
	switch {
	case hasValue:
		return value, p.take(1), nil
	case !takesValue:
		return otherwise, p.take(1), nil
	case len(p.rest) == 1:
		return "", nil, fmt.Errorf("flag needs an argument: %s", p.rest[0])
	}
	text = p.take(2)
	return text[1], text, nil
}

func (p *parser) ownFlag(flag *pflag.Flag) error {
	value, _, err := p.value(flag.NoOptDefVal == "", flag.NoOptDefVal)
	if err != nil {
		return err
	}
	return p.own.Set(flag.Name, value)
}

func (p *parser) goFlag(name string, takesValue bool) error {
	value, text, err := p.value(takesValue, "true")
	switch {
	case err != nil:
		return err
	case name != "C":
		p.words = append(p.words, word{name: name, value: value, text: text})
	case len(p.words) > 0 || p.Dir != "":
		return fmt.Errorf("-C must be the first of go's flags")
	default:
		p.Dir = value
	}
	return nil
}

func splitFlag(arg string) (name, value string, hasValue bool) {
	return strings.Cut(strings.TrimPrefix(strings.TrimPrefix(arg, "-"), "-"), "=")
}

// Flag returns the value that go gives to a flag, from the line or else from
// goflags, the words of GOFLAGS. A Boolean flag with no value is "true".
func (l *Line) Flag(name string, goflags []string) (value string, set bool) {
	for _, w := range slices.Backward(l.words) {
		if w.name == name {
			return w.value, true
		}
	}
	for _, arg := range slices.Backward(goflags) {
		written, value, hasValue := splitFlag(arg)
		if found, _, known := lookup(l.Verb, written); known && found == name {
			if !hasValue {
				value = "true"
			}
			return value, true
		}
	}
	return "", false
}

// Words returns the arguments for the go command, without -C, Args and the named flags.
func (l *Line) Words(without ...string) []string {
	return l.collect(func(w word) bool { return !slices.Contains(without, w.name) })
}

// LoadFlags returns the flags that decide which files are built and whether they compile.
func (l *Line) LoadFlags() []string {
	return l.collect(func(w word) bool { return slices.Contains(loadFlags, w.name) })
}

// BuildFlags returns the flags that go build shares with the other verbs, without the named ones.
func (l *Line) BuildFlags(without ...string) []string {
	return l.collect(func(w word) bool {
		_, shared := buildFlags[w.name]
		return shared && !slices.Contains(without, w.name)
	})
}

func (l *Line) collect(wanted func(word) bool) []string {
	var args []string
	for i, w := range l.words {
		if !wanted(w) {
			continue
		}
		// Without the flag before it, go would take this for a package or for another flag's value.
		if w.positional && !wanted(l.words[i-1]) {
			args = append(args, "-args")
		}
		args = append(args, w.text...)
	}
	return args
}

// WithSwitch returns a copy of the line that begins with a Boolean flag.
func (l *Line) WithSwitch(name string) *Line {
	changed := *l
	changed.words = slices.Insert(slices.Clone(l.words), 0, word{name: name, value: "true", text: []string{"-" + name}})
	return &changed
}

// WithPackages returns a copy of the line that names other packages in the same place.
func (l *Line) WithPackages(packages []string) *Line {
	changed := *l
	changed.Packages, changed.words = packages, slices.Clone(l.words)
	for i, w := range changed.words {
		if w.packages {
			changed.words[i].text, packages = packages, nil
		}
	}
	return &changed
}
