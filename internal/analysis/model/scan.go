package model

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A class is the kind of a token.
type class uint8

const (
	endOfFile class = iota
	endOfLine
	word
	number
	quoted
	symbol
)

type token struct {
	class      class
	text       string // of a string, its value
	at         Position
	start, end int
}

// is reports whether t is that word or symbol.
func (t token) is(text string) bool { return (t.class == word || t.class == symbol) && t.text == text }

func (t token) isName() bool { return t.class == word || t.class == quoted }

func (t token) String() string {
	const most = 60
	text := t.text
	if utf8.RuneCountInString(text) > most {
		text = string([]rune(text)[:most]) + "…"
	}
	switch t.class {
	case endOfFile:
		return "the end of the file"
	case endOfLine:
		return "the end of the line"
	case quoted:
		return "the string " + strconv.Quote(text)
	}
	return strconv.Quote(text)
}

// A scanner is a place in a file. A copy of it can look ahead.
type scanner struct {
	text   string
	offset int
	at     Position
}

// fail ends the parse with an error, which [catch] returns.
func fail(at Position, format string, arguments ...any) { panic(at.Errorf(format, arguments...)) }

func catch(err *error) {
	switch failure := recover().(type) {
	case nil:
	case *Error:
		*err = failure
	default:
		panic(failure)
	}
}

func (s *scanner) rest() string { return s.text[s.offset:] }

func (s *scanner) skip(bytes int) {
	for _, r := range s.rest()[:bytes] {
		s.at.Column++
		if r == '\n' {
			s.at.Line, s.at.Column = s.at.Line+1, 1
		}
	}
	s.offset += bytes
}

func (s *scanner) skipBlanks() {
	for {
		s.skip(len(s.rest()) - len(strings.TrimLeftFunc(s.rest(), func(r rune) bool { return r != '\n' && unicode.IsSpace(r) })))
		switch {
		case strings.HasPrefix(s.rest(), "//"):
			comment, _, _ := strings.Cut(s.rest(), "\n")
			s.skip(len(comment))
		case strings.HasPrefix(s.rest(), "/*"):
			length := strings.Index(s.rest()[2:], "*/")
			if length < 0 {
				fail(s.at, `expected "*/" to end this comment`)
			}
			s.skip(length + 4)
		default:
			return
		}
	}
}

func (s *scanner) scan() token {
	s.skipBlanks()
	rest := s.rest()
	first, length := utf8.DecodeRuneInString(rest)
	t := token{class: symbol, at: s.at, start: s.offset}
	switch {
	case rest == "":
		t.class = endOfFile
	case first == '\n':
		t.class = endOfLine
	case first == '"' || first == '`':
		literal, err := strconv.QuotedPrefix(rest)
		if err != nil || strings.Contains(literal, "\n") {
			fail(s.at, "expected a string as in Go, which ends on its line")
		}
		t.class, length = quoted, len(literal)
	case '0' <= first && first <= '9':
		t.class, length = number, len(rest)-len(strings.TrimLeft(rest, "0123456789"))
	case isLetter(first):
		t.class, length = word, wordLength(rest)
	case strings.HasPrefix(rest, "..."):
		length = 3
	case strings.HasPrefix(rest, ".."), strings.HasPrefix(rest, "<-"):
		length = 2
	}
	t.text = rest[:length]
	if t.class == quoted {
		t.text, _ = strconv.Unquote(t.text)
	}
	s.skip(length)
	t.end = s.offset
	return t
}

func isLetter(r rune) bool { return r == '_' || unicode.IsLetter(r) }

func isLetterOrDigit(r rune) bool { return isLetter(r) || unicode.IsDigit(r) }

// wordLength returns the length of the word that begins text. A word may look
// like s.jobs, forks[i], ctx.Done(), cond-wait, main.2, app~2 or TestPut/....
func wordLength(text string) (length int) {
	for {
		rest := strings.TrimLeftFunc(text[length:], isLetterOrDigit)
		length = len(text) - len(rest)
		if len(rest) < 2 {
			return length
		}
		following, _ := utf8.DecodeRuneInString(rest[1:])
		switch {
		case strings.HasPrefix(rest, Subtests):
			return length + len(Subtests)
		case strings.ContainsRune("./-~", rune(rest[0])) && isLetterOrDigit(following):
			length++
		case strings.HasPrefix(rest, "()"):
			length += 2
		case rest[0] == '[':
			end := strings.IndexAny(rest[1:], "[]\n") + 1
			if rest[end] != ']' {
				return length
			}
			length += end + 1
		default:
			return length
		}
	}
}

// Subtests follows the name of a test to choose its subtests too.
const Subtests = "/..."

// Quote returns name as a model file must spell it.
func Quote(name string) string {
	first, _ := utf8.DecodeRuneInString(name)
	if isLetter(first) && wordLength(name) == len(name) && !slices.Contains(keywords, name) && strconv.CanBackquote(name) {
		return name
	}
	return strconv.Quote(name)
}

var keywords = strings.Fields("model event behavior set let assert partition by watch ignore then for maybe either or " +
	"all each some any as in at except others from to where nothing prefix _ this previous")

// expression returns the text up to the end of the line, or up to a parenthesis that it did not open.
func (s *scanner) expression() (text string, at Position) {
	s.skipBlanks()
	rest, depth, length := s.rest(), 0, 0
scanning:
	for ; length < len(rest); length++ {
		switch c := rest[length]; {
		case c == '"' || c == '`' || c == '\'':
			for length++; length < len(rest)-1 && rest[length] != c && rest[length] != '\n'; length++ {
				if rest[length] == '\\' && c != '`' {
					length++
				}
			}
		case depth == 0 && (c == '\n' || c == ')' || strings.HasPrefix(rest[length:], "//")):
			break scanning
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	text, at = strings.TrimSpace(rest[:min(length, len(rest))]), s.at
	s.skip(min(length, len(rest)))
	return text, at
}
