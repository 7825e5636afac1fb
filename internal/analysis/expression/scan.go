package expression

import (
	"go/constant"
	"go/token"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ddgen/ddgen/internal/history/display"
)

// Package go/scanner cannot be used: it takes 1..3 for two floats, and refuses # and ?.

// A lexeme is a token with its text. That is empty at the end.
type lexeme struct {
	kind    token.Token // IDENT, INT, FLOAT, CHAR or STRING, or else ILLEGAL
	text    string
	at      int
	number  *exact // of an INT, a FLOAT or a CHAR
	content string // of a STRING
}

// spelled returns l with another text.
func (l lexeme) spelled(text string) lexeme {
	l.text = text
	return l
}

var (
	numberPattern = regexp.MustCompile(`^(0[xX][\w.]*[pP][+-]\w+|0[xX][\w.]*|\.?\d[\d_]*\.?[\d_]*([eE][+-])?\w*)`)
	wordPattern   = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*`)
	longSymbols   = strings.Fields("&& || == != <= >= << >> &^ ** ?? ?. ..")
)

// scan returns the lexemes of text, and one for its end.
func scan(text string) (lexemes []lexeme) {
	end := 0
	for {
		at := skipBlanks(text, end)
		if at == len(text) {
			return append(lexemes, lexeme{at: end})
		}
		next := scanOne(text[at:], at)
		lexemes, end = append(lexemes, next), at+len(next.text)
	}
}

func skipBlanks(text string, at int) int {
	for {
		rest := strings.TrimLeftFunc(text[at:], unicode.IsSpace)
		at = len(text) - len(rest)
		closed := true
		switch {
		case strings.HasPrefix(rest, "//"):
			_, rest, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			_, rest, closed = strings.Cut(rest[2:], "*/")
		default:
			return at
		}
		if !closed {
			fail(at, "expected the */ that ends this comment")
		}
		at = len(text) - len(rest)
	}
}

func scanOne(rest string, at int) lexeme {
	if word := wordPattern.FindString(rest); word != "" {
		return lexeme{kind: token.IDENT, text: word, at: at}
	} else if number := numberPattern.FindString(rest); number != "" {
		if dots := strings.Index(rest[:min(len(rest), len(number)+1)], ".."); dots > 0 {
			number = number[:dots]
		}
		return scanNumber(number, at)
	} else if strings.ContainsRune("\"'`", rune(rest[0])) {
		return scanQuoted(rest, at)
	}
	for _, symbol := range longSymbols {
		if strings.HasPrefix(rest, symbol) {
			return lexeme{text: symbol, at: at}
		}
	}
	_, size := utf8.DecodeRuneInString(rest)
	return lexeme{text: rest[:size], at: at}
}

func scanNumber(text string, at int) lexeme {
	kind, marks := token.INT, ".eE"
	if strings.HasPrefix(strings.ToLower(text), "0x") {
		marks = ".pP"
	}
	if strings.ContainsAny(text, marks) {
		kind = token.FLOAT
	}
	const longest = 400 // more digits than a float64 has room for
	if strings.HasSuffix(text, "i") {
		fail(at, "complex numbers are not available")
	} else if len(text) > longest {
		fail(at, "the number is too long")
	}
	number := exact{value: constant.MakeFromLiteral(text, kind, 0), kind: reflect.Int}
	if number.value.Kind() == constant.Unknown {
		fail(at, "%s is no number in Go", display.Clip(text, 30))
	} else if kind == token.FLOAT {
		number.kind = reflect.Float64
	} else if constant.BitLen(number.value) > maxConstantBits {
		fail(at, "%v", errConstantTooLarge)
	}
	return lexeme{kind: kind, text: text, at: at, number: &number}
}

// scanQuoted takes single quotes around anything but one character for a string, which is handy within a shell's double quotes.
func scanQuoted(rest string, at int) lexeme {
	quote, end := rest[0], 1
	for ; end < len(rest) && rest[end] != quote && (rest[end] != '\n' || quote == '`'); end++ {
		if rest[end] == '\\' && quote != '`' {
			end++
		}
	}
	if end >= len(rest) || rest[end] != quote {
		fail(at, "expected the closing quote of this string")
	}
	text := rest[:end+1]
	if quote == '`' {
		return lexeme{kind: token.STRING, text: text, at: at, content: strings.ReplaceAll(text[1:end], "\r", "")}
	}
	var content []byte
	count := 0
	for body := text[1:end]; body != ""; count++ {
		r, multibyte, tail, err := strconv.UnquoteChar(body, quote)
		if err != nil {
			fail(at+end-len(body), "unknown escape %s; write \\\\ for a backslash, or put the string in back quotes", display.Clip(body, 8))
		} else if multibyte {
			content = utf8.AppendRune(content, r)
		} else {
			content = append(content, byte(r))
		}
		body = tail
	}
	if quote == '\'' && count == 1 {
		return lexeme{kind: token.CHAR, text: text, at: at, number: &exact{value: constant.MakeFromLiteral(text, token.CHAR, 0), kind: reflect.Int32}}
	}
	return lexeme{kind: token.STRING, text: text, at: at, content: string(content)}
}
