package explore

import (
	"regexp"
	"slices"
	"strings"
)

// A pattern is a value of -run or -skip, taken apart as package testing does.
type pattern []alternative

type alternative struct {
	top   *regexp.Regexp // matches top-level tests
	below string         // the rest, from its first slash
}

func parsePattern(text string) (p pattern, err error) {
	for _, part := range splitOutsideBrackets(text, '|') {
		top := splitOutsideBrackets(part, '/')[0]
		expression, err := regexp.Compile(top)
		if err != nil {
			return nil, err
		}
		p = append(p, alternative{expression, part[len(top):]})
	}
	return p, nil
}

// only returns the pattern that selects what p does of one top-level test, or "" if that is nothing.
func (p pattern) only(test string) string {
	var parts []string
	for _, a := range p {
		if a.top.MatchString(test) {
			parts = append(parts, "^"+test+"$"+a.below)
		}
	}
	return strings.Join(parts, "|")
}

// covers reports whether p selects the whole of a top-level test.
func (p pattern) covers(test string) bool {
	return slices.ContainsFunc(p, func(a alternative) bool { return a.below == "" && a.top.MatchString(test) })
}

func splitOutsideBrackets(text string, separator byte) (parts []string) {
	classes, groups, start := 0, 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[':
			classes++
		case c == ']':
			classes = max(classes-1, 0)
		case classes > 0:
		case c == '(':
			groups++
		case c == ')':
			groups--
		case c == separator && groups == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}
