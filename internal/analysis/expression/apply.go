package expression

import (
	"regexp"
	"sync/atomic"

	"github.com/ddgen/ddgen/internal/base/eval"
)

// Apply is [eval.Apply] with what only the tool links: regular expressions, and
// exact arithmetic on constants that meet only now, as those of a let or a list do.
func Apply(n *eval.Node, args []any) (any, error) {
	if n.Form != eval.Binary {
		return eval.Apply(n, args)
	}
	if n.Text == "matches" {
		text, isText := eval.Plain(args[0]).(string)
		if pattern, ok := eval.Plain(args[1]).(string); ok && isText {
			return matches(text, pattern)
		}
	}
	if a, ok := args[0].(eval.Constant); ok {
		if b, ok := args[1].(eval.Constant); ok {
			n = &eval.Node{Form: eval.Binary, Text: n.Text}
			if _, err := foldOperation(n, []*exact{exactOf(a), exactOf(b)}); err != nil {
				return nil, err
			} else if result, folded := n.Literal(); folded {
				return result, nil
			}
		}
	}
	return eval.Apply(n, args)
}

// latestPattern saves compiling one pattern again for each state of a run.
var latestPattern atomic.Pointer[regexp.Regexp]

func matches(text, pattern string) (any, error) {
	compiled := latestPattern.Load()
	if compiled == nil || compiled.String() != pattern {
		var err error
		compiled, err = regexp.Compile(pattern)
		if err != nil {
			return nil, invalid("%v", err)
		}
		latestPattern.Store(compiled)
	}
	return compiled.MatchString(text), nil
}

func invalid(format string, args ...any) error { return eval.Errorf(eval.Invalid, format, args...) }
