// Package gotext reads and edits Go source as text, for changes that must leave every other byte where it is.
package gotext

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"iter"
	"slices"
	"strconv"
)

// ByteOrderMark may begin a Go file.
const ByteOrderMark = "\uFEFF"

// An Edit replaces the bytes from Start up to End by Text.
type Edit struct {
	Start, End int
	Text       string
}

// Apply returns a copy of text with the edits, whose offsets all refer to text as it is.
// Edits that start together apply in the order given, and a byte that two of them remove is removed once.
func Apply(text []byte, edits ...Edit) []byte {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Compare(a.Start, b.Start) })
	result, copied := make([]byte, 0, len(text)), 0
	for _, edit := range edits {
		result = append(append(result, text[copied:max(copied, edit.Start)]...), edit.Text...)
		copied = max(copied, edit.End)
	}
	return append(result, text[copied:]...)
}

// Offset returns the offset of pos in the text that file was parsed from.
func Offset(file *ast.File, pos token.Pos) int { return int(pos - file.FileStart) }

// NextLine returns the offset of the line after the one that holds offset.
func NextLine(text []byte, offset int) int {
	if i := bytes.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}

// A Token is a token or a comment. Its position follows line directives, but for the offset.
type Token struct {
	token.Position
	Kind token.Token
	Text string // of a literal or a comment
}

// Replace returns the edit that puts text in place of a literal or a comment.
func (t Token) Replace(text string) Edit { return Edit{t.Offset, t.Offset + len(t.Text), text} }

// Tokens yields the tokens and comments of text, and ignores errors.
func Tokens(text []byte) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		file := token.NewFileSet().AddFile("", -1, len(text))
		var s scanner.Scanner
		s.Init(file, text, nil, scanner.ScanComments)
		for {
			if pos, kind, literal := s.Scan(); kind == token.EOF || !yield(Token{file.Position(pos), kind, literal}) {
				return
			}
		}
	}
}

// ReplaceImports returns the edits that give each import of a file the path that replace returns for it.
func ReplaceImports(text []byte, replace func(path string) string) (edits []Edit) {
	file, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly) // the compiler reports a broken file
	for _, spec := range file.Imports {
		if path := ImportPath(spec); replace(path) != path {
			edits = append(edits, Edit{Offset(file, spec.Path.Pos()), Offset(file, spec.Path.End()), strconv.Quote(replace(path))})
		}
	}
	return edits
}
