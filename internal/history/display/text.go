// Package display turns the contents of a run into text that is safe and short enough for a terminal.
package display

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Clean returns text on one line. Tabs become spaces, and whatever else does
// not print, such as a terminal's escape or a change of direction, a Go escape.
func Clean(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var clean strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\t':
			clean.WriteByte(' ')
		case unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1):
			clean.WriteRune(r)
		default:
			quoted := strconv.Quote(text[:size])
			clean.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return clean.String()
}

// Clip is [Clean], and cuts the result to at most width characters.
func Clip(text string, width int) string {
	text = Clean(text)
	if utf8.RuneCountInString(text) > width {
		return string([]rune(text)[:width-1]) + "…"
	}
	return text
}

// Number writes n with commas between the thousands.
func Number[N int | int64 | uint64](n N) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count writes n and a noun whose plural ends in s.
func Count[N int | int64 | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Few joins the first few of some texts with commas, and counts the rest.
func Few(texts []string) string {
	const limit = 8
	if len(texts) > limit {
		texts = append(texts[:limit:limit], "and "+Number(len(texts)-limit)+" more")
	}
	return strings.Join(texts, ", ")
}

// Bytes describes count bytes of a connection that begin with head, as in: 6 bytes "GET x\n".
func Bytes(head []byte, count uint64) string {
	const width = 48
	head = head[:min(uint64(len(head)), count, width)]
	for len(strconv.Quote(string(head))) > width {
		head = head[:len(head)-1]
	}
	text := Count(count, "byte")
	if len(head) > 0 {
		text += " " + strconv.Quote(string(head))
	}
	if len(head) > 0 && uint64(len(head)) < count {
		text += "…"
	}
	return text
}

// List joins at most so many names with commas, and counts the rest.
func List(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:@%+=,-]+$`)

// ShellWord quotes a path for a command that the user may paste.
func ShellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// Times writes a name that stands for count things, as in "worker ×8".
func Times[N int | uint64](name string, count N) string {
	if count == 1 {
		return name
	}
	return name + " ×" + Number(count)
}

// Duration writes d to three digits.
func Duration(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

// PlainLines returns text that a user has saved or typed, without a byte order mark and with each line ended by \n alone.
func PlainLines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF"))
}
