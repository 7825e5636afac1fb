package rewrite

import (
	"bytes"
	"go/format"
	"go/scanner"
	"go/token"
	"slices"
)

// settle returns declarations as gofmt lays them out once they have their line
// directives, which change its spacing and alignment. Formatting the output
// then changes nothing. If gofmt would move a token to another line of the
// original, as it may by moving a directive, they stay as they are.
func settle(declarations []byte) []byte {
	const clause = "package p\n"
	before := slices.Concat([]byte(clause), declarations)
	after, err := format.Source(before)
	if err != nil || !slices.Equal(tokenLines(before), tokenLines(after)) {
		return declarations
	}
	return bytes.TrimRight(after[len(clause):], "\n")
}

// tokenLines returns the file and line that the compiler gives each token of text that can be code.
func tokenLines(text []byte) []token.Position {
	tokens := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(tokens, text, nil, 0)
	var lines []token.Position
	for {
		switch pos, kind, _ := s.Scan(); kind {
		case token.EOF:
			return lines
		case token.COMMA, token.SEMICOLON:
		default:
			at := tokens.Position(pos)
			lines = append(lines, token.Position{Filename: at.Filename, Line: at.Line})
		}
	}
}
