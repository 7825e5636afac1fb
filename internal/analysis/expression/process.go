package expression

import "github.com/ddgen/ddgen/internal/base/eval"

// maxSentNesting bounds an expression well within what the console's protocol carries.
const maxSentNesting = 100

// ParseForProcess reads an expression for a halted process to evaluate. The program's types and addresses
// are at hand there, so it may also have composite literals, conversions to any type, make and &x.
func ParseForProcess(text string) (root *eval.Node, err error) {
	defer catch(&err)
	return portable(parse(text, true), 0), nil
}

// portable returns a copy of n with only what a process needs.
func portable(n *eval.Node, depth int) *eval.Node {
	sent := &eval.Node{Form: n.Form, Text: n.Text, Lenient: n.Lenient}
	switch {
	case depth >= maxSentNesting:
		fail(n.At, "the expression is nested more than %d deep", maxSentNesting)
	case n.Is("matches"):
		fail(n.At, "a program cannot match a regular expression; use contains, startsWith or endsWith, or 'break when'")
	case n.Form == eval.Index || n.Form == eval.Slice:
		sent.Text = ""
	}
	result := sent
	if n.Lenient || n.Form == eval.Binary && tokens[n.Text] == 0 && !n.Is("&&") && !n.Is("||") {
		result = &eval.Node{Form: eval.Extension, Args: []*eval.Node{sent}}
		depth++
	}
	for _, arg := range n.Args {
		sent.Args = append(sent.Args, portable(arg, depth+1))
	}
	return result
}

// CutAssignment splits text at its first = that is no part of another token.
func CutAssignment(text string) (left, right string, ok bool) {
	defer catch(new(error)) // what does not scan before the = is no target
	for at := skipBlanks(text, 0); at < len(text); {
		next := scanOne(text[at:], at)
		if next.text == "=" {
			return text[:at], text[at+1:], true
		}
		at = skipBlanks(text, at+len(next.text))
	}
	return "", "", false
}
